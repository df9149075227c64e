# Population maps, as people save them.

# The population of each of `samples`, as a factor with NA for those left out. `popmap` is a path,
# a data frame or a vector. The levels are `populations`, or else all, in the map's order.
assign_populations <- function(samples, popmap, populations = NULL, call = caller_env()) {
  map <- popmap_rows(popmap, samples, call)
  choose_populations(trim_space(samples), map, populations, call)
}

choose_populations <- function(samples, map, populations, call) {
  present <- map$sample %in% samples
  if (is.null(populations)) {
    populations <- unique(map$population)
    chosen <- populations[populations %in% map$population[present]]
  } else {
    if (!is.character(populations)) abort_argument(populations, "names", "populations", call)
    labels <- unique(map$population[present])
    chosen <- labels[match_axes(populations, labels, call)]
  }
  absent <- map$sample[!present & map$population %in% populations]
  if (length(absent)) {
    warn(
      "{length(absent)} sample{?s} of the population map {?is/are} not in the data:
       {.val {absent}}.", "popmap"
    )
  }
  check_spelling(chosen, unique(map$population), call)
  factor(map$population[match(samples, map$sample)], levels = chosen)
}

# "west" beside "West" or "west." is nearly always a slip, which would split a population in two.
check_spelling <- function(chosen, populations, call) {
  keys <- tolower(gsub("[.,;:]+$", "", populations))
  slipped <- intersect(keys[duplicated(keys)], keys[populations %in% chosen])
  if (length(slipped)) {
    abort(c(
      "The population map has {.val {populations[keys == slipped[1]]}}, which differ only in case or
       punctuation.",
      i = "Spell them alike if they are one population, and more differently if they are not."
    ), "popmap", call)
  }
}

# A list of `sample` and `population`, with each sample once and at least one among `samples`.
popmap_rows <- function(popmap, samples, call) {
  samples <- trim_space(samples)
  columns <- if (is.data.frame(popmap) || is.matrix(popmap)) {
    if (ncol(popmap) >= 2L) as.list(as.data.frame(popmap))[1:2]
  } else if (is.atomic(popmap) && !is.null(names(popmap))) {
    list(names(popmap), popmap)
  } else if (rlang::is_string(popmap)) {
    split_popmap(read_lines(popmap, call), samples)
  }
  if (is.null(columns)) {
    expected <- "a path, a data frame of samples and populations, or a vector named by sample"
    abort_argument(popmap, expected, "popmap", call)
  }
  sample <- trim_space(columns[[1L]])
  population <- trim_space(columns[[2L]])
  kept <- !is.na(sample) & !is.na(population) & nzchar(sample) & nzchar(population)
  known <- kept & sample %in% samples
  if (!any(known)) abort_no_match(sample[kept], population[kept], samples, call)
  # Rows above the first known sample are a title or header unless their population recurs.
  real <- known | (kept & duplicated(population, fromLast = TRUE))
  kept <- kept & seq_along(kept) >= which.max(real)
  first <- match(sample, replace(sample, !kept, NA))
  torn <- which(kept & population != population[first])[1L]
  if (!is.na(torn)) {
    abort(
      "The population map puts sample {.val {sample[torn]}} in two populations:
       {.val {population[c(first[torn], torn)]}}.", "popmap", call
    )
  }
  kept <- kept & first == seq_along(first)
  list(sample = sample[kept], population = population[kept])
}

abort_no_match <- function(mapped, populations, samples, call) {
  abort(c(
    "No sample of the population map is in the data.",
    i = if (length(mapped)) "The map starts with {.val {utils::head(mapped, 3)}}.",
    i = "The data start with {.val {utils::head(samples, 3)}}.",
    i = if (!length(mapped) || any(populations %in% samples)) {
      "Each row must have a sample first and its population second."
    }
  ), "popmap", call)
}

# The first two columns, under the separator with which the most rows name a sample.
split_popmap <- function(lines, samples) {
  lines <- lines[!grepl("^\\s*#", lines)]
  best <- list(score = -1)
  for (separator in c("\\t", ",", ";", "\\h")) {
    field <- sprintf('(?|"((?:[^"]|"")*)" *?|([^%s]*))', separator)
    between <- if (separator %in% c(",", ";")) separator else paste0(separator, "+")
    pattern <- paste0("^\\h*", field, between, " *", field, "(?:[", separator, "].*)?$")
    rows <- grep(pattern, lines, perl = TRUE, value = TRUE)
    column <- function(which) gsub('""', '"', sub(pattern, which, rows, perl = TRUE), fixed = TRUE)
    first <- column("\\1")
    score <- sum(trim_space(first) %in% samples) + (length(rows) > 0L) / 2
    if (score > best$score) best <- list(score = score, columns = list(first, column("\\2")))
    if (score > length(lines)) break
  }
  best$columns
}

# Spreadsheets leave no-break spaces too.
trim_space <- function(text) {
  gsub("^[\\h\\v]+|[\\h\\v]+$", "", enc2utf8(as.character(text)), perl = TRUE)
}
