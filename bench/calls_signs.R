# How often a spectrum with no record of its calls is taken for filtered or inbred.
#
#   Rscript bench/calls_signs.R [sets]
#
# Clean spectra come from random histories: changes of size, splits, hybrids of long-divided parents
# and hidden structure. Flawed ones are those of mild histories, inbred, or filtered and projected.
library(demefit)
sets <- as.integer(c(commandArgs(TRUE), 200)[1])
set.seed(1)

between <- function(low, high) exp(stats::runif(1, log(low), log(high)))
sizes <- function(count, from = c(4, 6, 10, 16, 24, 40)) sample(from, count, replace = TRUE)
divided <- function(time) {
  demography("root") |>
    add_split("root", into = c("A", "B")) |>
    add_epoch(time, size = list(A = between(0.05, 5), B = between(0.05, 5)))
}
clean <- list(
  "changes of size" = function() {
    values <- c(nuB = between(0.01, 30), nuF = between(0.003, 30), TB = between(0.01, 1))
    expected_sfs("three_epoch", sizes(1), c(values, TF = between(0.001, 0.3)))
  },
  "two populations" = function() {
    values <- c(nu1 = between(0.01, 10), nu2 = between(0.01, 10), T = between(0.005, 5))
    expected_sfs("split_mig", sizes(2, c(1, 2, 4, 8, 14)), c(values, m = between(0.01, 10)))
  },
  "hybrids" = function() {
    share <- stats::runif(1, 0.02, 0.5)
    model <- divided(between(0.1, 8)) |>
      add_admixture("H", from = list(A = share, B = 1 - share)) |>
      add_epoch(between(0.001, 0.1), size = list(H = between(0.1, 3)))
    expected_sfs(model, c(H = sizes(1, c(4, 6, 10, 16, 24))))
  },
  "hidden structure" = function() {
    parts <- sizes(2, c(4, 6, 10, 16))
    cells <- expected_sfs(divided(between(0.02, 2)), c(A = parts[1], B = parts[2]))$counts
    as_sfs(as.vector(tapply(cells, row(cells) + col(cells), sum)))
  }
)

drawn <- function(expected, sites) {
  x <- simulate_sfs(expected * (sites / sum(expected)))[[1]]
  if (stats::runif(1) < 0.5) fold_sfs(x) else x
}
signs <- function(x) unlist(demefit:::read_signs(x, FALSE))
report <- function(name, found, ...) {
  cat(sprintf(
    "%-54s masked %5.1f%%  inbred %5.1f%%", name, 100 * mean(found[1, ] > 1), 100 * mean(found[2, ])
  ), ..., "\n")
}

for (name in names(clean)) {
  report(name, replicate(sets, signs(drawn(clean[[name]](), between(200, 1e6)))))
}

mild <- function(sizes) {
  if (length(sizes) == 1) {
    return(expected_sfs("two_epoch", sizes, c(nu = between(0.3, 5), T = between(0.05, 0.5))))
  }
  values <- c(nu1 = between(0.5, 3), nu2 = between(0.5, 3), T = between(0.05, 0.5), m = 1)
  expected_sfs("split_mig", sizes, values)
}
inbred <- function(x, inbreeding) {
  cells <- cbind(c(x$counts))
  for (step in demefit:::calls_model(x, rep(inbreeding, length(dim(x))), NULL)$steps) {
    cells <- demefit:::observe(step, cells, NULL)
  }
  as_sfs(array(cells, dim(x)))
}
filtered <- function(x, least) {
  x[is.na(as.array(mask_sfs(x, min_count = least)))] <- 0
  x
}
flawed <- rbind(
  expand.grid(kept = c(1, 0.9, 0.7, 0.5), least = c(2, 3, 6), inbreeding = 0),
  expand.grid(kept = c(1, 0.7), least = c(1, 3), inbreeding = c(0.3, 0.5, 0.8))
)
flawed <- rbind(
  cbind(flawed, sites = 2e4),
  data.frame(kept = c(1, 0.7, 0.3), least = c(1, 1, 3), inbreeding = c(0.3, 0.3, 0), sites = 1e5)
)
for (copies in list(40, c(30, 20))) {
  for (row in split(flawed, seq_len(nrow(flawed)))) {
    found <- replicate(sets / 10, {
      x <- filtered(inbred(mild(copies), row$inbreeding), row$least)
      signs(drawn(project_sfs(x, round(copies * row$kept)), row$sites))
    })
    name <- sprintf(
      "%s copies, F %g, count %d, %g%% kept, %d sites", paste(copies, collapse = "+"),
      row$inbreeding, row$least, 100 * row$kept, row$sites
    )
    report(name, found, " below", toString(range(found[1, ])))
  }
}
