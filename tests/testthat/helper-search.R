# A model's outline, at values that differ from each other.
outline_of <- function(model) {
  model <- as_model(model)
  table <- model$parameters
  values <- stats::setNames(table$start * (1 - 0.02 * seq_along(table$name)), table$name)
  settle_outline(model_outline(model, values))
}

# The spectrum of three gene copies from each of `populations`, in `model` at an outline's values.
outline_spectrum <- function(outline, model = outline_model(outline),
                             populations = sort(model$populations)) {
  sizes <- stats::setNames(rep(3, length(populations)), populations)
  as.array(expected_sfs(model, sizes, outline$values[model$parameters$name], tolerance = 1e-6))
}

# Isolated populations whose ancestor had grown.
grown_ancestor <- function(theta = 5000) {
  model <- demography("ancestral") |>
    add_epoch(0.3, 4) |>
    add_split("ancestral", c("A", "B")) |>
    add_epoch(0.2, list(A = 2, B = 0.5))
  expected_sfs(model, c(A = 6, B = 6), theta = theta)
}

seeded_search <- function(..., width = 1) {
  withr::with_seed(1, find_history(..., misid = FALSE, width = width))
}
