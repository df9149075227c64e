# What it costs to give each of many small jobs its own random stream and a record of progress.
bench_case("empty_100000", run = function(input) demefit:::map_tasks(seq_len(1e5), identity))
