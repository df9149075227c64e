# The lines of a fastsimcoal2 template. Each matrix is a vector of its rows.
template_lines <- function(sizes, samples, events = NULL, matrices = list(),
                           growth = rep("0", length(sizes))) {
  c(
    "//Number of demes", paste(length(sizes), "samples to simulate :"), "//Sizes", sizes,
    "//Samples", samples, "//Growth", growth, "//Matrices", length(matrices),
    unlist(lapply(matrices, \(rows) c("//Matrix", rows))),
    "//Events", paste(length(events), "historical event"), events,
    "//Loci", "1 0", "//Blocks", "1", "//Data", "FREQ 1 0 2.5e-8 OUTEXP"
  )
}

read_template <- function(lines, est = NULL, ...) {
  files <- file.path(tempdir(), c("model.tpl", "model.est"))
  on.exit(unlink(files))
  writeLines(lines, files[1L])
  if (!is.null(est)) writeLines(est, files[2L])
  demefit::read_fastsimcoal(files[1L], if (!is.null(est)) files[2L], ...)
}

# Templates that between them use every rule. `ancestral` is the size that sets their units.
# bench/peers/fastsimcoal_peer.py states the same histories for msprime.
rule_templates <- function() {
  case <- function(sizes, ..., est = NULL, params = NULL, ancestral = 1000) {
    model <- read_template(template_lines(sizes, ...), est)
    list(model = model, params = params, ancestral = ancestral)
  }
  none <- c("0 0", "0 0")
  free_order <- function(params) {
    case(
      c("N0", "N1"), c("2", "3"), c("TSPLIT 1 0 1 RES 0 1", "TSIZE 0 0 0 500 0 MAT absoluteResize"),
      list(c("0 2e-3", "0 0"), none, c("0 0", "1e-3 0")),
      est = c(
        "[PARAMETERS]", "1 N0 unif 100 1e4 output", "1 N1 unif 100 1e4 output",
        "1 TSPLIT unif 10 1e3 output", "1 TSIZE unif 10 1e3 output", "0 RES logunif 0.1 10 output",
        "[COMPLEX PARAMETERS]", "1 MAT = TSIZE>TSPLIT ? 1 : 2 hide"
      ),
      params = c(N0 = 2000, N1 = 800, RES = 2, params),
      ancestral = if (diff(params) > 0) 500 else 1000
    )
  }
  list(
    resizes = case(c("2000", "500"), c("3", "2"), c(
      "400 1 0 1 0.25 0 0", "100 0 0 0 2 0 0", "200 1 1 0 3000 0 0 absoluteResize"
    )),
    matrices = case(
      c("1000", "2000"), c("2", "3"),
      c("100 0 0 0 1 0 1", "200 1 1 0 0.25 0 keep", "500 1 0 1 1 0 2"),
      list(c("0.5 3e-3", "5e-4 0"), c("0 0", "2e-3 0"), none)
    ),
    growth = case(
      c("4000", "300"), c("3", "2"),
      c("100 0 0 0 2 keep 0", "200 1 1 0 1 -0.002 0", "300 1 0 1 1 keep 0", "400 0 0 0 1 0 0"),
      growth = c("-0.005", "0.004"), ancestral = 8000 * exp(-2)
    ),
    ancient = case(c("1000", "500", "2000", "700"), c("2", "2 150", "0", "2 0 0"), c(
      "100 3 1 0.3 1 0 0 recordAdmOrigin", "100 3 2 0.5 1 0 0", "100 3 0 1 1 0 0",
      "300 1 0 1 1 0 0", "900 2 0 1 1 0 0"
    )),
    killed = case(
      c("1000", "600", "1500"), c("2", "2", "2"),
      c("150 2 1 1 1 0 0", "150 2 2 0 0 0 0 // killed", "300 0 0 0 1 0 0 nomig", "600 1 0 1 1 0 0"),
      list(c("0 1e-3 3e-3", "2e-3 0 1e-3", "0 0 0"))
    ),
    bottlenecks = case(c("2000", "1000"), c("3", "3"), c(
      "200 1 1 0 0.7 0 0 instbot", "200 1 0 1 1 0 0", "500 0 0 0 0.4 0 0 instbot",
      "500 0 0 0 0.5 0 0"
    )),
    resize_first = free_order(c(TSPLIT = 400, TSIZE = 150)),
    split_first = free_order(c(TSPLIT = 150, TSIZE = 400)),
    formulas = case(
      c("n$ sfspool 0", "N1$ sfspool 1"), c("3", "2 AGE$"),
      c("TDIV$ 1 0 1 NANC$ 0 1 absoluteResize", "7+TADM$ 0 1 F$ 1 0 keep"),
      list(c("0 M$", "M$ 0"), none), c("0", "-R$"),
      est = c(
        "[PARAMETERS]", "1 N$ logunif 100 1e5 output reference // of deme 0", "0 LN unif 2 4 hide",
        "1 TDIV$ unif 100 1e3 output bounded", "1 TADM$ unif 10 TDIV$ output paramInRange",
        "0 NM logunif 0.01 10 output", "0 F$ 0 0.5 output bounded", "[RULES]", "NM < 5",
        "[COMPLEX PARAMETERS]", "1 N1$ = pow10(LN) output", "0 2N = 2*N$ hide", "0 M$ = NM/2N hide",
        "0 L = log(4) hide", "0 R$ = L / TDIV$ hide", "1 AGE$ = TADM$ %min% 50 hide",
        "1 BIG = N1$ %max% N$ hide", "0 E = exp(0) hide", "0 D = abs(-500) hide",
        "0 X = log10(100) hide", "1 NANC$ = (BIG - D * X) * E output"
      ),
      params = c(`N$` = 2000, LN = 3, `TDIV$` = 400, `TADM$` = 193, NM = 4, `F$` = 0.2)
    ),
    islands = case(
      c("1000", "500"), c("2", "2"), "300 1 0 1 1 0 0", list(c("0 1e-3", "2e-3 0"))
    ),
    two_lives = case(
      c("1000", "300"), c("4", "0"),
      c(
        "50 0 1 0.5 1 0 0", "200 1 0 1 1 0 0", "300 0 1 0.4 1 0 0", "600 1 0 1 1 -0.001 0"
      )
    )
  )
}

template_sfs <- function(case, ...) {
  demes <- Filter(\(deme) deme$copies > 0, case$model$template$demes)
  demefit::expected_sfs(case$model, vapply(demes, `[[`, 0, "copies"), case$params, ...)
}
