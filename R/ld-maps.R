# Genetic maps, and the places of SNPs on them.
#
# A map is a list with an element for each contig, which has rising `position`s and their `morgans`.
# The element of a map that does not name its contig has the name "".

# A rate for each base, or a map.
as_recombination <- function(recombination, call) {
  if (is.data.frame(recombination)) {
    complain <- \(problem) abort(c("Cannot use the map.", x = "{problem}"), "argument", call)
    return(table_map(recombination, \(i) paste("Row", i), complain))
  }
  if (is.character(recombination) && length(recombination)) {
    return(read_maps(recombination, call))
  }
  if (!is.numeric(recombination) || length(recombination) != 1L) {
    expected <- "a rate for each base, the paths of maps, or a map as a data frame"
    abort_argument(recombination, expected, "recombination", call)
  }
  check_number(recombination, above = 0, call = call)
  if (recombination > 1e-3) {
    abort(c(
      "{.arg recombination} is in Morgans for each base, so {recombination} is far too high.",
      i = "A rate of 1 cM/Mb is {.code 1e-8}."
    ), "argument", call)
  }
  as.double(recombination)
}

read_maps <- function(files, call) {
  maps <- lapply(seq_along(files), function(i) {
    map <- read_map(files[[i]], call)
    # The name of a path says which contig it is of, or else the file's own name may.
    own <- rlang::names2(files)[i]
    if (!nzchar(own) && identical(names(map), "")) {
      contig <- "(?i)chr(om(osome)?)?_?([0-9]+[a-z]?|[ivxyzw]+)(?![a-z0-9])"
      own <- regmatches(basename(files[[i]]), regexpr(contig, basename(files[[i]]), perl = TRUE))
    }
    if (length(map) == 1L && any(nzchar(own))) names(map) <- own
    map
  })
  map <- join_lists(maps)
  if (length(map) > 1L && !all(nzchar(names(map)))) {
    abort(c(
      "Some of the maps do not say which contig they are of.",
      i = "Name each path by its contig, as in {.code c(chr1 = \"first.txt\")}."
    ), "map", call)
  }
  twice <- anyDuplicated(names(map))
  if (twice) abort("Two of the maps are of contig {.val {names(map)[twice]}}.", "map", call)
  map
}

read_map <- function(file, call) {
  complain <- \(problem) abort_reading(file, problem, call)
  lines <- trimws(read_lines(file, call), "right")
  used <- which(grepl("[^[:space:],;\"]", lines, perl = TRUE))
  # The table starts at the first line with two numbers, and its header is the line before.
  start <- utils::head(used, 1000L)
  words <- strsplit(lines[start], "[[:space:],;\"]+")
  numbers <- vapply(words, \(own) sum(!is.na(as_number(own))), 0L)
  first <- which(numbers >= 2L & !startsWith(lines[start], "#"))[1L]
  if (is.na(first)) complain("It has no line with a position and a genetic distance.")
  separator <- c(Filter(\(mark) grepl(mark, lines[used[first]]), c(";", "\t", ",")), "")[1L]
  fields <- function(text, what = "") {
    suppressWarnings(scan(
      text = text, what = what, sep = separator, quote = "\"", quiet = TRUE, fill = TRUE,
      flush = is.list(what), strip.white = TRUE, na.strings = character()
    ))
  }
  if (separator == "\t" && !grepl(" ", lines[used[first]])) {
    lines <- gsub("\t+", "\t", lines, perl = TRUE)
  }
  above <- lines[used[first - 1L]]
  header <- fields(gsub(" +([(])", "\\1", sub("^#+ *", "", above)))
  used <- used[seq_along(used) >= first & !startsWith(lines[used], "#")]
  # Maps of several contigs are often joined with their headers.
  used <- used[!lines[used] %in% above]
  columns <- fields(lines[used], rep(list(""), length(fields(lines[used[1L]]))))
  if (length(columns[[1L]]) != length(used)) complain("A quotation mark is not closed.")
  # Tables saved from R have row names, which the header does not name.
  if (length(header) == length(columns) - 1L && any(grepl("(?i)pos|bp", header))) {
    header <- c("", header)
  }
  if (!length(above) && grepl("[.]snp([.]gz)?$", file)) {
    header <- c("id", "chr", "Morgans", "pos", character(length(columns)))[seq_along(columns)]
  }
  if (length(header) == length(columns)) names(columns) <- header
  table_map(columns, \(i) paste("Line", used[i]), complain)
}

as_number <- function(text) {
  if (is.numeric(text)) as.double(text) else suppressWarnings(as.double(as.character(text)))
}

is_position <- function(x) x == floor(x) & x >= 0 & x <= 2^53

