"""Prints the CPU seconds that moments takes for a job of bench/cases/fits.R: `fits.py SHARED JOB FILE...`.

The first file is the data. Any second one holds its bootstrap replicates as doubles, first population varying fastest.
"""
import sys

import numpy as np

sys.dont_write_bytecode = True
sys.path.insert(0, sys.argv[1] + "/reference")
from time_moments import moments, seconds, split_growth  # noqa: E402

from moments import Godambe, Inference  # noqa: E402

two_epoch, split_mig = moments.Demographics1D.two_epoch, moments.Demographics2D.split_mig
YRI_CEU = [1.86985, 0.0733836, 1.75033, 0.939987, 0.357281, 0.111568]


def ten_epochs(p, ns):
    fs = moments.Demographics1D.snm(ns)
    for nu, T in zip(p[::2], p[1::2]):
        fs.integrate([nu], T)
    return fs


def fit(model, start, lower, upper, **options):
    return Inference.optimize_log_lbfgsb(start, data, model, lower_bound=lower, upper_bound=upper, **options)


def replicates():
    cells = np.fromfile(sys.argv[4]).reshape(-1, data.size)
    return [moments.Spectrum(row.reshape(data.shape, order="F")) for row in cells]


def godambe(model, p):
    boots = replicates()
    return lambda: Godambe.GIM_uncert(model, boots, p, data)


def test_migration():
    boots = replicates()

    def run():
        null = fit(split_mig, [2, 0.5, 0.3, 1], [1e-2] * 4, [100, 100, 5, 20], fixed_params=[None, None, None, 0])
        Godambe.LRT_adjust(split_mig, boots, null, data, [3])

    return run


def surface():
    for nu in np.linspace(0.5, 15, 50):
        for T in np.linspace(0.01, 0.8, 50):
            Inference.ll_multinom(two_epoch([nu, T], data.sample_sizes), data)


job, data = sys.argv[2], moments.Spectrum.from_file(sys.argv[3])
model = data + 1
JOBS = {
    "log_likelihood": lambda: lambda: Inference.ll_multinom(model, data),
    "optimal_theta": lambda: lambda: Inference.optimal_sfs_scaling(model, data),
    "misidentify": lambda: lambda: moments.Misc.flip_ancestral_misid(data, 0.05),
    "residuals": lambda: lambda: Inference.Anscombe_Poisson_residual(model, data),
    "two_epoch": lambda: lambda: fit(two_epoch, [1, 0.1], [1e-2, 1e-3], [100, 5]),
    "split_mig": lambda: lambda: fit(split_mig, [1, 1, 0.1, 1], [1e-2] * 4, [100, 100, 5, 20]),
    "ten_epochs": lambda: lambda: fit(ten_epochs, [1, 0.1] * 10, [1e-2, 1e-3] * 10, [100, 2] * 10),
    "godambe_yri_ceu": lambda: godambe(split_growth, YRI_CEU),
    "godambe": lambda: godambe(split_mig, [2, 0.5, 0.3, 1]),
    "test_migration": test_migration,
    "surface": lambda: surface,
}
print(seconds(JOBS[job]()))
