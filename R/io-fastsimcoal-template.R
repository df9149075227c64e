# A .par or .tpl file, as records whose values are formulas in the file's own units.

most_template_demes <- 200L
most_template_events <- 2000L
most_template_matrices <- 200L

parse_template <- function(lines, known) {
  reader <- list2env(c(lines, list(at = 0L, known = known)))
  count <- read_count(reader, "demes", most_template_demes)
  if (count == 0L) abort_line(reader$here, "a history needs at least one deme.")
  names <- paste0("deme", seq_len(count) - 1L)
  sizes <- lapply(names, read_deme_size, reader)
  samples <- lapply(names, read_sample, reader)
  growth <- lapply(names, function(name) {
    read_values(reader, paste("the growth rate of", name), 1L)
  })
  demes <- Map(\(size, sample, rate) c(size, sample, growth = rate), sizes, samples, growth)
  demes <- lapply(demes, check_pool)
  count <- read_count(reader, "migration matrices", most_template_matrices)
  matrices <- lapply(seq_len(count) - 1L, read_matrix, reader, names)
  count <- read_count(reader, "historical events", most_template_events)
  events <- lapply(seq_len(count), read_historical_event, reader, names, length(matrices))
  list(
    demes = stats::setNames(demes, names), matrices = matrices, events = events,
    mutation_rate = read_mutation_rate(reader)
  )
}

next_fields <- function(reader, what) {
  reader$at <- reader$at + 1L
  if (reader$at > length(reader$text)) abort_line(NULL, "The file ends before {what}.")
  reader$here <- reader$line[[reader$at]]
  split_fields(reader$text[[reader$at]])
}

abort_fields <- function(reader, what) {
  found <- strtrim(reader$text[[reader$at]], 60L) # nolint: object_usage_linter.
  abort_line(reader$here, "expected {what}, not {.val {found}}.")
}

# A line with one of the numbers of values in `counts`.
read_values <- function(reader, what, counts) {
  fields <- next_fields(reader, what)
  if (!length(fields) %in% counts) abort_fields(reader, what)
  parse_fields(fields, reader$known, reader$here)
}

# Words may follow the number, as in "2 samples to simulate".
read_count <- function(reader, things, most) {
  what <- paste("the number of", things)
  fields <- next_fields(reader, what)
  if (!grepl("^[0-9]+:?$", fields[1L]) || !is.na(plain_numbers(fields[2L]))) {
    abort_fields(reader, what)
  }
  count <- as.numeric(sub(":", "", fields[1L], fixed = TRUE))
  if (count > most) abort_line(reader$here, "a file may have up to {most} {things}.")
  as.integer(count)
}

check_range <- function(value, what, reader, most = Inf) {
  if (is.numeric(value) && (value < 0 || value > most)) {
    abort_line(reader$here, "{what} cannot be {value}.")
  }
  value
}

read_deme_size <- function(name, reader) {
  what <- paste("the size of", name)
  fields <- next_fields(reader, what)
  pool <- if (length(fields) == 3L && tolower(fields[2L]) == "sfspool") plain_numbers(fields[3L])
  if (length(fields) != 1L && !isTRUE(is.finite(pool))) abort_fields(reader, what)
  size <- parse_fields(fields[1L], reader$known, reader$here)[[1L]]
  list(name = name, size = check_range(size, what, reader), pool = pool, line = reader$here)
}

