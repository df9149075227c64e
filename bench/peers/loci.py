"""Simulates loci with msprime, in the units of simulate_loci().

Usage: loci.py LOCI N1 N2 THETA1 THETA2 THETA_A M12 M21 T [FILE]
Writes ms output to FILE, and prints the CPU seconds of the simulation.
"""

import sys
import time

import msprime

loci, n1, n2 = map(int, sys.argv[1:4])
theta1, theta2, theta_a, m12, m21, t = map(float, sys.argv[4:10])

# A lineage mutates at rate 1, and a haploid pair coalesces at rate 1 / size.
history = msprime.Demography()
for name, theta in [("one", theta1), ("two", theta2), ("ancestor", theta_a)]:
    history.add_population(name=name, initial_size=theta / 2)
# msprime's source and destination are those of a lineage going back in time.
history.set_migration_rate(source="one", dest="two", rate=m12)
history.set_migration_rate(source="two", dest="one", rate=m21)
history.add_population_split(time=t, derived=["one", "two"], ancestral="ancestor")

start = time.process_time()
trees = msprime.sim_ancestry(
    {"one": n1, "two": n2}, demography=history, ploidy=1, num_replicates=loci, random_seed=1
)
binary = msprime.BinaryMutationModel()
alleles = [
    msprime.sim_mutations(
        tree, rate=1, model=binary, discrete_genome=False, random_seed=i + 1
    ).genotype_matrix()
    for i, tree in enumerate(trees)
]
seconds = time.process_time() - start

if len(sys.argv) > 10:
    with open(sys.argv[10], "w") as out:
        print(f"ms {n1 + n2} {loci} -I 2 {n1} {n2}", file=out)
        for locus in alleles:
            print(f"\n//\nsegsites: {len(locus)}", file=out)
            print("\n".join("".join(map(str, copy)) for copy in locus.T), file=out)
print(seconds)
