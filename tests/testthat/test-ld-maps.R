position <- c(1000, 2000, 4000, 9000)
cm <- c(0, 0.001, 0.005, 0.005)
rate <- c(1, 2, 0, 0)
one <- list(position = position, morgans = cm / 100)
map_of <- \(...) as_recombination(c(...), NULL)
table_of <- function(header, ..., sep = "\t") {
  local_text(c(header, paste(..., sep = sep)), env = parent.frame())
}

test_that("maps are read in the forms that people have", {
  named <- list(chr1 = one)
  hapmap <- "Chromosome\tPosition(bp)\tRate(cM/Mb)\tMap(cM)"
  expect_equal(map_of(table_of(hapmap, "chr1", position, rate, cm)), named)
  expect_equal(map_of(table_of(NULL, "chr1", position, rate, cm)), named)
  expect_equal(map_of(table_of(NULL, "chr1", ".", cm, position, sep = " ")), named)
  expect_equal(map_of(table_of(NULL, "chr1", 1:4, cm, position, "A", "G")), named)
  expect_equal(map_of(table_of("pos\tchr\tcM", position, "chr1", cm)), named)
  expect_equal(map_of(table_of("#CHROM\tPOS\tMorgans", "chr1", position, cm / 100)), named)
  expect_equal(map_of(table_of("chr\tposition\trate", "chr1", position, rate)), named)
  decode <- c("# A comment of 2019, version 2", "Chr\tBegin\tEnd\tcMperMb\tcM")
  expect_equal(map_of(table_of(decode, "chr1", position - 10, position, rate, cm)), named)
  impute <- "position COMBINED_rate(cM/Mb) Genetic_Map(cM)"
  expect_equal(map_of(chr1 = table_of(impute, position, rate, cm, sep = " ")), named)
  expect_equal(map_of(chr1 = table_of("Pos\tMap(cM)", rev(position), rev(cm))), named)
  expect_equal(map_of(chr1 = table_of("Physical_Pos\tdeCODE", position, cm)), named)
  expect_equal(map_of(local_text(c("Pos cM", paste(position, cm)), "map_chr1.txt")), named)
  frame <- data.frame(chr = factor("chr1"), position, cM = cm)
  expect_equal(as_recombination(frame, NULL), named)
  file <- withr::local_tempfile()
  for (write in list(write.csv, write.csv2, write.table)) {
    write(frame, file)
    expect_equal(map_of(file), named)
  }
  joined <- c(hapmap, paste("chr1", position, rate, cm, sep = "\t"))
  joined <- c("My map", "", joined, sub("chr1", "chr2", joined))
  expect_equal(map_of(local_text(joined)), list(chr1 = one, chr2 = one))
})

test_that("units, contigs and columns are told from names and sizes", {
  named <- list(chr1 = one)
  expect_equal(map_of(table_of("chr\tpos\tRate(cM/kb)", "chr1", position, rate / 1e3)), named)
  expect_equal(map_of(table_of("chr\tpos\trate", "chr1", position, rate * 1e-8)), named)
  expect_equal(map_of(table_of("LG\tpos\tcM_m", "chr1", position, cm)), named)
  expect_equal(map_of(table_of("chr\tpos\trate(cM/bp)", "chr1", position, rate / 1e6)), named)
  expect_equal(map_of(table_of("chr\tpos\tcM/Mbp", "chr1", position, rate)), named)
  expect_equal(map_of(chr1 = table_of("pposition\trrate\tgposition", position, rate, cm)), named)
  expect_equal(map_of(table_of(NULL, "chr1", ".", cm, position, "")), named)
  eigenstrat <- paste(paste0("rs", 1:4), "chr1", cm / 100, position, "A", "G")
  expect_equal(map_of(local_text(eigenstrat, "calls.snp")), named)
  in_file <- \(name) names(map_of(local_text(c("Pos cM", paste(position, cm)), name)))
  expect_equal(in_file("chromosome_7.txt"), "chromosome_7")
  expect_equal(in_file("P_ochraceus.txt"), "")
  expect_warning(warn_of_units(list(list(position = position, morgans = 2 * cm))), "1[23]0 cM/Mb")
})

