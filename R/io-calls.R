# Files of variant calls or genotypes, as a source for count_alleles().
#
# A source has `samples`; `has_alleles`; perhaps a `popmap` of its own; and a function
# `count(groups, haploid)`, which counts alleles by a factor along the samples, taking one copy from
# those that are `haploid`. It is `pooled` if each sample is a population. Files also have
# `inputs(groups, haploid)` for the compiled scanner, and genotypes in memory their `table`.

call_source <- function(files, callable, ploidy, imputed, call) {
  if (!is.null(ploidy)) {
    abort("Calls show their own ploidy, so leave {.arg ploidy} out.", "argument", call)
  }
  headers <- lapply(files, function(file) fileset_header(file, call) %||% call_header(file, call))
  twice <- anyDuplicated(normalizePath(vapply(headers, `[[`, "", "path")))
  if (twice) abort("{.file {files[twice]}} is given twice.", "file", call)
  names <- lapply(headers, `[[`, "samples")
  # A name that one file has twice stays twice, to be refused if the map uses it.
  samples <- c(unique(unlist(names)), unlist(lapply(names, function(x) x[duplicated(x)])))
  rows <- lapply(names, match, samples)
  inputs <- function(groups, haploid) {
    lapply(seq_along(files), function(i) {
      index <- as.integer(groups)[rows[[i]]]
      list(
        path = native_path(headers[[i]]$path), sites = native_path(headers[[i]]$sites %||% ""),
        groups = replace(index - 1L, is.na(index), nlevels(groups)), haploid = haploid[rows[[i]]]
      )
    })
  }
  first_count <- TRUE
  count <- function(groups, haploid, strictness = c(1, 0), scan = cpp_scan_calls) {
    if (first_count) warn_of_absent(files, names, samples[!is.na(groups)])
    first_count <<- FALSE
    scanned <- scan_calls(
      inputs(groups, haploid), nlevels(groups), callable, imputed, strictness, call, scan
    )
    sums <- rowsum(do.call(rbind, scanned$by_sample), unlist(rows))
    scanned$by_sample <- matrix(0, length(samples), ncol(sums), FALSE, list(NULL, sample_columns()))
    scanned$by_sample[as.integer(rownames(sums)), ] <- sums
    scanned$doubletons <- unlist(Map(\(own, found) own[found + 1L], rows, scanned$doubletons))
    scanned
  }
  maps <- lapply(headers, `[[`, "popmap")
  list(
    samples = samples, has_alleles = TRUE, inputs = inputs, count = count,
    pooled = all(vapply(headers, function(header) isTRUE(header$pooled), TRUE)),
    popmap = if (all(lengths(maps) > 0L)) do.call(rbind, maps)
  )
}

# `names` has the samples of each of the `files`.
warn_of_absent <- function(files, names, wanted) {
  for (i in seq_along(files)) {
    absent <- setdiff(wanted, names[[i]])
    if (length(absent)) {
      warn("{.file {files[i]}} lacks {.val {absent}}, taken as missing there.", "popmap")
    }
  }
}

call_header <- function(file, call) {
  header <- read_checked(cpp_call_header, file, call)
  samples <- clean_names(check_utf8(header$samples, "The name of sample", file, call), call)
  list(
    path = file, samples = samples, pooled = header$pooled,
    popmap = if (header$pooled) cbind(samples, samples)
  )
}

# `strictness` is from fair_calls().
scan_calls <- function(inputs, populations, callable, imputed, strictness, call, scan) {
  files <- vapply(inputs, `[[`, "", "path")
  reading <- callable
  report <- file_progress(files, "Counting alleles", environment())
  progress <- function(file, bytes) {
    reading <<- files[file]
    report(file, bytes)
  }
  # The counts are copied as they grow, when they reach R, and when they are sorted.
  regions <- native_path(callable %||% character())
  limit <- memory_limit() / 4
  scanned <- scan(
    inputs, populations, regions, imputed, limit, progress, strictness[1L], strictness[2L]
  )
  if (inherits(scanned, "demefit_problem")) abort_reading(reading, scanned, call)
  scanned <- c(scanned, as.list(scanned$totals))
  if (scanned$ungenotyped > 0 && !any(scanned$called > 0L)) {
    abort(c(
      "The SNPs of {.file {files}} have no genotypes: their FORMAT has no GT.",
      i = "Call genotypes first, or make a spectrum from the likelihoods with ANGSD or winsfs."
    ), "file", call)
  }
  # Position 0 stands for none.
  if (length(scanned$position) && max(scanned$position) == 0) scanned["position"] <- list(NULL)
  scanned
}

# A function of a file's number and its bytes read, whose bar lasts as long as `frame`.
file_progress <- function(files, title, frame) {
  force(frame)
  before <- cumsum(c(0, file.size(files)))
  due <- clock_seconds() + report_interval
  bar <- NULL
  function(file, bytes) {
    # A bar takes time to set up, and a short wait needs none.
    if (is.null(bar) && clock_seconds() > due) {
      total <- before[length(before)]
      bar <<- cli::cli_progress_bar(title, total = total, auto_terminate = FALSE, .envir = frame)
    }
    if (!is.null(bar)) cli::cli_progress_update(set = before[file] + bytes, id = bar)
  }
}

# Writes a vcfR object out as the VCF that it was, so that one set of rules reads both.
write_vcfr <- function(x, file, call) {
  whole <- is.matrix(x@fix) && is.matrix(x@gt) && ncol(x@fix) == 8L
  if (whole && ncol(x@gt) < 2L) abort("The vcfR object has no genotypes.", "argument", call)
  if (!whole || nrow(x@fix) != nrow(x@gt)) {
    abort("The vcfR object is damaged: its {.field fix} and {.field gt} differ.", "damaged", call)
  }
  fixed <- c("#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO")
  columns <- function(fields) {
    lapply(seq_len(ncol(fields)), function(j) {
      column <- fields[, j]
      column[is.na(column)] <- "."
      column
    })
  }
  lines <- enc2utf8(do.call(paste, c(columns(x@fix), columns(x@gt), sep = "\t")))
  header <- paste(c(fixed, clean_names(colnames(x@gt), call)), collapse = "\t")
  origin <- grep("^##source=", attr(x, "meta"), value = TRUE)
  write_whole(c(origin, header, lines), file, gzip = FALSE, call)
}
