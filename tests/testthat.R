library(testthat)
library(demefit)

test_check("demefit")
