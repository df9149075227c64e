# Numbers and lists as they are shown to users.

format_count <- function(x) format(x, big.mark = ",", scientific = 10L, digits = 6L, trim = TRUE)
