# Opening and saving users' files.

check_file <- function(file, arg = caller_arg(file), call = caller_env()) {
  check_string(file, arg = arg, call = call)
  if (!utils::file_test("-f", file)) abort("There is no file {.file {file}}.", "file", call)
  invisible(file)
}

# Calls `write(path)` on a temporary file beside `file` and renames it into place, so that a
# failure never leaves half a file.
write_whole <- function(file, write, call = caller_env()) {
  check_string(file, call = call)
  if (!dir.exists(dirname(file))) {
    abort("There is no folder {.file {dirname(file)}} to write into.", "file", call)
  }
  draft <- tempfile(".demefit-", dirname(file))
  on.exit(unlink(draft))
  # R reports a full disk and a failed rename as warnings.
  rlang::try_fetch(
    {
      write(draft)
      file.rename(draft, file)
    },
    warning = function(cause) abort("Could not write {.file {file}}.", "file", call, cause)
  )
  invisible(file)
}
