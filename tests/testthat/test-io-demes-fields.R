test_that("the nearest default wins", {
  graph <- demes_text(
    "defaults: {epoch: {start_size: 1}, migration: {rate: 0.1}, deme: {description: all}}",
    "demes:",
    "- {name: A}",
    "- {name: B, defaults: {epoch: {start_size: 2}}, epochs: [{end_time: 5}, {start_size: 3}]}",
    "migrations: [{source: A, dest: B}, {source: B, dest: A, rate: 0.2}]"
  )$graph
  expect_equal(field_of(c(graph$demes$A$epochs, graph$demes$B$epochs), "start_size"), c(1, 2, 3))
  expect_equal(field_of(graph$migrations, "rate"), c(0.1, 0.2))
  expect_equal(graph$demes$B$description, "all")
})

test_that("a bad field is named with its place", {
  expect_refusal(
    demes_text("demes: [{name: A, epochs: [{start_size: -1}]}]"),
    'epoch 1 of deme "A": start_size must be a finite number above 0, not -1'
  )
  expect_refusal(demes_text("demes: [{name: A, epoch: []}]"), '"epoch" is not a field')
  expect_refusal(demes_text("demes: [{name: a b}]"), "letters, digits and underscores")
  expect_refusal(demes_text("demes: [{name: A, ancestors: B}]"), "a list of deme names")
  expect_refusal(demes_text("demes: [A]"), "expected a mapping")
  expect_refusal(two_demes("migrations: [{demes: [A, B]}]"), "rate is missing")
  expect_refusal(two_demes("defaults: {pulse: {time: 0}}"), "time must be")
})

test_that("a name that R could not hold is refused, and R's own spellings are text", {
  deme <- \(name) sprintf("demes: [{name: %s, epochs: [{start_size: 1}]}]", name)
  expect_refusal(demes_text(deme(strrep("a", 2e4))), "a name of up to 500")
  model <- demes_text(deme("A"), "description: .", "doi: [.na.character]")
  expect_identical(c(model$graph$description, model$graph$doi[[1]]), c(".", ".na.character"))
})
