"""Simulates spectra of linked genome blocks with msprime: `linked_history.py MODEL COPIES THETA SEED FILE`.

MODEL is from write_demes(), and each population at the present gives COPIES gene copies. Any one class of sites with
smaller sizes takes whole blocks, as linked selection would. FILE gets 32-bit counts: for each block, the cells with the
first population in the alphabet varying fastest.
"""
import sys

import demes
import msprime
import numpy as np

BLOCKS, RHO = 200, 15


def shrunk(graph, factor):
    data = graph.asdict()
    for deme in data["demes"]:
        for epoch in deme["epochs"]:
            epoch["start_size"] *= factor
            epoch["end_size"] *= factor
    return msprime.Demography.from_demes(demes.Graph.fromdict(data))


if __name__ == "__main__":
    graph, copies, theta, seed = demes.load(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]), int(sys.argv[4])
    random = np.random.default_rng(seed)
    scale = 4 * graph.demes[0].epochs[0].start_size
    present = sorted(deme.name for deme in graph.demes if deme.end_time == 0)
    samples = np.split(np.arange(copies * len(present)), len(present))
    classes = {each["size"]: random.binomial(BLOCKS, each["share"]) for each in graph.metadata.get("site_classes", [])}
    classes[1] = BLOCKS - sum(classes.values())
    blocks = []
    for factor, count in classes.items():
        for trees in msprime.sim_ancestry(
            {name: copies // 2 for name in present}, demography=shrunk(graph, factor), sequence_length=1,
            discrete_genome=False, recombination_rate=RHO / scale, num_replicates=count,
            random_seed=random.integers(1, 2**31), record_provenance=False,
        ):
            lengths = trees.allele_frequency_spectrum(samples, mode="branch", polarised=True)
            blocks.append(random.poisson(theta / BLOCKS / scale * lengths.ravel(order="F")))
    random.permutation(blocks).astype("<i4").tofile(sys.argv[5])
