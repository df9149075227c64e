"""Simulates spectra of linked genome blocks with msprime: `linked_blocks.py MODEL SETS FILE`.

FILE gets 32-bit counts: for each data set, for each block, the cells with the first population varying fastest.
Each block has theta = 20 and rho = 10. The models are those of bench/calibration.R.
"""
import sys
import zlib

import msprime
import numpy as np

BLOCKS, THETA, RHO = 60, 20, 10


def two_epoch():
    history = msprime.Demography.isolated_model([3])
    history.add_population_parameters_change(0.2, initial_size=1)
    return history, [20]


def split(m):
    history = msprime.Demography.isolated_model([2, 0.5, 1])
    history.set_symmetric_migration_rate([0, 1], m)
    history.add_population_split(0.3, derived=[0, 1], ancestral=2)
    return history, [8, 8]


MODELS = {"two_epoch": two_epoch, "split_no_mig": lambda: split(0), "split_mig": lambda: split(1)}

if __name__ == "__main__":
    name, sets, path = sys.argv[1], int(sys.argv[2]), sys.argv[3]
    history, copies = MODELS[name]()
    seed = zlib.crc32(name.encode())
    random = np.random.default_rng(seed)
    # With ploidy 1 and an ancestral size of 1, time is in units of 2 N_ref generations.
    blocks = msprime.sim_ancestry(
        dict(enumerate(copies)), demography=history, ploidy=1, sequence_length=1, discrete_genome=False,
        recombination_rate=RHO / 2, num_replicates=sets * BLOCKS, random_seed=seed, record_provenance=False,
    )
    samples = np.split(np.arange(sum(copies)), np.cumsum(copies)[:-1])
    with open(path, "wb") as file:
        for trees in blocks:
            lengths = trees.allele_frequency_spectrum(samples, mode="branch", polarised=True)
            file.write(random.poisson(THETA / 2 * lengths.ravel(order="F")).astype("<i4").tobytes())
