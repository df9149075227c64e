#' Write a model or a fit as a demes file
#'
#' Writes a [demes](https://popsim-consortium.github.io/demes-spec-docs/) file, in individuals and
#' years or generations, for msprime, SLiM, moments and other tools. Reading it back with
#' [read_demes()] gives the same spectrum.
#'
#' Demes has no samples, so an ancient sample becomes a deme that lasts for an instant. Events that
#' demes cannot put in order at one time are likewise set an instant apart (1e-9 in scaled time). A
#' name that demes forbids is changed, with a warning. Another warning says when msprime cannot
#' read the file, because of a linear change of size, selfing or cloning.
#'
#' @param x A model, the name of a built-in model, or a fit from [fit_demography()]. A fit needs
#'   physical units: a `mutation_rate` and the data's sequence length, or a demes model that fixes
#'   the ancestral size or gives `uL`. A fit from [fit_dfe()] gives its neutral history.
#' @param file A string: the path to write, gzipped if it ends in `.gz`.
#' @param params For a model, a named numeric vector of its parameters. A demes model takes those
#'   that are left out from its file.
#' @param reference_size For a model, the ancestral size in individuals. By default a model from
#'   a file keeps its own; any other gets a nominal 10,000, and a message and the file say so.
#' @param generation_time Years per generation. By default a fit or a demes model keeps its own, and
#'   otherwise times are in generations.
#' @return `file`, invisibly.
#' @examples
#' file <- tempfile(fileext = ".yaml")
#' write_demes("split_mig", file,
#'   params = c(nu1 = 2, nu2 = 0.5, T = 0.3, m = 1), reference_size = 10000, generation_time = 5
#' )
#' writeLines(readLines(file))
#' @export
write_demes <- function(x, file, params = NULL, reference_size = NULL, generation_time = NULL) {
  call <- environment()
  if (!inherits(x, c("demefit_model", "demefit_fit")) && !rlang::is_string(x) && !is.function(x)) {
    expected <- "a model, the name of a built-in model, or a fit from fit_demography()"
    abort_argument(x, expected, "x", call)
  }
  if (is.list(x)) x <- open_stored(x)
  if (inherits(x, "demefit_dfe")) x <- open_stored(x$history)
  check_string(file)
  check_number(reference_size, above = 0, null = TRUE)
  check_number(generation_time, above = 0, null = TRUE)
  graph <- if (inherits(x, "demefit_fit")) {
    if (!is.null(params) || !is.null(reference_size)) {
      abort("A fit has its own {.arg params} and {.arg reference_size}.", "argument")
    }
    fitted_graph(x, generation_time, call)
  } else {
    stated_graph(history_model(x, call), params, reference_size, generation_time, call)
  }
  # Only demes and metadata have names that users chose.
  graph <- rapply(graph, to_utf8, "character", how = "replace")
  names(graph$demes) <- to_utf8(names(graph$demes))
  graph["metadata"] <- list(to_utf8(graph$metadata))
  graph <- rename_demes(samples_as_demes(graph))
  document <- graph_document(graph)
  check_document(document, call)
  warn_beyond_msprime(graph)
  write_lines(sub("\n$", "", format_yaml(document)), file)
}

fitted_graph <- function(fit, generation_time, call) {
  model <- history_model(fit$model, call)
  size <- fit_reference_size(fit)
  if (is.null(size)) {
    abort(c(
      "The fit has no physical units, and a demes file needs sizes in individuals.",
      i = "Give {.fn fit_demography} a {.arg mutation_rate}, and data with a sequence length:
           {.code as_sfs(data, sequence_length = )}."
    ), "units", call)
  }
  graph <- model_graph(model, fit$params, size, generation_time %||% fit$generation_time)
  graph$description <- trimws(paste(graph$description, "Values estimated by demefit."))
  graph
}

stated_graph <- function(model, params, reference_size, generation_time, call) {
  params <- history_parameters(model, params, !is.null(model$graph), call)
  if (!is.null(reference_size %||% own_reference(model))) {
    return(model_graph(model, params, reference_size, generation_time))
  }
  cli::cli_inform(
    "Writing a nominal ancestral size of 10,000. Give the real one as {.arg reference_size}.",
    class = "demefit_message_units"
  )
  graph <- model_graph(model, params, 1e4, generation_time)
  graph$description <- "Sizes, times and rates are relative to a nominal ancestral size of 10,000."
  graph
}

check_document <- function(document, call) {
  problem <- "These values do not make a valid demes model."
  in_demes_context(resolve_demes(fill_demes_defaults(document)), problem, call, "model")
}

warn_beyond_msprime <- function(graph) {
  refused <- function(epoch) {
    identical(epoch$size_function, "linear") || any(c(epoch$selfing_rate, epoch$cloning_rate) > 0)
  }
  demes <- names(Filter(\(deme) any(vapply(deme$epochs, refused, TRUE)), graph$demes))
  if (length(demes) > 0L) {
    warn(c(
      "The file is valid demes, but msprime cannot read it.",
      i = "msprime has no linear change of size, selfing or cloning, as in {.val {demes}}."
    ), "msprime")
  }
}

