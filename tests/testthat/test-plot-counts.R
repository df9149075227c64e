panels_of <- function(plot) as.character(ggplot2::ggplot_build(plot)$layout$layout$panel)

test_that("counts are drawn with each sample, and the odd ones are named", {
  set.seed(1)
  genotypes <- frequent(without_calls(drawn_genotypes(2000, 12), 0.05), 3)
  genotypes[1:500, "s4"] <- NA
  counts <- count_alleles(genotypes)
  plot <- autoplot(counts)
  expect_match(paste(panels_of(plot), collapse = ";"), "^Missing[^;]*;Heterozygous[^;]*;SNPs")
  bars <- ggplot2::layer_data(plot, 1)
  expect_equal(bars$y, tabulate(minor_copies(genotypes), 12))
  expect_equal(bars$alpha < 1, 1:12 < 3)
  expect_equal(ggplot2::layer_data(plot, 2)$y[1:12], 100 * unname(colMeans(is.na(genotypes))))
  expect_identical(unique(trimws(ggplot2::layer_data(plot, 4)$label)), "s4")
  withr::local_pdf(NULL)
  expect_s3_class(plot(counts), "ggplot")
})

test_that("the panels are those that the calls can fill", {
  expect_length(panels_of(autoplot(count_alleles(local_vcf("0/1:5", format = "GT:DP")))), 4)
  table <- count_alleles(local_text(c("In Out Allele1 a Allele2 a", "-A- -A- A 3 G 1")))
  expect_length(panels_of(autoplot(table)), 1)
  table$survey <- NULL
  expect_equal(ggplot2::layer_data(autoplot(table))$y, 1)
  table$survey <- 1
  expect_error(autoplot(table), class = "demefit_error_damaged")
})

test_that("a sample far from all others stands apart, though its own small group is loose", {
  values <- c(55, 2, 10, 18, 19, rep(c(4, 7, 10, 13, 16), 3))
  expect_identical(which(stands_apart(values, rep(1:4, each = 5))), 1L)
  expect_false(any(stands_apart(values, seq_along(values))))
})
