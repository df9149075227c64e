"""Simulates genotypes with msprime: `linkage_calls.py MODEL SEED CONTIGS BASES FILE`.

FILE gets 32-bit integers: for each SNP its contig, its position and the two alleles of each diploid.
N_ref is 10,000, and the rates of mutation and recombination are 1e-8.
"""
import sys

import msprime
import numpy as np

name, seed, contigs, bases, path = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), float(sys.argv[4]), sys.argv[5]
if name == "two_epoch":
    history, diploids = msprime.Demography.isolated_model([3e3]), {0: 20}
    history.add_population_parameters_change(1000, initial_size=1e4)
else:
    history, diploids = msprime.Demography.isolated_model([2e4, 5e3, 1e4]), {0: 10, 1: 10}
    history.set_symmetric_migration_rate([0, 1], 5e-5)
    history.add_population_split(6000, derived=[0, 1], ancestral=2)

replicates = msprime.sim_ancestry(
    diploids, demography=history, sequence_length=bases, recombination_rate=1e-8, num_replicates=contigs,
    random_seed=seed, record_provenance=False,
)
with open(path, "wb") as file:
    for contig, trees in enumerate(replicates):
        trees = msprime.sim_mutations(trees, 1e-8, discrete_genome=False, random_seed=seed * contigs + contig)
        copies = trees.genotype_matrix()
        places = np.ceil(trees.sites_position)
        rows = np.column_stack([np.full_like(places, contig), places, copies])
        file.write(rows.astype("<i4").tobytes())
