# Text files. Unlike R's own connections, the readers refuse a gzip file that ends early.

# Checks the path and calls `reader(path, ...)`, a cpp_* function that may return a problem.
read_checked <- function(reader, file, call, ...) {
  check_file(file, call = call)
  result <- reader(native_path(file), ...)
  if (inherits(result, "demefit_problem")) abort_reading(file, result, call)
  result
}

native_path <- function(file) enc2native(path.expand(file))

abort_reading <- function(file, problem, call) {
  abort(c("Cannot read {.file {file}}.", x = "{unclass(problem)}"), "file", call)
}

# Text takes several times its own size once it is parsed.
text_limit <- function() memory_limit() / 8

# The lines of a plain or gzipped UTF-8 file, with any line endings.
read_lines <- function(file, call = caller_env()) {
  check_utf8(read_checked(cpp_read_lines, file, call, text_limit()), "Line", file, call)
}

# The sequences of a FASTA file, named by the first word of each header.
read_fasta <- function(file, call = caller_env()) {
  sequences <- read_checked(cpp_read_fasta, file, call, text_limit())
  check_utf8(names(sequences), "The name of sequence", file, call)
  check_utf8(sequences, "Sequence", file, call)
}

check_utf8 <- function(text, item, file, call) {
  valid <- validUTF8(text)
  if (!all(valid)) {
    problem <- paste(item, which.min(valid), "is not UTF-8 text. Save the file as UTF-8.")
    abort_reading(file, problem, call)
  }
  text
}

# Writes a whole UTF-8 file, gzipped if its name ends in .gz, and returns that name invisibly.
write_lines <- function(lines, file, call = caller_env()) {
  force(lines)
  write_whole(file, call = call, function(path) {
    connection <- if (endsWith(file, ".gz")) gzfile(path, "wb") else file(path, "wb")
    on.exit(close(connection))
    writeLines(enc2utf8(lines), connection, useBytes = TRUE)
  })
}
