signs_of <- \(x) unlist(read_signs(x, FALSE))
no_signs <- c(least_count = 1L, inbred = 0L)

emptied <- function(x, least) {
  x[is.na(as.array(mask_sfs(x, min_count = least)))] <- 0
  x
}

made_inbred <- \(x, f) as_sfs(observed_means(x, \(sizes) x$counts, rep_len(f, length(dim(x)))))

one <- expected_sfs("two_epoch", 40, c(nu = 2, T = 0.2), theta = 2e4)
two <- expected_sfs("split_mig", c(20, 14), c(nu1 = 2, nu2 = 0.5, T = 0.3, m = 1), theta = 2e4)

test_that("a filter is found at its own count, also after projection", {
  withr::local_seed(1)
  for (x in list(one, two)) {
    for (least in c(2L, 3L, 5L)) {
      for (kept in c(1, 0.95, 0.75)) {
        drawn <- simulate_sfs(project_sfs(emptied(x, least), round((dim(x) - 1) * kept)))[[1]]
        expect_identical(signs_of(drawn), c(least_count = least, inbred = 0L))
        expect_identical(signs_of(fold_sfs(drawn)), signs_of(drawn))
      }
    }
  }
})

test_that("an excess of even counts is taken for inbreeding, and not for a filter", {
  withr::local_seed(2)
  inbred <- c(least_count = 1L, inbred = 1L)
  for (x in list(one, two)) {
    for (f in list(0.6, 0.9, 1, c(0.8, 0))) {
      expect_identical(signs_of(simulate_sfs(fold_sfs(made_inbred(x, f)))[[1]]), inbred)
    }
    expect_identical(signs_of(project_sfs(made_inbred(x, 0.8), dim(x) - 4)), inbred)
    expect_identical(signs_of(emptied(made_inbred(x, 0.8), 3)), c(least_count = 3L, inbred = 1L))
  }
  expect_identical(signs_of(as_sfs(c(0, 0, 500, 0, 300, 0, 0))), inbred)
})

test_that("slight flaws are found where no history of one population has such counts", {
  withr::local_seed(4)
  for (x in list(one, two)) {
    drawn <- simulate_sfs(made_inbred(x, 0.3) * 3)[[1]]
    expect_identical(signs_of(drawn), c(least_count = 1L, inbred = 1L))
    expect_identical(signs_of(fold_sfs(drawn)), signs_of(drawn))
    expect_identical(signs_of(simulate_sfs(x * 3)[[1]]), no_signs)
  }
  halved <- simulate_sfs(project_sfs(emptied(one, 2), 20))[[1]]
  expect_identical(signs_of(halved), c(least_count = 2L, inbred = 0L))
})

test_that("a default fit to a spectrum with an F of 0.3 is right", {
  withr::local_seed(5)
  truth <- c(nu1 = 2, nu2 = 0.5, T = 0.3, m = 1)
  drawn <- simulate_sfs(made_inbred(two, 0.3))[[1]]
  expect_message(fit <- fit_demography(drawn, "split_mig", start = truth, starts = 1), "inbreeding")
  expect_ratio(coef(fit)[names(truth)], truth, 0.08)
  expect_ratio(unname(coef(fit)[c("F_pop1", "F_pop2")]), c(0.3, 0.3), 0.2)
})

test_that("crashes, hybrids and hidden structure raise no alarm", {
  parents <- demography("root") |>
    add_split("root", into = c("A", "B")) |>
    add_epoch(6, size = list(A = 0.2, B = 0.2))
  hybrid <- \(share) add_admixture(parents, "H", from = list(A = share, B = 1 - share))
  apart <- expected_sfs(parents, c(A = 4, B = 12))$counts
  clean <- list(
    expected_sfs("two_epoch", 30, c(nu = 0.01, T = 0.005)),
    expected_sfs("split_no_mig", c(2, 2), c(nu1 = 0.05, nu2 = 0.05, T = 3)),
    expected_sfs("split_no_mig", c(2, 12), c(nu1 = 0.01, nu2 = 0.05, T = 1)),
    expected_sfs(hybrid(0.5), c(H = 6)), expected_sfs(hybrid(0.15), c(H = 20)),
    expected_sfs(hybrid(0.3), c(H = 12, A = 4)), expected_sfs(hybrid(0.35), c(H = 16)),
    as_sfs(as.vector(tapply(apart, row(apart) + col(apart), sum)))
  )
  withr::local_seed(3)
  for (x in clean) {
    for (sites in c(100, 1e7)) {
      drawn <- simulate_sfs(x * (sites / sum(x)))[[1]]
      expect_identical(signs_of(drawn), no_signs)
      expect_identical(signs_of(fold_sfs(drawn)), no_signs)
    }
  }
})

test_that("cells that are masked already, or that vary as much between blocks, are no sign", {
  expect_identical(signs_of(mask_sfs(emptied(two, 3), min_count = 3)), no_signs)
  blocks <- rep(list(c(0, 60 / 1:19, 0)), 10)
  blocks[[1]][3] <- 900
  expect_false(identical(signs_of(as_sfs(Reduce(`+`, blocks))), no_signs))
  expect_identical(signs_of(as_sfs(Reduce(`+`, blocks), blocks = blocks)), no_signs)
})

test_that("a noticed flaw is said once, and kept through projection", {
  expect_message(x <- notice_flaws(emptied(made_inbred(one, 0.8), 3), NULL, NULL), "fewer than 3")
  expect_identical(which(x$mask), c(1:3, 39:41))
  expect_no_message(expect_identical(notice_flaws(x, NULL, NULL), x))
  expect_identical(calls_model(x, NULL, NULL)$parameters$name, "F_pop1")
  expect_length(calls_model(x, FALSE, NULL)$steps, 0L)
  x <- notice_flaws(one, 0.5, NULL)
  expect_match(calls_notes(x), "fixed at 0.5")
  expect_equal(
    c(observed_means(project_sfs(x, 10), \(sizes) project_sfs(one, sizes)$counts, 0.5))[2:10],
    c(project_sfs(made_inbred(one, 0.5), 10)[2:10])
  )
  expect_identical(notice_flaws(one, NULL, NULL), one)
})

test_that("a few selected sites take the filter that the neutral ones show", {
  filtered <- \(x) project_sfs(emptied(x, 3), 30)
  neutral <- suppressMessages(notice_flaws(filtered(one), NULL, NULL))
  few <- filtered(one / 2000)
  expect_identical(signs_of(few), no_signs)
  expect_message(masked <- with_filter_of(few, neutral), class = "demefit_message_filter")
  expect_identical(masked$mask, neutral$mask)
  expect_identical(with_filter_of(one / 2000, neutral), one / 2000)
})

test_that("a DFE is not fitted to the cells that the neutral sites show to be filtered", {
  filtered <- \(x) project_sfs(emptied(x, 3), 30)
  params <- c(nu = 2, T = 0.2)
  suppressMessages({
    history <- fit_demography(filtered(one), "two_epoch", fixed = params, misid = FALSE)
    dfe <- fit_dfe(filtered(one / 2000), history, "gamma", theta_ratio = 1 / 2000, starts = 1)
  })
  expect_equal(sum(fitted(dfe)), sum(filtered(one / 2000)[4:28]), tolerance = 0.02)
})
