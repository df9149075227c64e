# From a gzipped VCF to a spectrum with genome blocks.

# Unlinked SNPs with neutral frequencies on one chromosome, which is all that moments reads.
write_calls <- function(file, snps, samples, missing, depths) {
  connection <- gzfile(file, "wb", compression = 6)
  on.exit(close(connection))
  columns <- c("#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT")
  writeLines(c(
    "##fileformat=VCFv4.2", "##contig=<ID=1>",
    '##INFO=<ID=AA,Number=1,Type=String,Description="Ancestral allele">',
    '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
    '##FORMAT=<ID=AD,Number=R,Type=Integer,Description="Reads of each allele">',
    '##FORMAT=<ID=DP,Number=1,Type=Integer,Description="Reads">',
    paste(c(columns, paste0("sample", seq_len(samples))), collapse = "\t")
  ), connection)
  calls <- c("0/0", "0/1", "1/1", "./.")
  if (depths) {
    reads <- rep(5:36, each = 4)
    alt <- (reads * c(0, 1, 2, 0)) %/% 2
    calls <- sprintf("%s:%d,%d:%d", calls, reads - alt, alt, reads)
  }
  for (rows in split(seq_len(snps), (seq_len(snps) * samples) %/% 5e5)) {
    cells <- length(rows) * samples
    index <- 1L + stats::rbinom(cells, 2, (2 * samples)^-stats::runif(length(rows)))
    index[sample.int(cells, missing * cells)] <- 4L
    if (depths) index <- index + 4L * (sample.int(32L, cells, TRUE) - 1L)
    fixed <- sprintf(
      "1\t%d\t.\tA\tG\t.\tPASS\tAA=A\t%s",
      100L * rows - sample.int(99L, length(rows), TRUE), if (depths) "GT:AD:DP" else "GT"
    )
    fields <- split(calls[index], rep(seq_len(samples), each = length(rows)))
    writeLines(do.call(paste, c(list(fixed), fields, sep = "\t")), connection)
  }
}

# The large files take minutes to make, so they are kept beside R's temporary folders.
calls_input <- function(snps, samples = 200, populations = 2, missing = 0, depths = FALSE) {
  name <- paste("demefit-bench", snps, samples, missing, depths, "snps.vcf.gz", sep = "-")
  file <- file.path(dirname(tempdir()), name)
  if (!file.exists(file)) {
    draft <- tempfile()
    write_calls(draft, snps, samples, missing, depths)
    file.rename(draft, file)
  }
  popmap <- tempfile()
  groups <- rep(paste0("pop", seq_len(populations)), each = samples / populations)
  writeLines(paste0("sample", seq_len(samples), "\t", groups), popmap)
  list(file = file, popmap = popmap)
}

counted <- function(input) count_alleles(input$file, input$popmap, ancestral = "AA")
blocked <- function(input) suppressMessages(as_sfs(counted(input), sample_sizes = input$sizes))

# The same counts of each population, left in uncompressed BCF: bcftools' quickest way to them.
bcftools_seconds <- function(input) {
  used <- system.time(status <- system2("bcftools", shQuote(c(
    "+fill-tags", input$file, "-Ou", "-o", nullfile(), "--", "-S", input$popmap, "-t", "AC,AN"
  ))))
  if (status == 0) used[["user.child"]] + used[["sys.child"]] else NA
}

peer_job <- function(job) {
  force(job)
  function(input) peer_seconds("bench/peers/spectra.py", job, input$file, input$popmap, input$sizes)
}

bench_case(
  "million_snps_moments",
  setup = function() calls_input(1e6), run = blocked, target = 30, slow = TRUE,
  peer = peer_job("from_vcf")
)
bench_case(
  "million_snps_bcftools",
  setup = function() calls_input(1e6), run = blocked,
  peer = bcftools_seconds, peer_name = "bcftools", target = 2, slow = TRUE
)
bench_case(
  "100000_snps",
  setup = function() calls_input(1e5), run = blocked,
  peer = bcftools_seconds, peer_name = "bcftools", target = 2
)
bench_case(
  "50000_snps_with_depths",
  setup = function() calls_input(5e4, missing = 0.1, depths = TRUE), run = blocked,
  peer = bcftools_seconds, peer_name = "bcftools", target = 2
)
bench_case(
  "50000_snps_with_depths_bcf",
  setup = function() {
    input <- calls_input(5e4, missing = 0.1, depths = TRUE)
    file <- tempfile(fileext = ".bcf")
    stopifnot(system2("bcftools", shQuote(c("view", "-Ob", "-o", file, input$file))) == 0)
    replace(input, "file", file)
  },
  run = blocked, peer = bcftools_seconds, peer_name = "bcftools", target = 2, slow = TRUE
)

projection_cases <- function(name, sizes, ...) {
  setup <- function() {
    input <- calls_input(..., populations = length(sizes), missing = 0.1)
    c(input, list(sizes = sizes, counts = counted(input)))
  }
  jobs <- list(
    calls = blocked,
    counts = function(input) as_sfs(input$counts, sample_sizes = input$sizes),
    preview = function(input) preview_projection(input$counts)
  )
  for (job in names(jobs)) {
    bench_case(
      paste0(job, "_", name),
      setup = setup, run = jobs[[job]], peer = peer_job(job), peer_name = "dadi", target = 10
    )
  }
}

projection_cases("small", c(16, 16), snps = 2000, samples = 20)
projection_cases("usual", c(160, 160), snps = 20000, samples = 200)
projection_cases("five_populations", rep(8, 5), snps = 5000, samples = 30)
projection_cases("2000_copies", 1700, snps = 2000, samples = 1000)