test_that("a map of intervals reaches the end of its last one", {
  whole <- list(chr1 = list(position = c(position, 1e4), morgans = c(cm, 0.008) / 100))
  for (header in list("chrom\tstart\tend\tcM/Mb", "track type=bedGraph", NULL)) {
    file <- table_of(header, "chr1", position, c(position[-1], 1e4), c(1, 2, 0, 3))
    expect_equal(map_of(file), whole)
  }
  each <- as_recombination(data.frame(chr = 1:2, start = 0, end = 1e6, rate = c(1, 3)), NULL)
  expect_equal(each[["2"]], list(position = c(0, 1e6), morgans = c(0, 0.03)))
})

test_that("a contig is the same with a prefix or leading zeros", {
  found <- map_of_contig(c("0", "1", "10", "X"), c("Chr01", "chr10", "Chr00", "chrX"), TRUE, NULL)
  expect_equal(found, c(2, 3, 1, 4))
})

test_that("a map that is unclear or wrong is refused", {
  refused <- \(x, message) expect_error(as_recombination(x, NULL), message, class = "demefit_error")
  refused(table_of("Pos\tYRI\tCEU", position, cm, cm), "not clear which column")
  refused(table_of(NULL, position, rate, cm), "columns are not clear")
  refused(table_of(NULL, 1, ".", 0, position), "all the same")
  refused(table_of("pos\tcM", position, c(0, 2, 1, 3)), "Line 4 takes the genetic distance back")
  refused(table_of("pos\trate", position, c(1, -2, 1, 3)), "Line 3 takes")
  refused(table_of("pos\tcM", position, c(0, 1, "NA", 3)), 'Line 4 has "NA" for a distance')
  refused(table_of("pos\tcM", position / 1e6, cm), "Line 2 .* position in bases")
  refused(table_of("Position(Mb)\tcM", 1:4, cm), "in bases")
  refused(local_text(c("pos cM", "1 0", "2")), "Line 3")
  expect_no_warning(refused(table_of("pos\tcM", c(1, 1e308), 0:1), "Line 3 .* position in bases"))
  expect_no_warning(refused(local_text(c("pos\tcM", "1\t\"0", "2\t1")), "quotation mark"))
  refused(local_text("nothing"), "no line")
  unnamed <- table_of("pos\tcM", position, cm)
  refused(c(unnamed, unnamed), "which contig")
  refused(c(a = unnamed, a = unnamed), "Two of the maps")
  refused("no such file", "no file")
  refused(data.frame(pos = numeric(), cM = numeric()), "no rows")
  refused(1, "1e-8")
  for (bad in list(0, NA, c(1e-8, 1e-8), list(), NULL)) refused(bad, "recombination")
})

test_that("SNPs are placed between markers, and left out beyond them", {
  counts <- list(
    contigs = c("1", "2", "3"), contig = c(1L, 1L, 1L, 1L, 1L, 3L),
    position = c(500, 1000, 3000, 5000, 9001, 2000)
  )
  place <- \(map) genetic_positions(contig_maps(map, counts, NULL), counts)
  expect_equal(place(list(chr1 = one)), c(NA, 0, 3e-5, 5e-5, NA, NA))
  expect_error(place(list(X = one)), "no contig in common")
  expect_error(place(setNames(list(one), "")), "which contig")
  expect_error(place(list(`1` = list(position = 1:2, morgans = 0:1))), "another assembly")
  expect_warning(place(list(`1` = list(position = position, morgans = cm / 1e4))), "Morgans")
})

test_that("a map gives the sums of a rate at the distances that it implies", {
  withr::local_seed(1)
  genotypes <- linked_genotypes(80, 8)
  genotypes[, 1] <- 1
  at <- 900 + 37 * 1:80
  bins <- c(0, 2.555e-6, 1.0505e-5)
  expect_message(
    mapped <- matrix_ld(genotypes, at, bins = bins, recombination = data.frame(position, cM = cm)),
    "Leaving out 2 SNPs"
  )
  stretched <- matrix_ld(genotypes[-(1:2), ], (at + pmax(at - 2000, 0))[-(1:2)], bins = bins)
  expect_equal(as.data.frame(mapped)[-(1:2)], as.data.frame(stretched)[-(1:2)])
})
