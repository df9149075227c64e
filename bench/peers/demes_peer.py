"""Python's demes, msprime and moments, for bench/cases/models.R and bench/check_demes.R.

    load FILE, dump FILE    prints the CPU seconds of demes.load or demes.dump
    build EPOCHS            prints the CPU seconds of building a deme of that many epochs
    fit FOLDER UL           prints the CPU seconds and the log-likelihood of moments' demes fit
    resolve FILE...         writes each FILE.json, the resolved form of the model
    spectrum FILE OUT REPLICATES DEME=COPIES...
                            writes each cell's mean at theta = 1, its standard error and the number
                            of genealogies that reach it, with the first deme varying fastest
"""

import io
import sys
import time
import warnings
from pathlib import Path

import demes
import numpy as np

warnings.simplefilter("ignore")


def seconds(run):
    times = []
    while sum(times) < 1:
        start = time.process_time()
        run()
        times.append(time.process_time() - start)
    return np.median(times)


def load(file):
    print(seconds(lambda: demes.load(file)))


def dump(file):
    # Simplifying, which is the default, takes exponential time in the number of demes.
    graph = demes.load(file)
    print(seconds(lambda: demes.dump(graph, io.StringIO(), simplified=len(graph.demes) < 10)))


def build(epochs):
    def run():
        builder = demes.Builder()
        history = [dict(start_size=100 + i, end_time=i) for i in range(int(epochs), -1, -1)]
        builder.add_deme("A", epochs=history)
        builder.resolve()

    print(seconds(run))


def fit(folder, uL):
    import moments

    files = ("gutenkunst_ooa.yml", "inference_options.yml", "data.uL_0.36.fs")
    start = time.process_time()
    *_, loss = moments.Demes.Inference.optimize(*(f"{folder}/{f}" for f in files), uL=float(uL))
    print(time.process_time() - start, -loss)


def resolve(*files):
    for file in files:
        demes.dump(demes.load(file), f"{file}.json", format="json", simplified=False)


def spectrum(file, out, replicates, *samples):
    import msprime

    graph, replicates = demes.load(file), int(replicates)
    copies = {name: int(n) for name, n in (sample.split("=") for sample in samples)}
    sets = np.split(np.arange(sum(copies.values())), np.cumsum(list(copies.values()))[:-1])
    genealogies = msprime.sim_ancestry(
        [msprime.SampleSet(n, name, ploidy=1) for name, n in copies.items()],
        demography=msprime.Demography.from_demes(graph), num_replicates=replicates, random_seed=1,
    )
    sums = 0
    for genealogy in genealogies:
        lengths = genealogy.allele_frequency_spectrum(sets, mode="branch", polarised=True)
        cells = lengths.ravel(order="F") / (4 * graph.demes[0].epochs[0].start_size)
        sums = sums + np.array([cells, cells**2, cells > 0])
    mean, square = sums[:2] / replicates
    np.savetxt(Path(out), np.transpose([mean, np.sqrt((square - mean**2) / replicates), sums[2]]))


if __name__ == "__main__":
    commands = (load, dump, build, fit, resolve, spectrum)
    {command.__name__: command for command in commands}[sys.argv[1]](*sys.argv[2:])
