"""Prints the CPU seconds that moments takes for one job on two-locus statistics.

Usage: linkage.py expected CASE RHO ...
       linkage.py simulate POPULATIONS DIPLOIDS BASES STEM     writes STEM.vcf and STEM.txt
       linkage.py measure STEM EDGE ...                        writes the sums to STEM.sums
       linkage.py fit MODEL FILE COUNT START... EDGE...       fits the sums of blocks in FILE

Edges are in bases, but for `fit` in Morgans.
Only `simulate` needs msprime, and only the others need moments.
"""

import sys
import time

import numpy as np


def expected(case, *rho):
    import moments.LD

    given = dict(rho=[float(value) for value in rho], theta=1)

    def growth(start, end, duration):
        return lambda t: start * (end / start) ** (t / duration)

    def everywhere(count, rate):
        return rate * (1 - np.eye(count))

    def history():
        y = moments.LD.LDstats(moments.LD.Numerics.steady_state([1], **given), num_pops=1)
        if case == "two_epoch":
            y.integrate([5], 0.2, **given)
        elif case == "growth":
            y.integrate(lambda t: [growth(1, 10, 0.2)(t)], 0.2, **given)
        elif case == "split_migration":
            y = y.split(0)
            y.integrate([2, 0.5], 0.5, m=everywhere(2, 1), **given)
        else:
            count = int(case[-1])
            for i in range(1, count):
                y = y.split(i - 1)
                last = growth(0.2, 4, 0.1)
                sizes = (lambda t: [2] * i + [last(t)]) if case.startswith("growing") else [2] * i + [0.5]
                y.integrate(sizes, 0.1, m=everywhere(i + 1, 1), **given)

    return history


def simulate(populations, diploids, bases, stem):
    import msprime

    count = int(populations)
    islands = msprime.Demography.island_model([1e4 / count] * count, 1e-4)
    trees = msprime.sim_ancestry(
        dict.fromkeys(range(count), int(diploids)), demography=islands, sequence_length=float(bases),
        recombination_rate=1e-8, random_seed=count,
    )
    trees = msprime.sim_mutations(trees, 1e-8, random_seed=count)
    trees = trees.delete_sites([site.id for site in trees.sites() if len(site.mutations) > 1 or site.position == 0])
    with open(stem + ".vcf", "w") as file:
        trees.write_vcf(file)
    with open(stem + ".txt", "w") as file:
        file.write("sample\tpop\n")
        file.writelines(f"tsk_{i}\tP{i // int(diploids)}\n" for i in range(count * int(diploids)))
    return lambda: None


def measure(stem, *edges):
    import moments.LD

    with open(stem + ".txt") as file:
        names = list(dict.fromkeys(line.split()[1] for line in list(file)[1:]))

    def work():
        result = moments.LD.Parsing.compute_ld_statistics(
            stem + ".vcf", pop_file=stem + ".txt", pops=names, bp_bins=[float(edge) for edge in edges],
            use_h5=False, report=False,
        )
        np.savetxt(stem + ".sums", np.concatenate(result["sums"]))

    return work


def fit(model, path, count, *numbers):
    """One search from the `count` starts, and Godambe errors, as in moments' own tutorial."""
    from moments.LD import Demographics1D, Demographics2D, Godambe, Inference, Parsing, Util

    start, edges = np.split(np.array(numbers, float), [int(count)])
    function = getattr(Demographics1D if model == "two_epoch" else Demographics2D, model)
    names = Util.moment_names(1 if model == "two_epoch" else 2)
    cuts = len(names[0]) * np.arange(1, len(edges))
    bins = list(zip(edges, edges[1:]))
    blocks = {i: dict(bins=bins, stats=names, sums=np.split(row, cuts)) for i, row in enumerate(np.loadtxt(path))}

    def work():
        data = Parsing.bootstrap_data(blocks)
        best, _ = Inference.optimize_log_lbfgsb(start, [data["means"], data["varcovs"]], [function], rs=edges)
        replicates = Parsing.get_bootstrap_sets(blocks, remove_norm_stats=False)
        errors = Godambe.GIM_uncert(function, replicates, best, data["means"], data["varcovs"], r_edges=edges)
        print(best, errors)

    return work


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


job = {"expected": expected, "simulate": simulate, "measure": measure, "fit": fit}[sys.argv[1]](*sys.argv[2:])
once = seconds(job)
print(once if once > 0.5 else np.median([seconds(job) for _ in range(5)]))