# A deme is sampled at its end unless a time is given.
samples_as_demes <- function(graph) {
  for (sample in graph$samples) {
    source <- graph$demes[[sample$source]]
    times <- sample_span(sample, graph)
    start <- times[1L]
    size <- size_at(source, start)
    graph$demes[[sample$name]] <- list(
      name = sample$name, description = paste("An ancient sample of", sample$source),
      start_time = start, ancestors = list(sample$source), proportions = list(1),
      epochs = list(list(
        end_time = times[2L], start_size = size, end_size = size, size_function = "constant"
      ))
    )
  }
  graph
}

# The start and end of a sample's deme, with no pulse into its source between it and the sample. A
# pulse at the sample's own time comes first, so the deme then lies just after that time.
sample_span <- function(sample, graph) {
  source <- graph$demes[[sample$source]]
  pulses <- field_of(Filter(\(pulse) pulse$dest == sample$source, graph$pulses), "time")
  offsets <- c(pulses, source$start_time, deme_end(source)) - sample$time
  gap <- min(instant * graph_time_unit(graph), abs(offsets[offsets != 0]) / 3)
  sample$time + gap * if (sample$time %in% pulses) c(-1, -2) else c(1, 0)
}

rename_demes <- function(graph) {
  old <- names(graph$demes)
  bad <- !is_deme_name(old)
  if (!any(bad)) {
    return(graph)
  }
  mended <- gsub("(*UTF)[^\\p{L}\\p{Nd}]", "_", old[bad], perl = TRUE)
  mended <- ifelse(is_deme_name(mended), mended, paste0("_", mended))
  new <- replace(old, bad, utils::tail(make_distinct(c(old[!bad], mended)), sum(bad)))
  warn("Demes forbids {.val {old[bad]}} as a name, so the file has {.val {new[bad]}}.", "demes")
  rename <- function(record) {
    fields <- intersect(names(record), c("name", "ancestors", "source", "sources", "dest"))
    record[fields] <- rapply(record[fields], \(name) new[match(name, old)], how = "replace")
    record
  }
  parts <- c("demes", "migrations", "pulses")
  graph[parts] <- lapply(graph[parts], lapply, rename)
  names(graph$demes) <- new
  graph
}

# The graph without what a reader would infer.
graph_document <- function(graph) {
  document <- list(
    description = graph$description, doi = graph$doi, metadata = graph$metadata,
    time_units = graph$time_units,
    generation_time = if (graph$time_units != "generations") graph$generation_time,
    demes = lapply(unname(graph$demes), deme_document, graph$demes),
    migrations = migration_documents(graph$migrations, graph$demes), pulses = graph$pulses
  )
  without_blanks(document)
}

without_blanks <- function(x) x[lengths(x) > 0L & !vapply(x, identical, TRUE, "")]

deme_document <- function(deme, demes) {
  ancestors <- deme$ancestors
  implied <- if (length(ancestors) == 1L) deme_end(demes[[ancestors[[1L]]]]) else Inf
  epochs <- lapply(deme$epochs, function(epoch) {
    shape <- if (identical(epoch$start_size, epoch$end_size)) "constant" else "exponential"
    inferred <- list(
      end_size = epoch$start_size, size_function = shape, selfing_rate = 0, cloning_rate = 0
    )
    epoch[!mapply(identical, epoch, inferred[names(epoch)])]
  })
  without_blanks(list(
    name = deme$name, description = deme$description, ancestors = ancestors,
    proportions = if (length(ancestors) > 1L) deme$proportions,
    start_time = if (!identical(deme$start_time, implied)) deme$start_time, epochs = epochs
  ))
}

migration_documents <- function(migrations, demes) {
  source <- field_of(migrations, "source", "")
  dest <- field_of(migrations, "dest", "")
  start <- field_of(migrations, "start_time")
  end <- field_of(migrations, "end_time")
  values <- sprintf("%a %a %a", start, end, field_of(migrations, "rate"))
  back <- match(paste(dest, source, values), paste(source, dest, values))
  starts <- vapply(demes, `[[`, 0, "start_time")
  ends <- vapply(demes, deme_end, 0)
  own_start <- start != pmin(starts[source], starts[dest])
  own_end <- end != pmax(ends[source], ends[dest])
  lapply(which(is.na(back) | back > seq_along(back)), function(i) {
    migration <- migrations[[i]]
    between <- migration[c("source", "dest")]
    if (!is.na(back[i])) between <- list(demes = unname(between))
    c(between, migration[c("start_time", "end_time", "rate")[c(own_start[i], own_end[i], TRUE)]])
  })
}
