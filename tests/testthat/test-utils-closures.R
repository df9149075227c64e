test_that("a self-contained function keeps what it uses and no more", {
  make <- function(unused, base, rate, ...) {
    factorial <- function(n) if (n == 0) base else n * factorial(n - 1)
    function(n) factorial(n) + sum(...) + eval((~rate)[[2]])
  }
  copy <- self_contained(list(make(stop("Never needed."), 2, 100, 1, 3)))[[1]]
  expect_identical(unserialize(serialize(copy, NULL))(3), 116)
  expect_setequal(ls(environment(copy), all.names = TRUE), c("...", "factorial", "rate"))
})

test_that("a variable that is read before it is assigned, or a numbered dot, is kept", {
  make <- function(total, ...) {
    function(n) {
      total <- total + n
      total * ..2
    }
  }
  copy <- self_contained(make(5, 0, 10))
  expect_identical(unserialize(serialize(copy, NULL))(1), 60)
})
