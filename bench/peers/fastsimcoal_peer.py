"""The histories of rule_templates() in tests/testthat/helper-fastsimcoal.R, written for msprime.

Usage: fastsimcoal_peer.py NAME REPLICATES

Prints the mean length in generations of the branches above each cell of the spectrum, and its
standard error, with the first axis running fastest.
"""
import math
import sys

import msprime
import numpy as np


def demes(*sizes, growth=None):
    history = msprime.Demography()
    for i, size in enumerate(sizes):
        history.add_population(initial_size=size, growth_rate=growth[i] if growth else 0)
    return history


def resize(history, time, deme, size=None, growth=None):
    history.add_population_parameters_change(
        time, population=deme, initial_size=size, growth_rate=growth
    )


def move(history, time, source, sink, share=1):
    history.add_mass_migration(time, source=source, dest=sink, proportion=share)


def flow(history, time, source, sink, rate):
    history.add_migration_rate_change(time, source=source, dest=sink, rate=rate)


def isolate(history, time):
    history.add_migration_rate_change(time, rate=0)


# Each returns the history, and the copies and age of each deme's sample. msprime's growth rates
# run forward, so they have the other sign.
def resizes():
    h = demes(2000, 500)
    resize(h, 100, 0, 4000)
    resize(h, 200, 1, 3000)
    move(h, 400, 1, 0)
    resize(h, 400, 0, 1000)
    return h, [(3, 0), (2, 0)]


def matrices():
    h = demes(1000, 2000)
    h.migration_matrix[:] = [[0, 3e-3], [5e-4, 0]]
    flow(h, 100, 0, 1, 0)
    flow(h, 100, 1, 0, 2e-3)
    resize(h, 200, 1, 500)
    move(h, 500, 1, 0)
    isolate(h, 500)
    return h, [(2, 0), (3, 0)]


def growth():
    h = demes(4000, 300, growth=[0.005, -0.004])
    resize(h, 100, 0, 8000 * math.exp(-0.5), 0.005)
    resize(h, 200, 1, growth=0.002)
    move(h, 300, 1, 0)
    resize(h, 400, 0, growth=0)
    return h, [(3, 0), (2, 0)]


def ancient():
    h = demes(1000, 500, 2000, 700)
    move(h, 100, 3, 1, 0.3)
    move(h, 100, 3, 2, 0.5)
    move(h, 100, 3, 0)
    move(h, 300, 1, 0)
    move(h, 900, 2, 0)
    return h, [(2, 0), (2, 150), (0, 0), (2, 0)]


def killed():
    h = demes(1000, 600, 1500)
    h.migration_matrix[:] = [[0, 1e-3, 3e-3], [2e-3, 0, 1e-3], [0, 0, 0]]
    move(h, 150, 2, 1)
    flow(h, 150, 0, 2, 0)
    flow(h, 150, 1, 2, 0)
    isolate(h, 300)
    move(h, 600, 1, 0)
    return h, [(2, 0)] * 3


def bottlenecks():
    # An intensity is a duration over a size. msprime's instantaneous bottleneck will not do:
    # it merges some pairs of lineages more often than others.
    brief = 1e-3
    h = demes(2000, 1000)
    resize(h, 200 - brief, 1, brief / 0.7)
    move(h, 200, 1, 0)
    resize(h, 500 - brief, 0, brief / 0.4)
    resize(h, 500, 0, 1000)
    return h, [(3, 0), (3, 0)]


def resize_first():
    h = demes(2000, 800)
    h.migration_matrix[0, 1] = 2e-3
    resize(h, 150, 0, 500)
    flow(h, 150, 0, 1, 0)
    flow(h, 150, 1, 0, 1e-3)
    move(h, 400, 1, 0)
    resize(h, 400, 0, 1000)
    isolate(h, 400)
    return h, [(2, 0), (3, 0)]


def split_first():
    h = demes(2000, 800)
    h.migration_matrix[0, 1] = 2e-3
    move(h, 150, 1, 0)
    resize(h, 150, 0, 4000)
    isolate(h, 150)
    resize(h, 400, 0, 500)
    return h, [(2, 0), (3, 0)]


def formulas():
    h = demes(2000, 1000, growth=[0, math.log(4) / 400])
    h.migration_matrix[:] = [[0, 1e-3], [1e-3, 0]]
    move(h, 200, 0, 1, 0.2)
    resize(h, 200, 1, growth=0)
    move(h, 400, 1, 0)
    resize(h, 400, 0, 1000)
    isolate(h, 400)
    return h, [(3, 0), (2, 50)]


def islands():
    h = demes(1000, 500)
    h.migration_matrix[:] = [[0, 1e-3], [2e-3, 0]]
    move(h, 300, 1, 0)
    return h, [(2, 0), (2, 0)]


def two_lives():
    h = demes(1000, 300)
    move(h, 50, 0, 1, 0.5)
    move(h, 200, 1, 0)
    move(h, 300, 0, 1, 0.4)
    move(h, 600, 1, 0)
    resize(h, 600, 0, growth=0.001)
    return h, [(4, 0), (0, 0)]


def main(name, replicates):
    history, samples = globals()[name]()
    sets = [msprime.SampleSet(n, i, age) for i, (n, age) in enumerate(samples) if n]
    ends = np.cumsum([each.num_samples for each in sets])
    nodes = np.split(np.arange(ends[-1]), ends[:-1])
    trees = msprime.sim_ancestry(
        sets, demography=history, ploidy=1, num_replicates=replicates, random_seed=1,
        record_provenance=False,
    )
    lengths = np.array([
        tree.allele_frequency_spectrum(nodes, mode="branch", polarised=True).ravel("F")
        for tree in trees
    ])
    errors = lengths.std(0, ddof=1) / math.sqrt(replicates)
    np.savetxt(sys.stdout, np.column_stack([lengths.mean(0), errors]))


main(sys.argv[1], int(sys.argv[2]))
