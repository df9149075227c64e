two <- as_sfs(matrix(c(900, 3, 6, 1, 4, 7, 2, 5, 8, 9, 10, 11), 3))
cells <- "900 1 2 9 3 4 5 10 6 7 8 11"
demes <- function(numbers) paste0("deme", numbers)
read_text <- function(lines, ..., name = "x.txt") read_sfs(local_text(lines, name), ...)

test_that("each format puts its axes into our order", {
  expect_equal(read_text(c("3 4", cells)), two)
  wrapped <- c("A title", "# note", "3 4 UNFOLDED", "900 1 2 9 3 4", "5 10 6 7 8 11")
  expect_equal(read_text(wrapped), two)
  expect_equal(read_text(c("1 observations. No. of demes", "2\t2 3", cells)), two)
  rows <- c("d2_0 900 3 6", "d2_1 1 4 7", "d2_2 2 5 8", "d2_3 9 10 11")
  expect_equal(read_text(c("1 observation", "\td1_0\td1_1\td1_2", rows)), as_sfs(two, demes(1:2)))
  rows <- c("d0_0 900 1 2 9", "d0_1 3 4 5 10", "d0_2 6 7 8 11")
  expect_equal(read_text(c("d1_0 d1_1 d1_2 d1_3", rows)), as_sfs(two, demes(0:1)))
  with_length <- as_sfs(two, sequence_length = 966)
  expect_equal(read_text(c("#SHAPE=<3/4>", cells)), with_length)
  expect_equal(read_text(cells, sample_sizes = c(2, 3)), with_length)
  expect_equal(read_text(c("3 4", cells), sequence_length = TRUE), with_length)
  expect_null(sequence_length(read_text("1 9 5 3 1", sample_sizes = 4)))
})

test_that("several spectra or files give a list", {
  expect_equal(read_text(rep(c("3 4 unfolded", cells), 3)), rep(list(two), 3))
  file <- local_text(c("2 observations", "2 2 3", cells, cells))
  expect_equal(read_sfs(c(file, file)), rep(list(two), 4))
  expect_length(capture_warnings(read_text(rep("9 2 1 0 0", 3), sample_sizes = 4)), 1)
})

test_that("folding comes from the header, the name or the user", {
  folded <- fold_sfs(two)
  expect_equal(read_text(c("3 4 folded", cells)), folded)
  multi <- c("1 observations", "2 2 3", cells)
  expect_equal(read_text(multi, name = "x_MSFS.obs"), folded)
  expect_equal(read_text(multi, name = "MAF05_DSFS.obs"), two)
  expect_equal(read_text(multi, folded = TRUE), folded)
  expect_equal(c(read_text("90 5 2", sample_sizes = 4, folded = TRUE)[2:4]), c(5, 2, NA))
  expect_error(read_text("90 5 2", sample_sizes = 4), "folded = TRUE")
  expect_error(read_text(c("3 4 folded", cells), folded = FALSE), "cannot be unfolded")
})

test_that("names in the file are never moved to other axes", {
  lines <- c('3 4 unfolded "a" "b c"', cells)
  swapped <- marginalize_sfs(as_sfs(two, c("a", "b c")), 2:1)
  expect_equal(read_text(lines, populations = c("b c", "a")), swapped)
  expect_equal(read_text(lines, sample_sizes = c("b c" = 3, a = 2)), swapped)
  expect_error(read_text(lines, sample_sizes = c(2, 2)), "project_sfs")
})

test_that("a damaged file is refused with its line and cause", {
  expect_error(read_text(c("3 5", cells)), "Line 2: .* 12, .* 15")
  expect_error(read_text(c("4", "0 1,5 2 0")), '"1,5" is not a number')
  expect_error(read_text(c("4", "0 {stop()} 2 0")), "{stop()}", fixed = TRUE)
  expect_error(read_text(c("4", "0 1 2 0", "1 0 0")), "Line 3: .*mask")
  expect_error(read_text(c("4", "0 1 2 0", "1 0 2 1")), "only 0 and 1")
  expect_error(read_text(c("4", "0 nan 2 0")), "nan")
  expect_error(read_text(c('4 unfolded "a" "b"', "0 1 2 0")), "population names")
  expect_error(read_text(c("2 observations", "2 2 3", cells)), "truncated")
  expect_error(read_text(c("1 observations", "d0_0 d0_2", "1 2")), "out of place")
  expect_error(read_text(c("99999 99999 unfolded", "1")), "limit")
  expect_error(read_text(cells), "sample_sizes")
  expect_error(read_text("hello"), "does not start a spectrum")
  expect_error(read_text(""), "empty")
})

test_that("a fastsimcoal2 table is named after its demes", {
  rows <- c("1 observations", "d1_0 d1_1 d1_2", "d3_0 0 4 7", "d3_1 2 5 8")
  x <- read_text(rows)
  expect_equal(x, as_sfs(matrix(c(0, 4, 7, 2, 5, 8), 3), demes(c(1, 3))))
  expect_identical(as.array(read_text(rows, populations = c("a", "b"))), as.array(x))
  expect_identical(read_text(c("d12_0 d12_1 d12_2", "0 1 0"))$populations, "deme12")
})

