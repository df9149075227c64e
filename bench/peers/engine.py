"""Prints the CPU seconds that moments takes for one of the untuned cases in cases/engine.R."""
import statistics
import sys
import time
import warnings

import moments
import numpy as np

warnings.simplefilter("ignore")


def radiation(sizes, gamma=0.0):
    fs = moments.Spectrum(moments.LinearSystem_1D.steady_state_1D(sum(sizes), gamma=gamma))
    for i in range(len(sizes) - 1):
        fs = fs.split(i, sizes[i], sum(sizes[i + 1 :]))
    return fs


def forces(count, migration, gamma):
    given = {"gamma": gamma} if gamma else {}
    return {**given, "m": migration * (1 - np.eye(count))} if migration else given


def epochs(sizes, history, migration=0, gamma=0.0):
    fs = radiation(sizes, gamma)
    for duration, size in history:
        nu = size if callable(size) else [size] * len(sizes)
        fs.integrate(nu, duration, **forces(len(sizes), migration, gamma))
    return fs


def growing_pair(sizes, migration=1.5, gamma=0.0):
    return epochs(sizes, [(0.3, lambda t: [1.5, 0.2 * 20 ** (t / 0.3)])], migration, gamma)


def waves(count):
    return [(0.01, 1.5 + np.sin(i + 1)) for i in range(count)]


CASES = {
    "four_copies": lambda: epochs([4], [(0.15, 3)]),
    "copies_10000": lambda: epochs([10000], [(0.15, 3)]),
    "epochs_100": lambda: epochs([40], waves(100)),
    "epochs_30_migration": lambda: epochs([16, 16], waves(30), 1),
    "pair_4_4": lambda: growing_pair([4, 4]),
    "pair_300_6": lambda: growing_pair([300, 6]),
    "pair_200_200": lambda: growing_pair([200, 200]),
    "pair_migration_40": lambda: growing_pair([24, 24], 40),
    "three_migration_15": lambda: epochs([12] * 3, [(0.5, 1)], 15),
    # moments' closure needs at least four copies of the unsampled population.
    "three_unsampled": lambda: epochs([20, 20, 4], [(0.4, 1)], 1).marginalize([2]),
    "four_all_migrating": lambda: epochs([8] * 4, [(0.2, 1)], 0.5),
    "selection_200": lambda: epochs([200], [(0.15, 3)], gamma=-15.0),
    "selection_pair": lambda: growing_pair([30, 30], gamma=-12.0),
    "function_model": lambda: growing_pair([16, 12]),
}

if __name__ == "__main__":
    times = []
    while sum(times) < 1:
        start = time.process_time()
        CASES[sys.argv[1]]()
        times.append(time.process_time() - start)
    print(statistics.median(times))