# Which of the `columns` is the `contig`, the `position`, and the `distance` or else the `rate` and
# any `end` of the interval that it holds over.
map_columns <- function(columns, complain) {
  names <- tolower(trimws(rlang::names2(columns)))
  find <- \(pattern, unless = FALSE) which(grepl(pattern, names, perl = TRUE) & !unless)
  rate <- grepl("rate|cm.{0,5}([km]b|bp)", names)
  distance <- find("(^|[^a-z])cm($|[^a-z])|morgan|^map|^gpos|genetic", rate)
  position <- setdiff(find("^(p?pos|phys|bp|base)|[^a-z](pos|bp)"), c(distance, which(rate)))
  # deCODE's maps give the distance at the end of each interval, and a rate holds from its start.
  if (!length(position)) position <- find(if (length(distance)) "^end$" else "start$|^begin|^left")
  taken <- seq_along(names) %in% c(position, distance)
  contig <- find("^(#?chr|contig|scaffold|lg$|linkage)", taken)
  if (length(position) != 1L) {
    return(unnamed_map_columns(columns, complain))
  }
  if (grepl("[km]b", names[position])) complain("Its positions must be in bases.")
  # In moments' maps, every column after the position is a map, under any name.
  if (length(distance) + sum(rate) == 0L) {
    distance <- setdiff(which(nzchar(names) & seq_along(names) > position), contig)
  }
  if ((if (length(distance)) length(distance) else sum(rate)) != 1L) {
    complain(paste(
      "It is not clear which column is the map:", toString(names(columns)[nzchar(names)]),
      "- keep one, and name it Map(cM)."
    ))
  }
  in_morgans <- intersect(distance, find("(?<!centi)morgan|^(?!.*cm).*[(._]m[).]?$"))
  list(
    contig = utils::head(contig, 1L), position = position, distance = distance, rate = which(rate),
    end = utils::head(find("end$|^stop|^right"), 1L), unit = if (length(in_morgans)) 1 else 0.01
  )
}

# PLINK's .map and .bim have the position fourth, and HapMap's format has it second. A bedGraph has
# intervals, whose rates go down as well as up.
unnamed_map_columns <- function(columns, complain) {
  whole <- \(i) isTRUE(mean(is_position(as_number(columns[[i]])), na.rm = TRUE) > 0.9)
  reach <- \(i) if (whole(i)) max(as_number(columns[[i]]), na.rm = TRUE) else 0
  if (length(columns) %in% c(4L, 6L) && reach(4L) > reach(2L)) {
    return(list(contig = 1L, position = 4L, distance = 3L, unit = 0.01))
  }
  if (length(columns) == 4L && whole(2L)) {
    own <- lapply(columns[2:4], as_number)
    contig <- match(columns[[1L]], columns[[1L]])
    falls <- diff(contig) == 0L & diff(own[[1L]]) > 0 & diff(own[[3L]]) < 0
    if (isTRUE(all(whole(3L), own[[2L]] > own[[1L]], any(falls)))) {
      return(list(contig = 1L, position = 2L, end = 3L, rate = 4L))
    }
    if (!whole(4L)) {
      return(list(contig = 1L, position = 2L, distance = 4L, unit = 0.01))
    }
  }
  complain("Its columns are not clear. Give it a header with Chromosome, Position(bp) and Map(cM).")
}

# `place(i)` says where row i is, and `complain(problem)` stops.
table_map <- function(columns, place, complain) {
  roles <- map_columns(columns, complain)
  numbers <- \(i, what, whole = FALSE) column_numbers(columns[[i]], what, whole, place, complain)
  position <- numbers(roles$position, "a position in bases", whole = TRUE)
  by_rate <- !length(roles$distance)
  values <- if (by_rate) numbers(roles$rate, "a rate") else numbers(roles$distance, "a distance")
  contig <- if (length(roles$contig)) trimws(columns[[roles$contig]]) else character(length(values))
  if (!length(values)) complain("It has no rows.")
  unit <- if (by_rate) rate_unit(rlang::names2(columns)[roles$rate], values) else roles$unit
  values <- values * unit
  ends <- if (by_rate && length(roles$end)) numbers(roles$end, "an end in bases", whole = TRUE)
  rows <- order(position, values, method = "radix")
  map <- lapply(split(rows, factor(contig[rows], unique(contig))), function(own) {
    # A rate holds up to the next position, and the last one to any end of its interval.
    places <- c(position[own], if (length(ends)) max(ends[own], position[own]))
    steps <- diff(places)
    morgans <- if (by_rate) cumsum(c(0, values[own[seq_along(steps)]] * steps)) else values[own]
    back <- which(diff(morgans) < 0)[1L]
    if (!is.na(back)) {
      complain(paste(place(own[back + !by_rate]), "takes the genetic distance backwards."))
    }
    distinct <- c(TRUE, steps > 0)
    list(position = places[distinct], morgans = morgans[distinct])
  })
  if (!any(vapply(map, \(own) diff(range(own$morgans)) > 0, NA))) {
    complain("Its genetic distances are all the same, so it is no genetic map.")
  }
  map
}

