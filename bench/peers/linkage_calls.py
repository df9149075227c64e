"""Simulates genotypes with msprime: `linkage_calls.py MODEL FOLDER SEED...`.

FOLDER/MODEL-SEED gets 32-bit integers: for each SNP its contig, its position and the two alleles of
each diploid. A file that is there already is kept. Crossovers have the rate 1e-8.
"""
import gzip
import sys
from pathlib import Path

import msprime
import numpy as np

RATE = 1e-8


def one_change(before, after, generations):
    history = msprime.Demography.isolated_model([after])
    history.add_population_parameters_change(generations, initial_size=before)
    return history


def split():
    history = msprime.Demography.isolated_model([2e4, 5e3, 1e4])
    history.set_symmetric_migration_rate([0, 1], 5e-5)
    history.add_population_split(6000, derived=[0, 1], ancestral=2)
    return history


def unlinked(history, diploids, contigs, bases, seed):
    return msprime.sim_ancestry(
        diploids, demography=history, sequence_length=bases, recombination_rate=RATE,
        num_replicates=contigs, random_seed=seed, record_provenance=False,
    )


def in_one_pedigree(history, diploids, contigs, bases, seed):
    """Whole chromosomes pass through the same 100 Wright-Fisher generations, and then SMC'."""
    starts = np.arange(contigs) * (bases + 1)
    edges = np.column_stack([starts, starts + bases]).ravel()
    rates = msprime.RateMap(position=edges, rate=np.tile([RATE, 5], contigs)[:-1])
    recent = msprime.sim_ancestry(
        diploids, demography=history, recombination_rate=rates, model="dtwf", end_time=100, random_seed=seed
    )
    for start in starts:
        own = recent.keep_intervals([[start, start + bases]], simplify=False).trim()
        yield msprime.sim_ancestry(
            initial_state=own.simplify(keep_input_roots=True, filter_populations=False), demography=history,
            recombination_rate=RATE, model=msprime.SMCK(1), random_seed=seed * contigs + int(start // bases),
        )


# The ancestry, its history, diploids, contigs and their bases, and the rate of mutation.
MODELS = {
    "two_epoch": (unlinked, one_change(1e4, 3e3, 1000), {0: 20}, 100, 2e5, 1e-8),
    "split_mig": (unlinked, split(), {0: 10, 1: 10}, 100, 1e5, 1e-8),
    "decline": (in_one_pedigree, one_change(2000, 200, 30), {0: 50}, 10, 5e7, 3e-9),
    "constant": (in_one_pedigree, one_change(1000, 1000, 30), {0: 50}, 10, 5e7, 6e-9),
}

name, folder, *seeds = sys.argv[1:]
ancestry, *design, mutation_rate = MODELS[name]
for seed in map(int, seeds):
    path = Path(folder) / f"{name}-{seed}"
    if path.exists():
        continue
    parts = []
    for contig, trees in enumerate(ancestry(*design, seed)):
        trees = msprime.sim_mutations(
            trees, mutation_rate, model="binary", discrete_genome=False, random_seed=seed * 1000 + contig,
            record_provenance=False,
        )
        # Two mutations never share a position: the later moves on by one.
        rank = np.arange(trees.num_sites)
        places = np.maximum.accumulate(trees.sites_position.astype(int) + 1 - rank) + rank
        parts.append(np.column_stack([np.full_like(places, contig), places, trees.genotype_matrix()]))
    draft = path.with_suffix(".part")
    draft.write_bytes(gzip.compress(np.concatenate(parts).astype("<i4").tobytes(), 1))
    draft.rename(path)
