template:
  bootstrap: 5

reference:
  - title: Make a spectrum
    contents:
      - count_alleles
      - autoplot.demefit_counts
      - preview_projection
      - as_sfs.demefit_counts
      - as_sfs
      - marginal_sfs
      - read_sfs
      - write_sfs

  - title: Work with spectra
    contents:
      - demefit_sfs
      - fold_sfs
      - misidentify_sfs
      - simulate_sfs
      - sfs_statistics
      - autoplot.demefit_sfs

  - title: Models
    contents:
      - demography
      - exponential
      - set_size
      - add_site_class
      - builtin_models
      - read_demes
      - write_demes
      - read_fastsimcoal
      - expected_sfs
      - autoplot.demefit_model

  - title: Fit a history
    contents:
      - fit_demography
      - fit_control
      - summary.demefit_fit
      - demefit_fit
      - tidy.demefit_fit
      - autoplot.demefit_fit
      - log_likelihood

  - title: Uncertainty and model choice
    contents:
      - confint.demefit_fit
      - vcov.demefit_fit
      - likelihood_ratio_test
      - test_migration
      - test_migration.demefit_fit
      - tidy.demefit_test
      - find_history
      - autoplot.demefit_search
      - compare_models
      - likelihood_surface
      - autoplot.demefit_surface

  - title: Fitness effects
    contents:
      - fit_dfe
      - dfe_shares
      - autoplot.demefit_dfe

  - title: Linkage disequilibrium
    contents:
      - measure_ld
      - demefit_ld
      - expected_ld

  - title: Sequence loci
    contents:
      - read_loci
      - simulate_loci
      - demefit_loci
      - phi_st
      - as_sfs.demefit_loci
      - fit_im
      - demefit_im
      - test_migration.demefit_im
      - likelihood_surface.demefit_im
      - autoplot.demefit_im

  - title: The package
    contents:
      - demefit-package
      - demefit-parallel
      - reexports

articles:
  - title: From calls to a history
    navbar: ~
    contents:
      - demefit
      - data
      - calls
      - search
      - models
      - uncertainty

  - title: Other data
    navbar: Other data
    contents:
      - "`many-populations`"
      - linkage
      - selection
      - loci

  - title: Background
    navbar: Background
    contents:
      - migrating
      - exercises
      - methods
      - engine
