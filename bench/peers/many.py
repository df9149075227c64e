"""What msprime takes to draw the 100,000 genealogies of one fastsimcoal2 evaluation.

Usage: many.py DEMES_FILE COPIES

Draws a sample of them for COPIES gene copies from each present deme, and prints the CPU seconds
for all. Adding their branches to the spectra, which fastsimcoal2 must also do, is not counted.
"""
import sys
import time

import demes
import msprime

GENEALOGIES = 100_000
DRAWN = 2_000

graph = demes.load(sys.argv[1])
samples = [
    msprime.SampleSet(int(sys.argv[2]), population=deme.name, ploidy=1)
    for deme in graph.demes
    if deme.end_time == 0
]
history = msprime.Demography.from_demes(graph)
start = time.process_time()
for _ in msprime.sim_ancestry(samples, demography=history, num_replicates=DRAWN, random_seed=1):
    pass
print((time.process_time() - start) * GENEALOGIES / DRAWN)