# The numbers in a column's `text`, each of which is `what`.
column_numbers <- function(text, what, whole, place, complain) {
  values <- as_number(text)
  if (!whole && anyNA(values)) values <- as_number(chartr(",", ".", text))
  # 12.000 may be twelve thousand.
  if (whole && is.character(text)) values[grepl("[.][0-9]{3}$", text, perl = TRUE)] <- NA
  bad <- which(!is.finite(values) | (whole & !is_position(values)))[1L]
  if (!is.na(bad)) complain(paste0(place(bad), " has \"", text[bad], "\" for ", what, "."))
  values
}

# The Morgans for each base in one unit of the column with this `name`. No map stays under 1e-4
# cM/Mb, nor reaches 1e-4 Morgans a base.
rate_unit <- function(name, rates) {
  per <- \(length) grepl(paste0("(?i)cm.{0,5}", length), name, perl = TRUE)
  if (per("kb")) 1e-5 else if (per("(?<!m)bp")) 0.01 else if (max(rates) < 1e-4) 1 else 1e-8
}

# A rate for each base, or the map of each contig of the allele `counts`, which may be NULL.
contig_maps <- function(recombination, counts, call) {
  if (is.numeric(recombination)) {
    return(recombination)
  }
  used <- tabulate(counts$contig, length(counts$contigs)) > 0L
  found <- map_of_contig(names(recombination), counts$contigs, used, call)
  maps <- unname(recombination[found])
  if (all(is.na(genetic_positions(maps, counts)))) {
    abort("No SNP lies between the map's positions. Is it of another assembly?", "map", call)
  }
  warn_of_units(maps[!is.na(found)])
  maps
}

# The place in Morgans of each of the `snps`, which are in order, or NA outside those `maps`.
genetic_positions <- function(maps, snps) {
  if (is.numeric(maps)) {
    return(snps$position * maps)
  }
  morgans <- rep(NA_real_, length(snps$contig))
  for (rows in split(seq_along(snps$contig), snps$contig)) {
    own <- maps[[snps$contig[rows[1L]]]]
    if (length(own$position) < 2L) next
    places <- stats::approx(own$position, own$morgans, snps$position[rows], ties = "ordered")$y
    # Rounding can step back at a marker.
    morgans[rows[!is.na(places)]] <- cummax(places[!is.na(places)])
  }
  morgans
}

# Each contig's place among the `mapped` ones, or NA. "chr1", "Chr01" and "1" are one contig.
map_of_contig <- function(mapped, contigs, used, call) {
  if (identical(mapped, "")) {
    if (sum(used) == 1L) {
      return(ifelse(used, 1L, NA))
    }
    abort(c(
      "The map does not say which contig it is of, and the calls have {sum(used)}.",
      i = "Give a map for each, named as in {.code c({contigs[used][1]} = \"map.txt\")}."
    ), "map", call)
  }
  bare <- \(names) sub("^(chr(om(osome)?)?_?)?(0+(?=[0-9]))?", "", tolower(names), perl = TRUE)
  found <- match(contigs, mapped)
  found[is.na(found)] <- match(bare(contigs), bare(mapped))[is.na(found)]
  if (all(is.na(found[used]))) {
    abort(c(
      "The map and the calls have no contig in common.",
      i = "The calls name contigs like {.val {contigs[1]}}, and the map like {.val {mapped[1]}}."
    ), "map", call)
  }
  found
}

# PLINK allows either unit, and nothing in the file says which.
warn_of_units <- function(map) {
  span <- \(field) sum(vapply(map, \(own) diff(range(own[[field]])), 0))
  rate <- 1e8 * span("morgans") / span("position")
  if (rate < 0.05) {
    warn(c(
      "The map has only {signif(rate, 2)} cM/Mb, if its distances are in centimorgans.",
      i = "If they are in Morgans, give their column the name {.code Morgans}."
    ), "map")
  }
  if (rate > 50) {
    warn(c(
      "The map has {signif(rate, 2)} cM/Mb, which is more than nearly any plant or animal.",
      i = "If its distances are in centimorgans, give their column the name {.code cM}."
    ), "map")
  }
}
