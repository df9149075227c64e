# Default fits to what bcftools and freebayes call from simulated reads.
#
#   Rscript bench/callers.R [caller] [sets] [snps] [depths]
#
# It uses the installed demefit, and needs bcftools, or samtools and freebayes. Each set has about
# `snps` unlinked SNPs in 15 + 12 diploids from `split_mig`, and samples of its own depths. Calls
# are kept at QUAL >= 30. It prints estimate over truth, and the coverage of 95% intervals.
library(demefit)

arguments <- commandArgs(trailingOnly = TRUE)
caller <- if (length(arguments) >= 1) arguments[1] else "bcftools"
sets <- if (length(arguments) >= 2) as.integer(arguments[2]) else 100L
snps <- if (length(arguments) >= 3) as.numeric(arguments[3]) else 3000
depths <- if (length(arguments) >= 4) as.numeric(arguments[-(1:3)]) else c(4, 8, 15)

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

one_set <- function(depth) {
  counts <- count_alleles("calls.vcf", popmap, ancestral = "REF")
  data <- suppressMessages(as_sfs(counts, sequence_length = 1e7))
  fit <- suppressWarnings(fit_demography(data, "split_mig", start = params, starts = 1))
  target <- truth * c(1, 1, 1, 1, sequence_length(data) / 1e7)
  limits <- suppressWarnings(confint(fit))[names(truth), ]
  c(
    coef(fit)[names(truth)] / target, covered = mean(limits[, 1] <= target & target <= limits[, 2]),
    reads = counts$calls$least_reads, filter = counts$calls$least_count > 1,
    inbred = any(counts$calls$inbreeding > 0)
  )
}

setwd(tempdir())
set.seed(1)
for (depth in depths) {
  results <- replicate(sets, one_set(depth))
  cat(caller, "at a depth of", depth, "\n")
  print(round(rbind(mean = rowMeans(results), median = apply(results, 1, stats::median)), 3))
}
