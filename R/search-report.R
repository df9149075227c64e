# What a search found, in tables and in words.

# A criterion this far behind is odds of 20 to 1.
good_delta <- 6

# The features that each kind of move can change. The data were never asked about others.
feature_patterns <- c(
  sizes = "^a (rise|fall|constant) ", migration = "^(gene flow|no gene flow|migration between)",
  pulses = "^a pulse ", tree = "^(an ancestor|a hybrid) ",
  linked_selection = "^a class .*smaller sizes", barriers = "^a class .*less migration"
)

absences <- c("no gene flow" = "gene flow", "a constant size" = "a change of size")

# The winner's `fit`, with what the `search` found.
report_search <- function(fit, search) {
  all <- unname(c(search$pool, search$screened))
  accounts <- lapply(all, \(candidate) describe_outline(candidate$outline))
  unscored <- rep(NA_real_, length(search$screened))
  criterion <- c(criteria(search, search$pool), unscored)
  fit$candidates <- data.frame(
    history = field_of(accounts, "history", ""), parameters = field_of(all, "count", 0L),
    log_likelihood = c(field_of(search$pool, "log_likelihood"), unscored), criterion = criterion,
    delta = criterion - criterion[1L], paired_delta = c(paired_deltas(search), unscored),
    code = vapply(all, \(candidate) outline_code(candidate$outline), "")
  )
  good <- lapply(accounts[which(fit$candidates$paired_delta < good_delta)], `[[`, "features")
  feature <- as.character(unique(unlist(good)))
  feature <- feature[grepl(paste(feature_patterns[search$kinds], collapse = "|"), feature)]
  share <- tabulate(match(unlist(good), feature), length(feature)) / length(good)
  fit$features <- data.frame(feature = feature, share = share, winner = feature %in% good[[1L]])
  fit$selection <- list(
    inflation = search$inflation, price = search$charge, finished = search$finished,
    linked = is_linked(open_fit(fit)$objective), projection = search$projection,
    moved_on_whole = length(search$moves) > 0L
  )
  if (length(outline_populations(all[[1L]]$outline)) == 1L) fit <- with_size_draws(fit, search)
  class(fit) <- c("demefit_search", class(fit))
  fit
}

#' @export
fit_label.demefit_search <- function(fit) "the best history found"

#' @export
print.demefit_search <- function(x, ...) {
  NextMethod()
  cat("\nThe model:\n", x$candidates$code[1L], "\n\n", sep = "")
  cat_notes(search_notes(x))
  invisible(x)
}

search_notes <- function(fit) {
  others <- sum(fit$candidates$paired_delta[-1L] < good_delta, na.rm = TRUE)
  rivals <- c("no other is", "1 other is", paste(others, "others are"))[min(others, 2L) + 1L]
  shared <- fit$features$share == 1
  # With no evidence either way the smaller model wins, so an absence is never a finding.
  absent <- fit$features$feature %in% names(absences)
  unseen <- absences[fit$features$feature[shared & absent]]
  listed <- \(rows) paste0(paste(fit$features$feature[rows], collapse = "; "), ".")
  about <- fit$selection
  c(
    i = if (nrow(fit$candidates) > 1L) {
      paste0(
        "Of ", nrow(fit$candidates), " histories that were fitted, ", rivals,
        " about as good. See `candidates`."
      )
    },
    v = if (any(shared & !absent) && about$finished) {
      paste("Every good candidate has:", listed(shared & !absent))
    },
    i = if (length(unseen)) {
      paste0("No good candidate has ", and_list(unseen), ", but it may be too weak to see.")
    },
    "!" = if (!all(shared)) paste("The data leave open:", listed(!shared)),
    "!" = if (!about$finished) {
      "The search reached `time_limit`, so a better history may exist, and no feature is settled."
    },
    "!" = if (!about$linked) {
      "With no blocks the search took sites to be unlinked. In linked ones it finds too much."
    },
    i = if (!is.null(about$projection)) {
      paste0(
        "The search ran on ", about$projection, ", and its best models went on to these data",
        if (about$moved_on_whole) ", where it continued." else ", which cost too much to search."
      )
    },
    i = "Intervals and tests of this fit take its model as given, and so are too narrow."
  )
}

