read_text_loci <- function(lines, ...) read_loci(withr::local_tempfile(lines = lines), ...)

ima_lines <- c(
  "A title", "2", "west east", "(0,1):2", "2", "first 2 1 4 I 1",
  "w1        ACGT", "w2        ACGA", "e1        TCGA",
  "second 1 1 3 H 0.25 2e-6 (1e-6, 3e-6)", "w1        AAN", "e1        ACA"
)

test_that("IMa files are read with their scalars", {
  table <- as.data.frame(read_text_loci(ima_lines))
  expect_equal(table, data.frame(
    locus = c("first", "second"), copies1 = 2:1, copies2 = 1, variable_sites = 2:1, dropped = 0:1,
    trimmed = 0, inheritance = c(1, 0.25), mutation_rate = c(NA, 2e-6), model = c("I", "H")
  ))
})

test_that("IMa files as people type them give the same loci", {
  sites <- function(lines) lapply(read_text_loci(lines), function(x) unname(x$alleles))
  variants <- list(
    paste0(ima_lines, "\r"), ima_lines[-4], ima_lines[-c(2, 4)], tolower(ima_lines),
    c("More title", ima_lines[1], "# 3 4 5 comment", ima_lines[2:9], "", ima_lines[10:12], ""),
    sub("I 1", "I0", ima_lines), gsub(" +", "\t", ima_lines), sub("w1 +", "ten_letter", ima_lines),
    sub("w2 +", "a b c     ", ima_lines), sub("w2 +", "a_very_long_name ", ima_lines),
    gsub(" ", "\u00a0", ima_lines)
  )
  for (lines in variants) expect_identical(sites(lines), sites(ima_lines))
})

test_that("two of several populations can be chosen", {
  lines <- c("T", "3", "a b c", "((0,1):3,2):4", "1", "x 1 1 2 2 I", "a AA", "b NC", "c TA", "d AA")
  expect_error(read_text_loci(lines), "Choose them")
  locus <- read_text_loci(lines, populations = c("c", "a"))[[1]]
  expect_equal(locus$alleles, cbind(c(c = 0, d = 1, a = 1)))
})

test_that("broken IMa files are refused by line and cause", {
  expect_error(read_text_loci(sub("4 I", "4 Q", ima_lines)), "Line 6.*unknown")
  expect_error(read_text_loci(sub("0.25", "0,25", ima_lines)), "Line 10.*0,25")
  expect_error(read_text_loci(sub("ACGT", "ACG", ima_lines)), "Line 7")
  expect_error(read_text_loci(sub("first 2", "first 1", ima_lines)), "Line 9")
  expect_error(read_text_loci(ima_lines[1:9]), "after 1 of 2 loci")
  expect_error(read_text_loci(ima_lines[1:11]), "file ends")
  expect_error(read_text_loci("{hello}"), "not an IMa file")
  expect_warning(read_text_loci(replace(ima_lines, 5, "1")), "line 10 is not read")
})

test_that("ms output is read, with empty replicates and trees", {
  lines <- c(
    "ms 3 2 -t 1.0 -T -I 2 2 1 0.5 -ej 1 2 1", "1 10 11", "", "//", "((1:1,2:1):1,3:2);",
    "segsites: 2", "positions: 0.1 0.5 ", "10", "11", "00", "", "//", "segsites: 0", ""
  )
  loci <- read_text_loci(lines)
  expect_equal(unname(loci[[1]]$alleles), rbind(1:0, 1, 0))
  expect_identical(loci[[2]]$sample_sizes, c(pop1 = 2L, pop2 = 1L))
  expect_false(as_sfs(loci)$folded)
  named <- read_text_loci(lines[-1], sample_sizes = c(a = 1, b = 2))
  expect_identical(named[[1]]$sample_sizes, c(a = 1L, b = 2L))
  expect_error(read_text_loci(lines[-1]), "sample_sizes")
  expect_error(read_text_loci(lines[1:10]), "1 of the 2 replicates")
  expect_error(read_text_loci(lines[-9]), "3 rows of 2")
  expect_length(read_text_loci(c(lines, sub("1 0.5", "1 4", lines))), 4)
  expect_refusal(read_text_loci(c(lines, sub("2 2 1", "2 1 2", lines))), "different sample sizes")
})

test_that("a locus that the chosen populations lack is left out, and a wrong name is named", {
  lines <- c("T", "3", "a b c", "2", "x 1 1 0 1 I", "a A", "b C", "y 1 0 1 1 S", "a 7", "c 9")
  expect_message(loci <- read_text_loci(lines, populations = c("c", "a")), 'Left out 1 .*"x"')
  expect_identical(loci$y$states, cbind(c(c = 9L, a = 7L)))
  expect_refusal(read_text_loci(lines, populations = c("b", "c")), "No locus has two")
  expect_refusal(read_text_loci(lines, populations = c("a", "z")), 'It has no "z"')
})

