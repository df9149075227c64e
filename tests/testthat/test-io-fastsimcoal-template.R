plain <- template_lines(c("1000", "500"), c("2", "3"), "400 1 0 1 2 0 0", list(c("0 0", "0 0")))

edited <- function(from, to) read_template(replace(plain, match(from, plain), to))

test_that("spacing, comments and line endings change nothing", {
  messy <- paste0(" ", gsub(" ", " \t", plain), "// note\r\n\r")
  messy[1L] <- paste0("\ufeff", messy[1L])
  file <- file.path(withr::local_tempdir(), "model.par")
  writeLines(messy, file, useBytes = TRUE)
  expect_identical(read_fastsimcoal(file), read_template(plain))
})

test_that("the mutation rate is that of the blocks, where they have one", {
  rate <- function(...) read_template(c(utils::head(plain, -1L), ...))$template$mutation_rate
  expect_identical(rate("DNA 100 0 2e-8 0.33", "1", "DNA 50 1e-8 2e-8"), 2e-8)
  expect_null(rate("DNA 100 0 2e-8", "DNA 100 0 3e-8"))
  expect_null(rate("MICROSAT 1 0 0.0005 0 0"))
})

test_that("faults in a template are named with their line", {
  event <- function(text) edited("400 1 0 1 2 0 0", text)
  expect_refusal(edited("500", "NPOP"), 'Line 5: "NPOP" is no number. A template needs its')
  expect_refusal(edited("500", "-5"), "the size of deme1 cannot be -5")
  expect_refusal(edited("500", "500,5"), '"500,5" is no number')
  expect_refusal(edited("0 0", "0"), "expected the 2 rates of deme0 in migration matrix 0")
  expect_refusal(edited("2 samples to simulate :", "1e9"), "the number of demes")
  expect_refusal(edited("2 samples to simulate :", "999999999999"), "up to 200 demes")
  expect_refusal(edited("1 historical event", "2"), "the 7 fields of historical event 2")
  expect_refusal(edited("1 historical event", "0"), "as many events as were announced")
  expect_refusal(event("400 2 0 1 2 0 0"), "there is no deme 2")
  expect_refusal(event("400 1 0 1 2 0 1"), "there is no migration matrix 1")
  expect_refusal(event("400 1 0 1.5 2 0 0"), "a share of migrants cannot be 1.5")
  expect_refusal(event("400 1 0 1 2 0 0 selfing"), '"selfing" is no keyword')
  expect_refusal(event("400 1 0 1 2 0 0 instbot absoluteResize"), "exclude each other")
  expect_refusal(read_template("// nothing"), "It is empty")
  for (last in 2:(length(plain) - 1L)) expect_refusal(read_template(plain[1:last]), "ends before")
})

test_that("what cannot be modelled is refused by name", {
  est <- c("[PARAMETERS]", "0 X unif 0 1")
  expect_refusal(edited("500", "500 sfspool 0"), "deme1 is in sfspool 0")
  expect_refusal(read_template(sub("^3$", "3 0 X", plain), est), "inbreeding cannot be a parameter")
  expect_refusal(read_template(sub("^400 1", "400 X", plain), est), "source cannot be a parameter")
})

test_that("comments may be in any encoding, and names in UTF-8", {
  file <- withr::local_tempfile()
  latin <- c(charToRaw("// mod"), as.raw(232), charToRaw("le\n"))
  writeBin(c(latin, charToRaw(paste(plain, collapse = "\n"))), file)
  expect_identical(read_fastsimcoal(file)$events, read_template(plain)$events)
  writeBin(latin[-(1:2)], file)
  expect_refusal(read_fastsimcoal(file), "Line 1 is not UTF-8")
  skip_if_not(l10n_info()[["UTF-8"]])
  named <- read_template(sub("^500$", "N\u00e9", plain), c("[PARAMETERS]", "1 N\u00e9 unif 1 9"))
  expect_identical(named$parameters$name, "N\u00e9")
})
