"""Prints the CPU seconds that dadi or moments takes for one job on spectra or calls.

Usage: spectra.py JOB FILE [ARGUMENT ...]
"""

import functools
import operator
import os
import random
import sys
import tempfile
import time

job, file, *arguments = sys.argv[1:]


def seconds(work):
    """The median of batches that take about a second in all, or one slow call."""
    def batch(calls):
        start = time.process_time()
        for _ in range(calls):
            work()
        return (time.process_time() - start) / calls

    once = batch(1)
    return once if once > 1 else sorted(batch(int(0.1 / once) + 1) for _ in range(5))[2]


def from_vcf():
    import moments

    return lambda: moments.Spectrum.from_vcf(file, pop_file=arguments[0], use_AA=True)


def from_calls():
    import dadi

    popmap, sizes = arguments[0], [int(size) for size in arguments[1:]]
    with open(popmap) as lines:
        names = list(dict.fromkeys(line.split()[1] for line in lines))

    def read():
        return dadi.Misc.make_data_dict_vcf(file, popmap)

    def project(snps, sizes=sizes, names=names):
        return dadi.Spectrum.from_data_dict(snps, names, sizes)

    if job == "calls":
        return lambda: project(read())
    snps = read()
    if job == "counts":
        return lambda: project(snps)
    # A preview as easySFS makes it: every even size of each population.
    return lambda: [
        project(snps, [size], [name]).S()
        for name, most in zip(names, sizes) for size in range(2, most + 1, 2)
    ]


def on_spectrum():
    import dadi

    x = dadi.Spectrum.from_file(file)
    out = os.path.join(scratch, "out.fs")
    axes = range(x.ndim)
    cells, hidden = x.data.copy(), x.data > x.data.mean()
    halves = [size // 2 for size in x.sample_sizes]

    def statistics():
        def keeping(*kept):
            return x if len(kept) == x.ndim else x.marginalize([a for a in axes if a not in kept])

        ones = [keeping(i) for i in axes]
        joint = [keeping(i, j) for i in axes for j in axes if i < j] + [x] * (x.ndim > 2)
        return (
            [(one.S(), one.pi(), one.Watterson_theta(), one.Tajima_D()) for one in ones],
            [(each.S(), each.Fst()) for each in joint],
        )

    def mask():
        masked = x.copy()
        masked.mask |= hidden

    def bootstrap():
        # The resampling step of dadi.Misc.bootstraps_from_dd_chunks.
        blocks, draws = map(int, arguments)
        for _ in range(draws):
            functools.reduce(operator.add, random.choices([x], k=blocks))

    return {
        "read": lambda: dadi.Spectrum.from_file(file),
        "write": lambda: x.to_file(out),
        "make": lambda: dadi.Spectrum(cells),
        "fold": x.fold,
        "project": lambda: x.project(halves),
        "marginalize": lambda: x.marginalize([0]),
        "mask": mask,
        "simulate": lambda: [x.sample() for _ in range(10)],
        "statistics": statistics,
        "bootstrap": bootstrap,
    }[job]


with tempfile.TemporaryDirectory() as scratch:
    makers = {"from_vcf": from_vcf, "calls": from_calls, "counts": from_calls, "preview": from_calls}
    print(seconds(makers.get(job, on_spectrum)()))
