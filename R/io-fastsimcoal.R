#' Read a fastsimcoal2 model
#'
#' Reads a `.par` file, or a `.tpl` template with its `.est` file. The populations are `deme0`,
#' `deme1` and so on, as [read_sfs()] names them from `.obs` files. Parameters keep the files' names
#' and units: gene copies, generations, and fractions per generation.
#'
#' Events take effect in the order of their times, which a fit may change; those at one time, in the
#' order of the file. Sample ages, growth, `keep`, `nomig`, `absoluteResize`, `instbot` and killed
#' demes act as in the manual of fastsimcoal 2.8. Parameters that are marked as integers are not
#' rounded. For [expected_sfs()], \eqn{N_{ref}} is half the ancestral number of gene copies, and
#' `sample_times` are in generations. Plots, physical units and [write_demes()] count diploid
#' individuals.
#'
#' @section Fitting:
#' The minimum of a range is a bound. The maximum is one with `bounded` or `paramInRange`; otherwise
#' it guides the starts, and the bound is 100 times as high. Equal ends fix a parameter. Rules, and
#' ranges that name another parameter, keep the two in order.
#'
#' The number of variable sites gives the scale of sizes and times, through the mutation rate of the
#' `FREQ` line or that given to [fit_demography()]. That needs the data's sequence length, or else
#' monomorphic cells that hold at least 90% of all sites. Other data are taken as SNPs alone, as
#' with fastsimcoal2's `-0`, and the scale comes from a size or a time that is fixed. If there is
#' none, the `reference` parameter or the ancestral size is held at its start. A message says which
#' of these applies.
#'
#' Data are matched to the demes by name, or to the sampled ones in order if they have no names. So
#' call the populations of a VCF `deme0`, `deme1` and so on. The data's sample sizes are used, not
#' the template's. But data for a deme with no sample are refused, and so are data that have the
#' template's sample sizes in another order.
#'
#' The inbreeding of a sample goes to [fit_demography()]. [expected_sfs()] refuses it.
#'
#' @section What is refused:
#' Several demes in one `sfspool`, or pools that renumber them; a parameter as an event's source or
#' sink, or as inbreeding; and rules on complex parameters. Values at which lineages never meet, or
#' an ancestor grows without end into the past, have no spectrum.
#'
#' A file may have 200 demes, 200 matrices, 2,000 events, and 1,000 lines in each section of an
#' `.est` file. A formula may have 200 terms and signs, nested 20 deep. It is never run as R code.
#'
#' @param file A string: the path of a `.par` or `.tpl` file.
#' @param parameters A string: the path of the template's `.est` file. `NULL` for a `.par` file.
#' @param monomorphic `FALSE` takes any data as SNPs alone, as fastsimcoal2's `-0` does.
#' @return A model: a list of class `demefit_model`.
#' @seealso `vignette("migrating")` goes from a folder of fastsimcoal2's files to a history.
#' @examples
#' folder <- system.file("extdata", "fastsimcoal", package = "demefit")
#' model <- read_fastsimcoal(file.path(folder, "simulated.tpl"), file.path(folder, "simulated.est"))
#' model
#' autoplot(model)
#' @export
read_fastsimcoal <- function(file, parameters = NULL, monomorphic = TRUE) {
  call <- environment()
  check_file(file)
  if (!is.null(parameters)) check_file(parameters)
  check_flag(monomorphic)
  est <- if (!is.null(parameters)) {
    in_file(parse_est(meaningful_lines(parameters, call)), parameters, call)
  }
  template <- in_file(parse_template(meaningful_lines(file, call), est$known), file, call)
  model <- in_file(template_model(c(template, monomorphic = monomorphic), est), file, call)
  model$name <- sub("[.](tpl|par)$", "", basename(file))
  model
}

# The `text` of the lines that hold more than a comment, and the number of each `line`.
meaningful_lines <- function(file, call) {
  # Comments may be in any encoding.
  text <- sub("//.*", "", read_checked(cpp_read_lines, file, call, text_limit()), useBytes = TRUE)
  text <- `Encoding<-`(check_utf8(text, "Line", file, call), "UTF-8")
  text <- trimws(gsub("[\\h\\v]+", " ", text, perl = TRUE))
  if (!any(nzchar(text))) abort_line(NULL, "It is empty, but for any comments.")
  list(text = text[nzchar(text)], line = which(nzchar(text)))
}

split_fields <- function(text) strsplit(text, " ", fixed = TRUE)[[1L]]

abort_line <- function(line, message, envir = parent.frame()) {
  problem <- cli::format_inline(gsub("\\s+", " ", message), .envir = envir)
  if (!is.null(line)) problem <- paste0("Line ", line, ": ", problem)
  rlang::abort(problem, "demefit_line_problem", problem = problem)
}

in_file <- function(code, file, call) {
  tryCatch(code, demefit_line_problem = \(condition) abort_reading(file, condition$problem, call))
}
