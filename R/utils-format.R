# Numbers and lists as they are shown to users.

format_count <- function(x) format(x, big.mark = ",", scientific = 10L, digits = 6L, trim = TRUE)

# Each number in its own best form.
format_estimates <- function(x, digits = 4L) {
  vapply(unname(signif(x, digits)), function(number) {
    penalty <- if (isTRUE(abs(number) < 1e-3)) 0L else 6L
    format(number, digits = digits, big.mark = ",", scientific = penalty)
  }, "")
}

percent_labels <- function(level) {
  paste(format(50 + c(-50, 50) * level, trim = TRUE, scientific = FALSE, digits = 3L), "%")
}

and_list <- function(words) sub(", ([^,]*)$", " and \\1", paste(words, collapse = ", "))