test_that("a file of SNPs alone gives no length, whatever projection left in its corners", {
  lines <- c("1 observation", "d0_0 d0_1 d0_2 d0_3 d0_4", "12.5 500 200 0 0")
  expect_refusal(read_text(lines, sequence_length = TRUE, folded = TRUE), "98% of its sites vary")
  expect_refusal(read_text(c("4", "3 50 20 9"), sequence_length = TRUE), "85% of its sites vary")
})

minor <- as_sfs(c(0, 60, 35, 27, 12, 0, 0, 0, 0), folded = TRUE)
blueprint <- c(
  "# input", "project_dir: 8 runs", "popid: demo # no spaces", "nseq: 8", "L:\t10000 # sites",
  "whether_folded: true", "SFS: 60\t35 27 12 # from singletons",
  "#smallest_size_of_SFS_bin_used_for_estimation: 2", "nrand: 1 3 4 6", "mu: 1.2e-8"
)

test_that("a Stairway Plot blueprint gives its size, folding, length and bins", {
  x <- as_sfs(minor, "demo", sequence_length = 1e4)
  expect_equal(read_text(blueprint), x)
  expect_equal(read_text(rev(blueprint)), x)
  expect_equal(read_text(sub("#smallest", "smallest", blueprint)), mask_sfs(x, min_count = 2))
  unfolded <- sub("nseq: 8", "nseq: 5", sub("true", "FALSE", blueprint))
  expect_equal(c(as.array(read_text(unfolded))), c(NA, 60, 35, 27, 12, NA))
  limited <- c(unfolded, "largest_size_of_SFS_bin_used_for_estimation: 3")
  expect_equal(sum(read_text(limited)), 122)
  expect_refusal(read_text(sub("nseq: 8", "nseq: 12", blueprint)), "12 sequences need 6")
  expect_refusal(read_text(sub("true", "yes", blueprint)), "true or false")
  expect_refusal(read_text(sub("10000", "10,000", blueprint)), "positive number")
  expect_refusal(read_text(sub("10000", "100", blueprint)), "less than")
  expect_refusal(read_text(blueprint[-7]), 'no "SFS"')
  expect_refusal(read_text(c(blueprint, "nseq: 9")), "twice")
})

test_that("tables, columns and halves of one population are read", {
  read <- function(lines, folded = TRUE, n = 8) read_text(lines, sample_sizes = n, folded = folded)
  sites <- c(60, 35, 27, 12)
  for (separator in c("\t", " ", ",", ";", ", ")) {
    rows <- paste(1:4, sites, sep = separator)
    expect_equal(read(rows), minor)
    expect_equal(read(c(paste("count", "sites", sep = separator), rows)), minor)
  }
  expect_equal(read(paste(0:4, c(0, sites))), minor)
  expect_equal(read(sprintf('"%d","%d",', 1:4, sites)), minor)
  expect_equal(read(sites), minor)
  expect_equal(read(paste(sites, collapse = " ")), minor)
  expect_equal(c(as.array(read(c("1 9", "3 2"), FALSE, 4))), c(NA, 9, 0, 2, NA))
  rows <- paste(1:4, sites)
  expect_refusal(read_text(rows), "Give `sample_sizes`")
  expect_refusal(read(rows, NULL), "folded = TRUE")
  expect_refusal(read(rows, n = 20), "ends at allele count 4")
  expect_refusal(read(rows, n = 3), "Line 4: the allele count is above")
  expect_refusal(read(rows[c(1, 3, 2, 4)]), "Line 3")
  expect_refusal(read(paste0(rows, ",5")), "decimal points")
})

test_that("fastsimcoal2's demes are those of the file's name, and those with a sample", {
  read_named <- function(name, lines) {
    read_sfs(withr::local_tempfile(lines = lines, fileext = name), folded = FALSE)
  }
  table <- c("1 observations", "\td1_0\td1_1\td1_2", "d2_0\t0\t2\t3", "d2_1\t4\t5\t0")
  cells <- matrix(c(0, 2, 3, 4, 5, 0), 3)
  expect_identical(read_named("_jointDAFpop1_0.obs", table), as_sfs(cells, c("deme0", "deme1")))
  expect_identical(read_named("_jointDAFpop0_3.obs", table), as_sfs(t(cells), c("deme0", "deme3")))
  expect_identical(read_named("_jointDAFpop1_2.obs", table), as_sfs(cells, c("deme1", "deme2")))
  expect_identical(read_named("_DAFpop4.OBS", c("d0_0 d0_1 d0_2", "0 1 0"))$populations, "deme4")
  ghost <- read_named("_DSFS.obs", c("1 observations", "3 2 0 1", "0 4 2 5 3 0"))
  expect_identical(ghost, as_sfs(cells, c("deme0", "deme2")))
  expect_error(read_named("_DSFS.obs", c("1 observations", "2 0 0", "1")), "no deme has a sample")
})
