# Numbers and lists as they are shown to users.

format_count <- function(x) format(x, big.mark = ",", scientific = 10L, digits = 6L, trim = TRUE)

# Four digits, each number in its own best form.
format_estimates <- function(x) {
  vapply(unname(signif(x, 4L)), function(number) {
    format(number, big.mark = ",", scientific = if (isTRUE(abs(number) < 1e-3)) 0L else 6L)
  }, "")
}

percent_labels <- function(level) {
  paste(format(50 + c(-50, 50) * level, trim = TRUE, scientific = FALSE, digits = 3L), "%")
}

and_list <- function(words) sub(", ([^,]*)$", " and \\1", paste(words, collapse = ", "))
