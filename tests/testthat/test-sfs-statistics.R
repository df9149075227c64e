test_that("the neutral spectrum has pi and Watterson's estimate equal to theta", {
  found <- sfs_statistics(as_sfs(c(0, 50 / 1:19, 0), "a"))
  expect_equal(found, data.frame(
    population = "a", segregating_sites = sum(50 / 1:19), pi = 50, watterson_theta = 50,
    tajima_d = 0, fst = NA_real_
  ))
})

test_that("Fst is Weir and Cockerham's, site by site, and folding changes nothing", {
  withr::local_seed(1)
  x <- random_sfs(c(7, 4, 10))
  n <- dim(x) - 1
  p <- t(arrayInd(seq_along(x$counts), dim(x)) - 1) / n
  mean_p <- colSums(n * p) / sum(n)
  variance <- colSums(n * sweep(p, 2, mean_p)^2) / (2 * mean(n))
  within <- mean_p * (1 - mean_p) - 2 / 3 * variance
  a <- mean(n) / ((sum(n) - sum(n^2) / sum(n)) / 2) * (variance - within / (2 * mean(n) - 1))
  d <- 2 * mean(n) / (2 * mean(n) - 1) * within
  found <- sfs_statistics(x)
  expect_identical(found$population, c("a", "b", "c", "a, b", "a, c", "b, c", "a, b, c"))
  expect_equal(found$fst[7], sum(a * c(x$counts)) / sum((a + d) * c(x$counts)))
  expect_equal(found[5, -1], sfs_statistics(marginalize_sfs(x, c(1, 3)))[3, -1], ignore_attr = TRUE)
  expect_equal(sfs_statistics(fold_sfs(x)), found)
})

test_that("dadi reads what we write, and finds the same statistics", {
  python <- Sys.getenv("PEER_PYTHON")
  skip_if_not(nzchar(python), "PEER_PYTHON is not set")
  x <- read_sfs(example_file("simulated_two_populations.fs"), populations = c("West Bay", "east"))
  spectra <- list(x, fold_sfs(project_sfs(x, c(9, 7))))
  files <- vapply(spectra, function(x) write_sfs(x, tempfile()), "")
  script <- local_text(c(
    "import sys, dadi", "for file in sys.argv[1:]:", "    x = dadi.Spectrum.from_file(file)",
    "    assert x.pop_ids == ['West Bay', 'east']", "    y = x.marginalize([1])",
    "    print(int(x.folded), x[2, 1], x.S(), x.Fst(), y.pi(), y.Watterson_theta(), y.Tajima_D())"
  ))
  theirs <- scan(text = system2(python, shQuote(c(script, files)), stdout = TRUE), quiet = TRUE)
  ours <- unlist(lapply(spectra, function(x) {
    found <- sfs_statistics(x)
    c(x$folded, x[3, 2], found[3, c(2, 6)], found[1, 3:5])
  }))
  expect_equal(theirs / ours, c(NaN, rep(1, 13)), tolerance = 1e-10, ignore_attr = TRUE)
})
