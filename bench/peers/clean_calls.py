"""Writes unfiltered, linked calls from histories that could be taken for flaws.

usage: clean_calls.py FOLDER SETS
Each file is named HISTORY-LAYOUT-SET.vcf. The 12 diploids of a file are given as one population.
"""
import sys
from pathlib import Path

import msprime
import numpy as np

N = 10_000
LAYOUTS = {"one_20kb": (1, 2e4), "one_500kb": (1, 5e5), "many_2kb": (300, 2e3)}


def split(time, size=N):
    history = msprime.Demography()
    for name, initial in ("A", size), ("B", N), ("root", N):
        history.add_population(name=name, initial_size=initial)
    history.add_population_split(time, derived=["A", "B"], ancestral="root")
    return history


def crash(time):
    history = split(8 * N, N / 100)
    history.add_population_parameters_change(time, initial_size=N, population="A")
    history.sort_events()
    return history


def admixed():
    history = split(8 * N)
    history.add_mass_migration(10, source="A", dest="B", proportion=0.1)
    history.sort_events()
    return history


# Each has a history, and the populations of the 24 copies, which are paired in order.
HISTORIES = {
    "constant": (split(8 * N), "A" * 24),
    "crash": (crash(30), "A" * 24),
    "deep_crash": (crash(150), "A" * 24),
    "admixed": (admixed(), "A" * 24),
    "two_hybrids": (split(8 * N), "AB" * 2 + "A" * 20),
    "three_hybrids": (split(8 * N), "AB" * 3 + "A" * 18),
    "all_hybrids": (split(2 * N), "AB" * 12),
    "one_stranger": (split(8 * N), "BB" + "A" * 22),
    "two_strangers": (split(8 * N), "B" * 4 + "A" * 20),
    "structure": (split(2 * N), "B" * 12 + "A" * 12),
}

folder, sets = Path(sys.argv[1]), int(sys.argv[2])
rng = np.random.default_rng(1)
header = "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT".split() + [f"s{i}" for i in range(12)]
calls = np.array(["0/0", "0/1", "1/1"])
for name, (history, copies) in HISTORIES.items():
    samples = [msprime.SampleSet(1, population=p, ploidy=1) for p in copies]
    for layout, (contigs, length) in LAYOUTS.items():
        for number in range(sets):
            lines = ["\t".join(header)]
            trees = msprime.sim_ancestry(
                samples, demography=history, sequence_length=length, num_replicates=contigs,
                recombination_rate=0 if contigs > 1 else 5e-9, model="smc_prime",
                random_seed=rng.integers(1, 2**31),
            )
            for contig, tree in enumerate(trees):
                tree = msprime.sim_mutations(
                    tree, 1.5e-8, model="binary", random_seed=rng.integers(1, 2**31)
                )
                alleles = tree.genotype_matrix()
                for position, row in zip(tree.sites_position, calls[alleles[:, ::2] + alleles[:, 1::2]]):
                    fixed = f"c{contig}\t{position + 1:.0f}\t.\tA\tG\t.\t.\t.\tGT\t"
                    lines.append(fixed + "\t".join(row))
            (folder / f"{name}-{layout}-{number}.vcf").write_text("\n".join(lines) + "\n")
