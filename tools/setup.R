# Set-up shared by the scripts in tools/ and bench/. It needs only R and a compiler.

# Puts a writable library first, for this process and those that it starts: R's default one, or
# else the user's personal one, or else one inside the checkout.
use_writable_library <- function(root) {
  personal <- strsplit(Sys.getenv("R_LIBS_USER"), .Platform$path.sep, fixed = TRUE)[[1]]
  for (path in c(.libPaths()[1], setdiff(personal, "NULL"), file.path(root, ".library"))) {
    dir.create(path, showWarnings = FALSE, recursive = TRUE)
    if (file.access(path, 2) == 0) {
      .libPaths(c(path, .libPaths()))
      return(Sys.setenv(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep)))
    }
  }
  stop("No library can be written to. Set R_LIBS to a folder that can.", call. = FALSE)
}

# The user's repositories, with the first of R's own list where no CRAN mirror is chosen.
repositories <- function() {
  repos <- c(getOption("repos"), if (length(getOption("repos")) == 0) c(CRAN = "@CRAN@"))
  replace(repos, repos == "@CRAN@", utils::getCRANmirrors(local.only = TRUE)$URL[1])
}

# The least version of each package in fields of a DESCRIPTION, named by package.
requirements <- function(fields) {
  entries <- trimws(unlist(strsplit(as.character(fields[!is.na(fields)]), ",")))
  least <- ifelse(grepl(">", entries), gsub(".*>=?|[[:space:])]", "", entries), "0.0")
  names(least) <- sub("[[:space:](].*", "", entries)
  least[!names(least) %in% c("R", "")]
}

# The names of the requirements that no installed package meets.
unmet <- function(least) {
  met <- vapply(seq_along(least), function(i) {
    found <- nzchar(system.file(package = names(least)[i]))
    found && utils::packageVersion(names(least)[i]) >= least[[i]]
  }, logical(1))
  unique(names(least)[!met])
}

build_jobs <- function() max(1, min(8, parallel::detectCores()), na.rm = TRUE)

# The current releases of these packages are built with CMake, and the ones named here without it.
releases_without_cmake <- c(RcppParallel = "5.1.10", fs = "1.6.6")

install_older_releases <- function(wanted, install) {
  index <- utils::available.packages(repos = repositories())
  wanted <- c(wanted, unlist(tools::package_dependencies(wanted, index, recursive = TRUE)))
  for (name in intersect(intersect(unmet(releases_without_cmake), wanted), rownames(index))) {
    file <- paste0(name, "_", releases_without_cmake[[name]], ".tar.gz")
    address <- paste(index[name, "Repository"], "Archive", name, file, sep = "/")
    try(install(address, repos = NULL))
  }
}

install_missing <- function(least) {
  absent <- unmet(least)
  if (length(absent) == 0) {
    return(invisible())
  }
  message("Installing ", toString(absent), " into ", .libPaths()[1], ". This is done once.")
  logs <- tempfile("demefit-logs-", dirname(tempdir()))
  install <- function(packages, repos) {
    utils::install.packages(
      packages,
      lib = .libPaths()[1], repos = repos, Ncpus = getOption("Ncpus", build_jobs()),
      quiet = TRUE, keep_outputs = logs
    )
  }
  # BH is large, and fs (for testthat) would otherwise need a system library.
  options(timeout = max(600, getOption("timeout")))
  Sys.setenv(USE_BUNDLED_LIBUV = "1")
  lacks_cmake <- .Platform$pkgType == "source" && !nzchar(Sys.which("cmake"))
  if (lacks_cmake) install_older_releases(absent, install)
  if (length(unmet(least)) > 0) install(unmet(least), repositories())
  if (length(unmet(least)) > 0) {
    stop(
      "Could not install ", toString(unmet(least)), ". The logs are in ", logs, ".",
      if (lacks_cmake) " Installing CMake may help.",
      call. = FALSE
    )
  }
}

# Object files stay in src/, so that only what has changed is compiled again.
install_checkout <- function(root) {
  message("Building demefit into ", .libPaths()[1], ". The first time takes a few minutes.")
  if (!nzchar(Sys.getenv("MAKEFLAGS"))) Sys.setenv(MAKEFLAGS = paste0("-j", build_jobs()))
  log <- tempfile()
  arguments <- c("CMD", "INSTALL", "-l", shQuote(.libPaths()[1]), shQuote(root))
  if (system2(file.path(R.home("bin"), "R"), arguments, stdout = log, stderr = log) != 0) {
    writeLines(readLines(log), stderr())
    stop("Could not build demefit.", call. = FALSE)
  }
}

# Installs what the checkout at `root` needs, and those of its Suggests that `also` names.
install_dependencies <- function(root, also = character()) {
  description <- read.dcf(file.path(root, "DESCRIPTION"))[1, ]
  suggested <- requirements(description["Suggests"])
  install_missing(c(requirements(description[c("Imports", "LinkingTo")]), suggested[also]))
}

set_up <- function(root, also = character()) {
  use_writable_library(root)
  install_dependencies(root, also)
  install_checkout(root)
}

# Tests and benchmarks change the working folder, so a relative path would be lost.
anchor_shared_folder <- function() {
  shared <- Sys.getenv("DEMEFIT_SHARED")
  if (nzchar(shared)) Sys.setenv(DEMEFIT_SHARED = normalizePath(shared, mustWork = TRUE))
}
