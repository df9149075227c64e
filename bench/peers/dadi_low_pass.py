"""Prints the CPU seconds of dadi's low-pass fit of split_mig: `dadi_low_pass.py VCF POPMAP LIMIT`.

Reading the calls is not timed. The fit is stopped after LIMIT seconds, which is then a lower bound.
"""
import signal
import sys
import time

import dadi
from dadi.LowPass import LowPass

vcf, popmap, limit = sys.argv[1], sys.argv[2], float(sys.argv[3])
populations, sequenced, kept = ["A", "B"], [30, 24], [24, 20]
sites = dadi.Misc.make_data_dict_vcf(
    vcf, popmap, subsample={p: n // 2 for p, n in zip(populations, kept)}, calc_coverage=True
)
data = dadi.Spectrum.from_data_dict(sites, populations, kept)
depths = LowPass.compute_cov_dist(sites, populations)


def stop(*_):
    raise TimeoutError


start = time.process_time()
signal.signal(signal.SIGPROF, stop)
signal.setitimer(signal.ITIMER_PROF, limit)
try:
    ideal = dadi.Numerics.make_extrap_func(dadi.Demographics2D.split_mig)
    model = LowPass.make_low_pass_func_GATK_multisample(ideal, depths, populations, sequenced, kept)
    print(dadi.Inference.opt(
        [1, 1, 0.1, 1], data, model, [40, 50, 60], lower_bound=[1e-2] * 4, upper_bound=[100, 100, 5, 20]
    ))
except TimeoutError:
    print("stopped", file=sys.stderr)
print(time.process_time() - start)
