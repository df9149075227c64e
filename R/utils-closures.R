# Jobs that carry all that their functions use, to be sent to a worker or hashed.

# Version 2 writes a vector the same way however R happens to store it.
contents_hash <- function(x) rlang::hash(serialize(self_contained(x), NULL, version = 2))

# A copy of `x` in which each function holds the variables that it uses, global ones too, and no
# others. It can then run in another process, and equal jobs have equal hashes. `open` holds the
# functions that are being copied, so that recursive ones end.
self_contained <- function(x, open = list()) {
  if (is.environment(x) && any(vapply(c(globalenv(), sys.frames()), identical, NA, x))) {
    # A caller's frame is passed along only to be named in errors.
    return(if (!identical(x, globalenv())) rlang::frame_call(x))
  }
  if (is.list(x) && !is.data.frame(x)) {
    nested <- which(vapply(unclass(x), is.recursive, NA))
    copy <- unclass(x)
    copy[nested] <- lapply(copy[nested], self_contained, open)
    return(`attributes<-`(copy, attributes(x)))
  }
  if (typeof(x) != "closure") {
    return(x)
  }
  # This also drops the byte code, which R may add to a function between one run and the next.
  at_home <- identical(environment(x), home_environment(x))
  if (at_home) utils::removeSource(x) else self_contained_function(x, open)
}

self_contained_function <- function(fun, open) {
  for (pair in open) {
    if (identical(pair$original, fun)) {
      return(pair$copy)
    }
  }
  variables <- new.env(parent = home_environment(fun))
  copy <- utils::removeSource(fun)
  environment(copy) <- variables
  open <- c(open, list(list(original = fun, copy = copy)))
  list2env(lapply(used_variables(fun), self_contained, open), variables)
  copy
}

# The nearest environment around `fun` that every process has.
home_environment <- function(fun) {
  top <- topenv(environment(fun))
  if (isNamespace(top)) asNamespace(getNamespaceName(top)) else baseenv()
}

# The variables that `fun` uses and would not find at home.
used_variables <- function(fun) {
  # codetools, which globals calls, warns of `...` from an enclosing function.
  names <- sub("^[.][.][0-9]+$", "...", suppressWarnings(globals::findGlobals(fun)))
  names <- sort(unique(names), method = "radix")
  look_up <- function(env) mget(names, env, inherits = TRUE, ifnotfound = list(rlang::zap()))
  values <- look_up(environment(fun))
  values[!as.logical(Map(identical, values, look_up(home_environment(fun))))]
}
