"""Simulates the spectra, calls and population map in inst/extdata with msprime.

Run from the package's root: $PEER_PYTHON tools/make_examples.py
"""

import gzip
from pathlib import Path

import demes
import msprime
import numpy as np

OUT = Path("inst/extdata")
MUTATION_RATE = 1.25e-8
RECOMBINATION_RATE = 1e-8
REFERENCE_SIZE = 10_000


def expansion():
    """two_epoch with nu = 3 and T = 0.2."""
    history = msprime.Demography()
    history.add_population(name="north", initial_size=3 * REFERENCE_SIZE)
    history.add_population_parameters_change(4000, initial_size=REFERENCE_SIZE)
    return history


def split_with_migration():
    """split_mig with nu1 = 2, nu2 = 0.5, T = 0.3 and m = 1."""
    history = msprime.Demography()
    history.add_population(name="north", initial_size=2 * REFERENCE_SIZE)
    history.add_population(name="south", initial_size=0.5 * REFERENCE_SIZE)
    history.add_population(name="ancestor", initial_size=REFERENCE_SIZE)
    history.set_symmetric_migration_rate(["north", "south"], 1 / (2 * REFERENCE_SIZE))
    history.add_population_split(6000, derived=["north", "south"], ancestral="ancestor")
    return history


def island():
    """the model in simulated_history.yaml."""
    return msprime.Demography.from_demes(demes.load(OUT / "simulated_history.yaml"))


def six_populations():
    """six populations with splits 12000, 6000 and 2500 generations ago, and a late migration."""
    builder = demes.Builder()
    builder.add_deme("ash", epochs=[dict(start_size=REFERENCE_SIZE)])
    for name, parent, time, size in [
        ("elm", "ash", 12000, 6000), ("cedar", "ash", 6000, 15000), ("oak", "elm", 6000, 4000),
        ("birch", "ash", 2500, 3000), ("fir", "elm", 2500, 8000),
    ]:
        builder.add_deme(name, ancestors=[parent], start_time=time, epochs=[dict(start_size=size)])
    builder.add_migration(demes=["cedar", "elm"], rate=5e-5, start_time=2500)
    return msprime.Demography.from_demes(builder.resolve())


def contigs(history, individuals, count, length, seed):
    ancestries = msprime.sim_ancestry(
        individuals, demography=history, sequence_length=length, num_replicates=count,
        recombination_rate=RECOMBINATION_RATE, random_seed=seed,
    )
    for index, ancestry in enumerate(ancestries):
        yield msprime.sim_mutations(
            ancestry, MUTATION_RATE, discrete_genome=False, random_seed=1000 * seed + index
        )


def write_spectrum(name, history, individuals, seed, count=2000, length=10_000):
    ids = [history()[population].id for population in individuals]
    cells = sum(
        contig.allele_frequency_spectrum(
            [contig.samples(population=i) for i in ids],
            polarised=True, span_normalise=False,
        )
        for contig in contigs(history(), individuals, count, length, 10_000 * seed)
    )
    header = [*map(str, cells.shape), "unfolded", *(f'"{name}"' for name in individuals)]
    mask = [1] + [0] * (cells.size - 2) + [1]
    (OUT / name).write_text(
        f"# Simulated with msprime: {history.__doc__}\n"
        f"# The ancestral size is {REFERENCE_SIZE} and the mutation rate {MUTATION_RATE}.\n"
        f"# sequence_length: {count * length}\n"
        f"{' '.join(header)}\n"
        f"{' '.join(str(int(cell)) for cell in cells.ravel())}\n"
        f"{' '.join(map(str, mask))}\n"
    )


def records(name, contig, random, missing):
    seen = set()
    for variant in contig.variants():
        position = int(variant.site.position) + 1
        if position in seen:
            continue
        seen.add(position)
        ancestral, derived = random.choice(list("ACGT"), 2, replace=False)
        calls = (variant.genotypes > 0).astype(int)
        alleles = (ancestral, derived)
        # The reference genome is one of the sampled ones, so it can carry the derived allele.
        if calls[0]:
            calls, alleles = 1 - calls, (derived, ancestral)
        yield [
            name, str(position), ".", *alleles, ".",
            "LowQual" if random.random() < 0.02 else "PASS", f"AA={ancestral}", "GT",
            *("./." if random.random() < missing else f"{min(pair)}/{max(pair)}"
              for pair in calls.reshape(-1, 2)),
        ]


def write_map(name, count=100, length=20_000):
    """The map of write_calls(), in HapMap's format."""
    rows = ["Chromosome\tPosition(bp)\tRate(cM/Mb)\tMap(cM)\n"]
    for i in range(count):
        for position in (0, length):
            rate, distance = 1e8 * RECOMBINATION_RATE, 100 * RECOMBINATION_RATE * position
            rows.append(f"scaffold{i + 1}\t{position}\t{rate:g}\t{distance:g}\n")
    (OUT / name).write_text("".join(rows))


def write_calls(name, popmap, history, individuals, seed, count=100, length=20_000, missing=0.1):
    samples = [(f"{group}{i + 1}", group) for group, n in individuals.items() for i in range(n)]
    (OUT / popmap).write_text("".join(f"{s}\t{p}\n" for s, p in samples))
    lines = [
        "##fileformat=VCFv4.2",
        f"##source=Simulated with msprime: {history.__doc__}",
        *(f"##contig=<ID=scaffold{i + 1},length={length}>" for i in range(count)),
        '##FILTER=<ID=LowQual,Description="Set at random">',
        '##INFO=<ID=AA,Number=1,Type=String,Description="Ancestral allele">',
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
        "\t".join("#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT".split() + [s for s, _ in samples]),
    ]
    random = np.random.default_rng(seed)
    for i, contig in enumerate(contigs(history(), individuals, count, length, seed)):
        lines += map("\t".join, records(f"scaffold{i + 1}", contig, random, missing))
    text = "\n".join(lines) + "\n"
    (OUT / name).write_bytes(gzip.compress(text.encode(), mtime=0))


write_spectrum("simulated_one_population.fs", expansion, {"north": 10}, seed=1)
write_spectrum("simulated_two_populations.fs", split_with_migration, {"north": 10, "south": 8}, 2)
write_spectrum("simulated_history.fs", island, {"mainland": 10, "island": 8}, seed=4)
write_calls(
    "simulated_calls.vcf.gz", "simulated_popmap.txt", split_with_migration,
    {"north": 10, "south": 8}, seed=3,
)
write_map("simulated_map.txt")
write_calls(
    "simulated_six.vcf.gz", "simulated_six_popmap.txt", six_populations,
    dict.fromkeys(["ash", "birch", "cedar", "elm", "fir", "oak"], 3), seed=5, missing=0.05,
)