read_sample <- function(name, reader) {
  values <- read_values(reader, paste("the sample size, age and inbreeding of", name), 1:3)
  values <- stats::setNames(c(values, 0, 0)[1:3], c("copies", "age", "inbreeding"))
  if (is.language(values$inbreeding)) {
    abort_line(reader$here, "inbreeding cannot be a parameter of the history. Write 0, and estimate
                             it with {.code fit_demography(inbreeding = TRUE)}.")
  }
  Map(check_range, values, c("a sample size", "an age", "inbreeding"), list(reader), c(Inf, Inf, 1))
}

is_sampled <- function(deme) !identical(deme$copies, 0)

# The names of .obs files count pools, so those must be the demes themselves.
check_pool <- function(deme) {
  if (is_sampled(deme) && !is.null(deme$pool) && paste0("deme", deme$pool) != deme$name) {
    abort_line(deme$line, "{deme$name} is in sfspool {deme$pool}, but demes cannot be pooled or
                           renumbered. Give each sampled deme the pool of its own number.")
  }
  deme[!names(deme) %in% c("pool", "line")]
}

# Row i has the rates at which lineages leave deme i. The diagonal means nothing.
read_matrix <- function(number, reader, names) {
  rows <- lapply(seq_along(names), function(i) {
    what <- paste0("the ", length(names), " rates of ", names[i], " in migration matrix ", number)
    rates <- read_values(reader, what, length(names))
    open <- seq_along(names) != i & !vapply(rates, identical, NA, 0)
    rates <- lapply(rates[open], check_range, "a migration rate", reader, 1)
    list(from = rep(names[i], sum(open)), to = names[open], rates = rates)
  })
  column <- function(field) do.call(c, lapply(rows, `[[`, field), quote = TRUE)
  list(from = column("from"), to = column("to"), rates = column("rates"))
}

read_historical_event <- function(number, reader, names, matrices) {
  what <- paste("the 7 fields of historical event", number)
  fields <- next_fields(reader, what)
  if (length(fields) < 7L) abort_fields(reader, what)
  keywords <- read_event_keywords(fields[-(1:7)], reader)
  kept <- tolower(fields[1:7]) == "keep" & 1:7 > 5L
  values <- vector("list", 7L)
  values[!kept] <- parse_fields(fields[1:7][!kept], reader$known, reader$here)
  deme <- function(value, part) {
    if (is.language(value)) abort_line(reader$here, "an event's {part} cannot be a parameter.")
    if (!value %in% (seq_along(names) - 1L)) abort_line(reader$here, "there is no deme {value}.")
    names[value + 1L]
  }
  matrix <- if (matrices > 0L && !keywords$nomig) values[[7L]]
  if (is.numeric(matrix) && !matrix %in% (seq_len(matrices) - 1L)) {
    abort_line(reader$here, "there is no migration matrix {matrix}.")
  }
  c(keywords, list(
    time = check_range(values[[1L]], "a time", reader),
    from = deme(values[[2L]], "source"), to = deme(values[[3L]], "sink"),
    share = check_range(values[[4L]], "a share of migrants", reader, 1),
    size = check_range(values[[5L]], "a size", reader), growth = values[[6L]], matrix = matrix
  ))
}

read_event_keywords <- function(words, reader) {
  keywords <- tolower(words)
  unknown <- !keywords %in% c("nomig", "absoluteresize", "instbot", "recordadmorigin", "keep")
  if (any(unknown)) abort_line(reader$here, "{.val {words[unknown][1]}} is no keyword of an event.")
  resize <- c("absolute", "bottleneck")[c("absoluteresize", "instbot") %in% keywords]
  if (length(resize) > 1L) abort_line(reader$here, "absoluteResize and instbot exclude each other.")
  list(resize = c(resize, "factor")[1L], nomig = "nomig" %in% keywords)
}

# The rate per site that all FREQ and DNA blocks have, or NULL.
read_mutation_rate <- function(reader) {
  what <- "the number of loci, after as many events as were announced"
  if (length(next_fields(reader, "the number of loci")) >= 7L) abort_fields(reader, what)
  rest <- which(seq_along(reader$text) > reader$at)
  types <- toupper(sub("\\s.*", "", reader$text[rest]))
  if (!any(types %in% c("FREQ", "DNA", "SNP", "MICROSAT", "STANDARD"))) {
    abort_line(NULL, "The file ends before its type of data, such as FREQ.")
  }
  blocks <- rest[types %in% c("FREQ", "DNA")]
  rates <- unique(lapply(blocks[!duplicated(reader$text[blocks])], function(i) {
    reader$at <- i - 1L
    fields <- next_fields(reader, "")
    if (length(fields) < 4L) abort_fields(reader, "a type, a length and two rates")
    rate <- parse_fields(fields[4L], reader$known, reader$here)[[1L]]
    check_range(rate, "a mutation rate", reader, 1)
  }))
  if (length(rates) == 1L && !identical(rates[[1L]], 0)) rates[[1L]]
}
