"""Fits a gamma distribution of fitness effects with dadi, and prints CPU seconds, shape, scale and log-likelihood.

Usage: dadi_dfe.py FILE MODEL PARAMS THETA MISID GRID GAMMAS STRONGEST STEP

MODEL is two_epoch or split_mig, with its comma-separated PARAMS. THETA is that of the selected sites. GRID is the
smallest of three grids, and the cache has GAMMAS values down to -STRONGEST. STEP is dadi's timescale_factor.
"""
import logging
import sys
import time
import warnings

import dadi
import dadi.DFE
import numpy as np
import scipy.optimize

warnings.simplefilter("ignore")
logging.disable(logging.WARNING)

MODELS = {
    "two_epoch": dadi.DFE.DemogSelModels.two_epoch_sel,
    "split_mig": dadi.DFE.DemogSelModels.split_mig_sel_single_gamma,
}

path, model, params, theta, misid, grid, gammas, strongest, step = sys.argv[1:]
dadi.Integration.timescale_factor = float(step)
data = dadi.Spectrum.from_file(path)
start = time.process_time()
cache = dadi.DFE.Cache1D(
    [float(value) for value in params.split(",")],
    data.sample_sizes,
    MODELS[model],
    pts=[round(int(grid) * factor) for factor in (1, 1.2, 1.4)],
    gamma_bounds=(1e-4, float(strongest)),
    gamma_pts=int(gammas),
    cpus=1,
)


def misfit(logs):
    expected = cache.integrate(np.exp(logs), None, dadi.DFE.PDFs.gamma, float(theta))
    return -dadi.Inference.ll(dadi.Numerics.apply_anc_state_misid(expected, float(misid)), data)


best = scipy.optimize.minimize(misfit, np.log([0.3, 100]), method="Nelder-Mead", options={"xatol": 1e-4})
print(time.process_time() - start, *np.exp(best.x), -best.fun)
