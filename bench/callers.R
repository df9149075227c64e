# Default fits to what bcftools and freebayes call from simulated reads.
#
#   Rscript bench/callers.R [caller=bcftools] [sets=100] [snps=3000] [depths=4,8,15] [spread=0]
#                           [fields=all] [folder=PATH]
#
# It uses the installed demefit, and needs bcftools, or samtools and freebayes. Each set has about
# `snps` unlinked SNPs in 15 + 12 diploids from `split_mig`, and samples of its own depths. Calls
# are kept at QUAL >= 30, with GT and only one other of the `fields` if that is PL, DP or GT. They
# are saved in `folder` for later runs. It prints estimate over truth, and the coverage of 95%
# intervals.
library(demefit)

argument <- function(name, default) {
  given <- grep(paste0("^", name, "="), commandArgs(trailingOnly = TRUE), value = TRUE)
  if (!length(given)) {
    return(default)
  }
  utils::type.convert(strsplit(sub(".*?=", "", given[1]), ",")[[1]], as.is = TRUE)
}
caller <- argument("caller", "bcftools")
snps <- argument("snps", 3000)
spread <- argument("spread", 0)
folder <- normalizePath(argument("folder", tempdir()))

params <- c(nu1 = 2, nu2 = 0.5, T = 0.5, m = 1)
diploids <- c(A = 15, B = 12)
popmap <- stats::setNames(rep(names(diploids), diploids), paste0("s", seq_len(sum(diploids))))
cells <- as.array(expected_sfs("split_mig", 2 * diploids, params))
cells[is.na(cells)] <- 0
truth <- c(params, theta = snps / sum(cells))
error <- 0.001
unit <- "CTGTCATCGTC" # a SNP at the sixth base of each repeat

# A row for each SNP.
true_genotypes <- function() {
  derived <- arrayInd(sample.int(length(cells), stats::rpois(1, snps), TRUE, cells), dim(cells)) - 1
  do.call(cbind, lapply(seq_along(diploids), function(p) {
    t(vapply(derived[, p], function(count) {
      tabulate((sample.int(2 * diploids[p], count) + 1) %/% 2, diploids[p])
    }, numeric(diploids[p])))
  }))
}

# The depths of sites have a gamma distribution, whose coefficient of variation is `spread`.
write_reads <- function(genotypes, depth, spread, file) {
  share <- t(genotypes) / 2
  sites <- if (spread > 0) stats::rgamma(ncol(share), spread^-2, spread^-2) else rep(1, ncol(share))
  reads <- stats::rpois(length(share), depth * stats::rgamma(nrow(share), 8, 8) %o% sites)
  alt <- stats::rbinom(length(reads), reads, share * (1 - error) + (1 - share) * error / 3)
  start <- nchar(unit) * (col(share) - 1L) + 5L
  strands <- function(count, bases) {
    forward <- stats::rbinom(length(count), count, 0.5)
    line <- sprintf("\tc\t%d\t60\t3M\t*\t0\t0\t%s\t???\tRG:Z:s%d\n", start, bases, row(share))
    rbind(strrep(paste0("r\t0", line), forward), strrep(paste0("r\t16", line), count - forward))
  }
  writeLines(sep = "", con = file, c(
    sprintf("@HD\tVN:1.6\tSO:coordinate\n@SQ\tSN:c\tLN:%d\n", nchar(unit) * ncol(share)),
    sprintf("@RG\tID:%1$s\tSM:%1$s\n", names(popmap)),
    rbind(strands(alt, "CGT"), strands(reads - alt, "CAT"))
  ))
}

commands <- c(
  bcftools = "bcftools mpileup -B -d 10000 -a AD,DP -f ref.fa reads.sam -Ou | bcftools call -mv",
  freebayes = "samtools view -u -o reads.bam reads.sam && freebayes -f ref.fa reads.bam"
)

# The path of a set's calls, which are made unless `folder` has them.
called_set <- function(set, depth, spread) {
  file <- file.path(folder, sprintf("%s-%g-%g-%g-%d.bcf", caller, snps, depth, spread, set))
  if (file.exists(file)) {
    return(file)
  }
  set.seed(1000 * depth + set)
  genotypes <- true_genotypes()
  unlink("ref.fa.fai")
  writeLines(c(">c", strrep(unit, nrow(genotypes))), "ref.fa")
  write_reads(genotypes, depth, spread, "reads.sam")
  command <- paste("(", commands[[caller]], "| bcftools view -i 'QUAL>=30' -o calls.bcf )")
  stopifnot(system(command, ignore.stderr = TRUE) == 0, file.copy("calls.bcf", file))
  file
}

one_set <- function(set, depth, fields) {
  file <- called_set(set, depth, spread)
  if (fields != "all") {
    kept <- paste0("^FORMAT/GT,FORMAT/", fields)
    stopifnot(system2("bcftools", shQuote(c("annotate", "-x", kept, "-o", "few.bcf", file))) == 0)
    file <- "few.bcf"
  }
  counts <- suppressMessages(count_alleles(file, popmap, ancestral = "REF"))
  data <- suppressMessages(as_sfs(counts, sequence_length = 1e7))
  fit <- suppressWarnings(fit_demography(data, "split_mig", start = params, starts = 1))
  target <- truth * c(1, 1, 1, 1, sequence_length(data) / 1e7)
  limits <- suppressWarnings(confint(fit))[names(truth), ]
  covered <- limits[, 1] <= target & target <= limits[, 2]
  c(
    coef(fit)[names(truth)] / target, covered = mean(covered), unname(covered),
    reads = max(counts$calls$least_reads, 0), copies = max(counts$calls$least_count, 1),
    inbred = any(counts$calls$inbreeding > 0)
  )
}

setwd(tempdir())
options(cli.progress_show_after = Inf)
for (fields in argument("fields", "all")) {
  for (depth in argument("depths", c(4, 8, 15))) {
    results <- sapply(seq_len(argument("sets", 100)), one_set, depth, fields)
    is_named <- nzchar(rownames(results))
    named <- results[is_named, , drop = FALSE]
    cat(caller, "at a depth of", depth, "with", fields, "fields\n")
    print(round(rbind(mean = rowMeans(named), median = apply(named, 1, stats::median)), 3))
    cat("covered, by parameter:", rowMeans(results[!is_named, , drop = FALSE]), "\n")
  }
}
