drawn <- function(plot, layer = 1L) expect_silent(ggplot2::layer_data(plot, layer))

test_that("one population is points, two a map, and more a map for each pair", {
  points <- drawn(autoplot(as_sfs(c(7, 100, 0, 10, 7))))
  expect_equal(c(points$x, points$y), c(1, 3, 2, 1))
  x <- as_sfs(matrix(c(0, 5, 0, 2, 1, 0), 3), c("a", "b"))
  marks <- drawn(autoplot(x), 3L)
  expect_setequal(paste(marks$x, marks$y, marks$shape), c("0 0 4", "2 1 4", "2 0 1"))
  withr::local_seed(1)
  tiles <- drawn(autoplot(fold_sfs(random_sfs(c(3, 4, 5)))))
  # Folding leaves the cells with up to half of a pair's copies.
  expect_setequal(table(droplevels(tiles$PANEL)), c(6, 9, 10))
})

test_that("pairs leave out the masked cells", {
  x <- mask_sfs(as_sfs(array(1, c(3, 3, 3)), c("a", "b", "c")), min_count = 2)
  cells <- view_cells(sfs_views(x))
  expect_identical(levels(cells$view), c("a and b", "a and c", "b and c"))
  expect_equal(cells$value[1:3], c(NA, 2, 3))
})

test_that("a preview marks each population's peak, and plot() draws", {
  preview <- preview_projection(example_counts())
  peaks <- tapply(preview$segregating_sites, preview$population, max)
  expect_setequal(drawn(autoplot(preview), 2L)$y, peaks)
  withr::local_pdf(NULL)
  expect_s3_class(plot(preview), "ggplot")
  expect_s3_class(plot(as_sfs(1:5)), "ggplot")
})
