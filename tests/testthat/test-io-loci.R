fasta_file <- function(..., envir = parent.frame()) {
  sequences <- c(...)
  lines <- paste0(">s", seq_along(sequences), " note\n", sequences)
  withr::local_tempfile(lines = lines, fileext = ".fa", .local_envir = envir)
}
fasta_map <- c(s1 = "a", s3 = "a", s2 = "b", s4 = "b")

test_that("FASTA follows the map, and sites with gaps are dropped and counted", {
  file <- fasta_file("ACG-\nTA", "acgtta", "ATGTNA", "ACGTTC", "GGGGGG")
  loci <- read_loci(c(file, file), fasta_map)
  expect_length(unique(names(loci)), 2)
  locus <- loci[[1]]
  expect_identical(locus$sample_sizes, c(a = 2L, b = 2L))
  expect_equal(locus$alleles, rbind(s1 = c(0, 0), s3 = 1:0, s2 = 0, s4 = 0:1))
  expect_equal(c(locus$positions, locus$dropped, locus$sites), c(2, 6, 2, 4))
  expect_equal(sequence_length(as_sfs(loci)), 8)
  expect_named(read_loci(file, fasta_map, c("b", "a"))[[1]]$sample_sizes, c("b", "a"))
})

test_that("bad alignments are refused with their cause", {
  expect_error(read_loci(fasta_file("A", "C")), "need a `popmap`")
  expect_error(read_loci(fasta_file("AA", "C", "AA", "AA"), fasta_map), "not aligned")
  expect_error(read_loci(fasta_file("AA", "C{", "AA", "AA"), fasta_map), "site 2 of \"s2\"")
  expect_error(read_loci(character()), class = "demefit_error_argument")
  expect_error(read_loci("no such file"), class = "demefit_error_file")
})

test_that("a locus with four gametes is named with its sites, or trimmed", {
  file <- fasta_file("AAAAAAAAG", "ATAAAAAAA", "AAATACAAA", "ATATAAAAA")
  expect_error(read_loci(file, fasta_map), "sites 2 and 4", class = "demefit_error_infinite_sites")
  locus <- read_loci(file, fasta_map, trim = TRUE)[[1]]
  expect_equal(c(locus$positions, locus$sites, locus$trimmed), c(4, 6, 9, 7, 2))
})

test_that("a locus can be put under HKY, where it keeps every site without a gap", {
  broken <- fasta_file("AAAAN", "ATACA", "AATGA", "ATTAA")
  whole <- fasta_file("AC", "AC", "AT", "AT")
  expect_warning(
    loci <- read_loci(c(broken, whole), fasta_map, hky = TRUE), "needs the constant sites",
    class = "demefit_warning_constant_sites"
  )
  expect_equal(
    as.data.frame(loci)[c("variable_sites", "dropped", "model")],
    data.frame(variable_sites = c(3, 1), dropped = 1:0, model = c("H", "I"))
  )
  expect_equal(loci[[1]]$states[, 4], c(s1 = 1, s3 = 3, s2 = 2, s4 = 1))
  expect_silent(named <- read_loci(c(broken, whole), fasta_map, trim = TRUE, hky = names(loci)[2]))
  expect_identical(as.data.frame(named)$model, c("I", "H"))
  expect_refusal(read_loci(broken, fasta_map), "hky = TRUE")
  expect_refusal(read_loci(broken, fasta_map, hky = "mito"), '"mito"')
  expect_refusal(read_loci(broken, fasta_map, trim = TRUE, hky = TRUE), "name the loci")
  expect_refusal(ima_loci(c(1, 1), "H", c("AN", "-C")), "no site")
  ms <- local_text(c("ms 2 1 -t 1 -I 2 1 1", "segsites: 1", "0", "1"))
  expect_refusal(read_loci(ms, hky = "locus1"), "needs bases")
})

test_that("written HKY and stepwise loci read back the same", {
  loci <- do.call(c, lapply(unname(recurrent_loci()$cases), `[[`, "loci"))
  loci[[3]]$mutation_rate <- 3e-4
  expect_equal(read_loci(write_loci(loci, withr::local_tempfile())), loci)
})

test_that("a site with three bases is dropped and counted", {
  sequences <- c("AAAAAC", "ACAAAC", "AGATAC", "AAATAA")
  ima <- local_text(c("T", "2", "a b", "1", "x 2 2 6 I 1", paste0("s", 1:4, " ", sequences)))
  for (loci in list(read_loci(ima), read_loci(fasta_file(sequences[c(1, 3, 2, 4)]), fasta_map))) {
    expect_equal(with(loci[[1]], c(positions, dropped, sites)), c(4, 6, 1, 5))
  }
})

test_that("written loci read back the same", {
  loci <- withr::with_seed(1, simulate_loci(9, c("a b" = 3, c = 2), c(theta = 0.4, m = 1, t = 1)))
  loci[[2]][c("inheritance", "mutation_rate")] <- list(0.75, 1.5e-7)
  file <- withr::local_tempfile()
  expect_warning(write_loci(loci, file), '"a b" to "a_b"', class = "demefit_warning_names")
  back <- read_loci(file)
  expect_equal(as.data.frame(back), as.data.frame(loci))
  for (i in seq_along(loci)) {
    expect_equal(unname(back[[i]]$alleles), site_clades(loci[[i]]$alleles) + 0)
  }
})

test_that("every name that is changed in writing is reported", {
  loci <- loci_of(c(1, 1), "10", "01")
  write <- function(loci) write_loci(loci, withr::local_tempfile())
  expect_silent(write(loci))
  expect_warning(write(stats::setNames(loci, c("a#1", "b"))), '"a#1" to "a_1"')
  rownames(loci[[2]]$alleles) <- c("x y", "a_very_long_name")
  expect_warning(write(loci), "2 names")
})

test_that("ms output with four gametes is not sent to HKY, which it cannot use", {
  ms <- local_text(c("ms 4 1 -t 1 -I 2 2 2", "segsites: 2", "00", "01", "10", "11"))
  message <- conditionMessage(expect_error(read_loci(ms), class = "demefit_error_infinite_sites"))
  expect_match(message, "trim")
  expect_no_match(message, "hky")
})
