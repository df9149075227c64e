withr::local_envvar(RCPP_PARALLEL_NUM_THREADS = "2", .local_envir = teardown_env())
withr::local_options(cli.progress_show_after = Inf, .local_envir = teardown_env())