# The `history` of an outline at its values in one line, and its `features`, which are coarse enough
# for different models to share.
describe_outline <- function(outline) {
  parts <- lapply(seq_along(outline$stages), function(i) {
    c(event_accounts(outline, i), size_accounts(outline, i), flow_accounts(outline, i))
  })
  parts <- c(parts, list(lapply(outline$classes, class_account)))
  words <- vapply(parts, \(part) toString(unlist(lapply(part, `[[`, "words"))), "")
  features <- unlist(lapply(join_lists(parts), `[[`, "features"))
  features <- unique(c(clade_features(outline), features))
  apart <- length(outline_populations(outline)) > 1L && !any(grepl("^gene flow", features))
  list(
    history = if (any(nzchar(words))) paste(words[nzchar(words)], collapse = "; ") else "constant",
    features = c(features, if (apart) "no gene flow", if (!any(nzchar(words))) "a constant size")
  )
}

clade_features <- function(outline) {
  groups <- clades(outline$stages)
  inner <- groups[lengths(groups) < max(lengths(groups), 0L)]
  sprintf("an ancestor of only %s", vapply(inner, and_list, ""))
}

account <- function(words, features = NULL) list(words = words, features = features)

gene_flow <- function(from, to) sprintf("gene flow from %s to %s", from, to)

event_accounts <- function(outline, i) {
  lapply(outline$stages[[i]]$events, function(event) {
    name <- event$population
    switch(event$kind,
      split = account(paste("split into", and_list(event$into))),
      pulse = pulse_account(event$sources, name, born_in(outline$stages[[i]])),
      branch = account(paste(name, "is founded"), gene_flow(event$sources, name)),
      sample = account(paste(name, "is sampled")),
      end = account(paste(name, "ends"))
    )
  })
}

pulse_account <- function(from, to, born) {
  if (to %in% born && !from %in% born) {
    words <- paste(to, "is a hybrid with", from)
    return(account(words, c(gene_flow(from, to), paste("a hybrid origin of", to))))
  }
  words <- paste("pulse", flow_name(from, to))
  account(words, c(gene_flow(from, to), paste("a pulse from", from, "into", to)))
}

size_accounts <- function(outline, i) {
  sizes <- outline$stages[[i]]$sizes
  Map(function(name, size) {
    before <- size_before(outline, i, name)
    path <- list(before, size$from %||% before, size$to)
    change <- diff(vapply(path, outline_value, 0, outline = outline))
    words <- ifelse(change > 0, c("rises", "grows"), c("falls", "declines"))[change != 0]
    account(
      if (length(words)) paste(name, paste(words, collapse = " then ")),
      sprintf("a %s in the size of %s", ifelse(change > 0, "rise", "fall")[change != 0], name)
    )
  }, names(sizes), sizes)
}

flow_accounts <- function(outline, i) {
  stage <- outline$stages[[i]]
  before <- if (i > 1L) outline$stages[[i - 1L]]
  if (is.null(stage$duration)) {
    return(list())
  }
  lapply(changed_flows(before$flows, stage$flows, stage$living), function(flow) {
    back <- stage$flows[[flow_name(flow$to, flow$from)]]
    name <- flow_name(flow$from, flow$to)
    pair <- stage$living[stage$living %in% c(flow$from, flow$to)]
    between <- paste("migration between", and_list(sort(pair, method = "radix")))
    if (identical(flow$rate, 0)) {
      return(account(paste(name, "stops"), paste(between, "that stops")))
    }
    late <- all(pair %in% before$living) && is.null(before$flows[[name]])
    both <- identical(back$rate, flow$rate)
    account(
      if (!both) name else if (flow$from == pair[1L]) paste(flow$from, "<->", flow$to),
      if (outline_value(outline, flow$rate) > 0) {
        c(gene_flow(flow$from, flow$to), if (late) paste(between, "that starts late"))
      }
    )
  })
}

class_account <- function(class) {
  changed <- c("smaller sizes", "less migration")[bitwAnd(class_kind(class), 1:2) > 0L]
  words <- paste("a class of sites with", and_list(changed))
  account(words, words)
}
