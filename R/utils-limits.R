# The memory limit, in bytes, that every large allocation is checked against first.
memory_limit <- function() {
  limit <- getOption("demefit.memory_limit")
  if (is.null(limit)) 4 * 2^30 else check_number(limit, above = 0, arg = "demefit.memory_limit")
}

# `remedy` says what to reduce, such as "Use smaller sample sizes".
check_memory <- function(bytes, what, remedy, call = caller_env()) {
  if (bytes <= memory_limit()) {
    return(invisible(bytes))
  }
  abort(c(
    "{what} would need {signif(bytes / 2^30, 3)} GiB; the limit is
     {signif(memory_limit() / 2^30, 3)} GiB.",
    i = "{remedy}, or raise {.code options(demefit.memory_limit = )}, in bytes."
  ), "memory", call)
}