repeat_lines <- function(header, ...) c(ima_lines[1:4], "1", paste("str", header), ...)

test_that("stepwise loci are read, alone or linked, whatever ends the names", {
  lines <- repeat_lines("2 1 2 S2 0.5 1e-4 (1e-5, 1e-3) 3e-4", "w1 12 9", "w223456789013 9")
  locus <- read_text_loci(c(lines, "e 1       14\t10 "))$str
  expect_equal(locus$states, rbind(w1 = c(12, 9), w223456789 = c(13, 9), "e 1" = c(14, 10)))
  expect_equal(c(locus$inheritance, locus$mutation_rate * 1e4), c(0.5, 4))
  for (code in c("S", "S1", "sw")) {
    table <- as.data.frame(read_text_loci(repeat_lines(paste("1 1 1", code), "w 5", "e 8")))
    expect_equal(table[c("variable_sites", "model")], data.frame(variable_sites = 1, model = "S"))
  }
})

test_that("repeats that are missing, broken or look like lengths are reported", {
  for (value in c("0", "-9", "NA", "12.5", "12 13", "")) {
    lines <- repeat_lines("1 1 1 S", "w 5", paste("e        ", value))
    expect_refusal(read_text_loci(lines), "Line 8")
  }
  lengths <- paste("c", c(150, 153, 156, 162, 147))
  expect_warning(read_text_loci(repeat_lines("3 2 1 S", lengths)), "lengths in bases")
  expect_silent(read_text_loci(repeat_lines("3 2 1 S", sub("7", "9", lengths))))
})

test_that("data that a name's ten columns may have taken are reported", {
  doubt <- function(name, ...) {
    expect_warning(read_text_loci(repeat_lines(...)), name, class = "demefit_warning_names")
  }
  doubt('"north_1 20"', "1 1 1 S", "north_1 20 19", "south_1 22 18")
  doubt('"ind_01.+120"', "1 1 1 S", "ind_01\t120\t124", "ind_02\t121\t124")
  doubt('"a1 +20"', "1 1 1 S", "a1   20   19", "b1   22   18")
  doubt('"ind 0001 1"', "1 1 1 S", "ind 0001 120", "ind 0002 121")
  doubt('"ind"', "1 1 2 S2", "ind 1     20 5", "ind 2     20")
  doubt('"sample01 A"', "1 1 3 I", "sample01 ACGT", "sample02 TCGA")
  lines <- repeat_lines("1 1 1 S", "individual1 20", "individual2")
  expect_refusal(read_text_loci(lines), "Line 8")
  lines <- repeat_lines("1 1 3 I", "individualA ACG", "individualC AC")
  expect_refusal(read_text_loci(lines), "has 2 after its name")
  expect_refusal(read_text_loci(repeat_lines("1 1 1 S99999999999", "w 5", "e 8")), "unknown")

  lines <- repeat_lines("2 1 1 S", "ind 1     20", "ind 10000 21", "ind_2 22")
  expect_silent(locus <- read_text_loci(lines)$str)
  expect_equal(locus$states, cbind(c("ind 1" = 20, "ind 10000" = 21, ind_2 = 22)))
  expect_silent(read_text_loci(repeat_lines("1 1 2 I", "sample01 AAC", "sample01 BTC")))
})

test_that("a rate in the place of a scalar, or for only some microsatellites, is reported", {
  expect_warning(read_text_loci(sub("H 0.25", "H", ima_lines)), '"second" is below 0.01')
  expect_warning(read_text_loci(repeat_lines("1 1 2 S2 1 1e-4", "w 5 6", "e 8 6")), "Only some")
  expect_silent(read_text_loci(repeat_lines("1 1 2 S2 1", "w 5 6", "e 8 6")))
})

test_that("joint loci are left out, with a message", {
  lines <- c(ima_lines[1:5], "both 1 1 1 J1 1", "w1 12 A", "e1 13 C")
  expect_message(loci <- read_text_loci(c(lines, ima_lines[10:12])), '"both"')
  expect_identical(loci, read_text_loci(ima_lines)[2])
  expect_error(read_text_loci(replace(lines, 5, "1")), "joint", class = "demefit_error_format")
})

test_that("msms's command line is understood wherever it has the replicates", {
  replicate <- c("", "//", "segsites: 1", "positions: 0.1", "1", "0", "0")
  for (start in c("ms -N 10000 -ms 3 2", "ms 3 2 -N 10000", "ms -ms 3 2 -N 10000")) {
    header <- c(paste(start, "-t 5 -I 2 2 1 1  [3.2rc Build:162]"), "0x1234")
    expect_length(read_text_loci(c(header, replicate, replicate)), 2)
    expect_refusal(read_text_loci(c(header, replicate)), "1 of the 2 replicates")
  }
})
