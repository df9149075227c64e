# Repeats the simulation study of Hey, Chung and Sethuraman (2015), and writes the results that
# vignette("loci") draws. It takes about 15 CPU minutes, and resumes from FOLDER.
#
#   Rscript bench/im_study.R FOLDER
library(demefit)
source("bench/im_common.R")

upper <- c(theta = 10, m = 10, t = 10)
copies <- c(15, 15)
rough <- list(
  reduced = im_control(error = 0.35, effective_size = 100, max_steps = 2e5),
  full = im_control(error = 0.45, effective_size = 30, max_steps = 1e5)
)
careful <- list(
  reduced = im_control(effective_size = 100),
  full = im_control(error = 0.25, effective_size = 30, max_steps = 2.5e5)
)

simulate_study <- function(set, time) {
  set.seed(set + 10000 * time)
  simulate_loci(2, copies, c(theta = 5, m = 0, t = time))
}

# Fits roughly, and again with more care if the verdict could depend on it.
fit_study <- function(loci, model, critical) {
  fit <- suppressWarnings(fit_im(loci, model, upper, "equal", rough[[model]]))
  test <- glance(fit)
  if (abs(test$statistic - critical) > max(2 * test$mc_error, 0.5)) {
    return(fit)
  }
  suppressWarnings(fit_im(loci, model, upper, "equal", careful[[model]]))
}

reduced_row <- function(set, time) {
  loci <- simulate_study(set, time)
  fit <- fit_study(loci, "reduced", 2.71)
  fit$control <- im_control(error = 0.5, max_steps = 1e5)
  # One set of chains serves both tests with t integrated out.
  problem <- demefit:::im_problem_of(fit)
  zero <- demefit:::im_kinds == "m"
  over_time <- demefit:::marginal_over_time(fit, problem, zero, c(TRUE, FALSE))
  data.frame(
    set = set, true_t = time, phi_st = phi_st(loci), t(coef(fit)),
    joint = glance(fit)$statistic, joint_error = glance(fit)$mc_error,
    theta_out = suppressWarnings(test_migration(fit, "theta"))$statistic[[1]],
    t_out = over_time[[1]]$statistic, both_out = over_time[[2]]$statistic
  )
}

full_row <- function(set, time) {
  test <- glance(fit_study(simulate_study(set, time), "full", 5.14))
  data.frame(set = set, true_t = time, test[c("statistic", "mc_error")])
}

# Like the paper's Figure 3: a rejection, a high estimate of m without one, and an estimate of 0.
example_surfaces <- function(results) {
  results <- results[results$true_t == 0.1, ]
  kept <- results$joint < 2.71
  rows <- c(which.max(results$joint), which(kept & results$m > 5)[1], which(results$m == 0)[1])
  lapply(results$set[rows], function(set) {
    fit <- fit_im(simulate_study(set, 0.1), "reduced", upper, "equal")
    surface <- likelihood_surface(fit,
      m = 10 * (0:10 / 10)^2, t = 10 * (1:12 / 12)^2.5, theta = c(2, 3, 4.5, 6.5)
    )
    list(set = set, statistic = glance(fit)$statistic, surface = surface)
  })
}

# Like the paper's Figure 4D: a histogram of Phi_ST under its true and its fitted model.
divergence_histograms <- function() {
  set.seed(1)
  models <- list(true = c(theta = 5, m = 0, t = 0.1), fitted = c(theta = 2.1, m = 6.5, t = 9.8))
  designs <- data.frame(
    model = rep(names(models), each = 3), loci = c(2, 20, 2), copies = c(15, 15, 50)
  )
  do.call(rbind, .mapply(function(model, loci, copies) {
    values <- replicate(1000, phi_st(simulate_loci(loci, c(copies, copies), models[[model]])))
    counts <- table(round(values / 0.01) * 0.01)
    data.frame(model, loci, copies, phi_st = as.numeric(names(counts)), sets = as.vector(counts))
  }, designs, NULL))
}

sets <- function(count) expand.grid(time = c(0.5, 0.1), set = seq_len(count))
study <- list(reduced = resume_rows("reduced", sets(100), reduced_row))
study$full <- resume_rows("full", sets(50), full_row)
study$surfaces <- resume("surfaces", example_surfaces(study$reduced))
study$divergence <- resume("divergence", divergence_histograms())
saveRDS(study, "inst/extdata/simulated_study.rds", compress = "xz", version = 2)

cat("Rejections in 100 data sets, and mean estimates\n")
tests <- c("joint", "theta_out", "t_out", "both_out")
print(cbind(
  rowsum((study$reduced[tests] > 2.71) + 0, study$reduced$true_t),
  rowsum(study$reduced[c("theta", "m", "t", "phi_st")], study$reduced$true_t) / 100
), digits = 3)
cat("Six parameters:", sum(study$full$statistic > 5.14), "rejections in", nrow(study$full), "\n")
