# The joint test's size on two loci of 15 + 15 gene copies, and that of two ways to correct it.
#
#   Rscript bench/im_null.R FOLDER [SETS]
#
# Each model and split time gets SETS true nulls, 125 by default, which takes CPU hours. Half of the
# times are for choosing a correction. The others play no part in that, and judge it.
#
# * `mixture` is the default p-value, which assumes many loci.
# * `scaled` divides the statistic by a Bartlett factor, which makes 5% of the choosing sets reject.
#   It costs a fit nothing, but one factor may not serve every split time or sample size.
# * `simulated` is the parametric bootstrap's verdict with 199 replicates, drawn only where the
#   mixture's p-value is from 0.002 to 0.2. It stops at the tenth replicate that reaches the
#   statistic, since the verdict is then known (Besag and Clifford 1991).
library(demefit)
source("bench/im_common.R")

sets <- as.integer(c(commandArgs(TRUE)[-1], 125)[1])
times <- list(choose = c(0.05, 0.2, 0.7, 2), judge = c(0.1, 0.5, 1, 3))

simulated_verdict <- function(fit, p_value) {
  if (p_value < 0.002 || p_value > 0.2) {
    return(p_value < 0.05)
  }
  reached <- 0
  for (count in c(19, rep(20, 9))) {
    test <- test_migration(fit, replicates = count)
    reached <- reached + sum(test$replicates >= test$statistic)
    if (reached >= 10) break
  }
  reached < 10
}

null_row <- function(model, t, set) {
  set.seed(1e6 * (model == "full") + 1e4 * match(t, unlist(times)) + set)
  loci <- simulate_loci(2, c(15, 15), c(theta = 5, m = 0, t = t))
  fit <- fit_im(loci, model, c(theta = 10, m = 10, t = 10), "equal", im_control(0.3, 100))
  test <- test_migration(fit)
  data.frame(
    model, t,
    statistic = unname(test$statistic), mixture = test$p.value < 0.05,
    simulated = if (t %in% times$judge) simulated_verdict(fit, test$p.value) else NA
  )
}

jobs <- expand.grid(
  model = c("reduced", "full"), t = unname(unlist(times)), set = seq_len(sets),
  stringsAsFactors = FALSE
)
nulls <- resume_rows("null", jobs, null_row)

# The 5% point of the choosing sets, over that of the mixture.
choosing <- nulls[nulls$t %in% times$choose, ]
points <- c(tapply(choosing$statistic, choosing$model, stats::quantile, 0.95))
cat("Bartlett factors:\n")
print(points / c(full = 5.138, reduced = 2.706)[names(points)], digits = 3)

judged <- nulls[nulls$t %in% times$judge, ]
judged$scaled <- judged$statistic > points[judged$model]
cat("Shares rejected, of", sets, "sets at each time and then of all:\n")
print(stats::aggregate(cbind(mixture, scaled, simulated) ~ t + model, judged, mean), digits = 2)
print(stats::aggregate(cbind(mixture, scaled, simulated) ~ model, judged, mean), digits = 2)
