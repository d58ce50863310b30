"""Try many kernels: `cd tests && python -m random_kernels --seed 7 --kernels 1500`."""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

from cuda.gpu_programs import build_fake_driver, simulated

from random_kernels.dialects import DIALECTS
from random_kernels.trial import NAMED, SAME, Trial, generate

_LEVELS = ("-O0", "-O1", "-O2")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", default="1")
    parser.add_argument("--kernels", type=int, default=300, help="for each language")
    parser.add_argument("--first", type=int, default=0, help="the number of the first kernel")
    parser.add_argument("--per-file", type=int, default=50, help="files take turns at -O0 to -O2")
    parser.add_argument("--language", choices=DIALECTS, action="append")
    parser.add_argument("--gpu", action="store_true", help="run on the GPU simulator")
    parser.add_argument("--show", action="store_true", help="print the kernels that go wrong")
    options = parser.parse_args()
    outcomes = Counter()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.gpu:
            build_fake_driver(folder)
        gpu = simulated(folder) if options.gpu else None
        end = options.first + options.kernels
        for dialect in map(DIALECTS.get, options.language or DIALECTS):
            for first in range(options.first, end, options.per_file):
                numbers = range(first, min(first + options.per_file, end))
                level = _LEVELS[first // options.per_file % len(_LEVELS)]
                kernels = list(generate(dialect, options.seed, numbers))
                for kernel, outcome, detail in Trial(dialect, folder, level, gpu).judge(kernels):
                    outcomes[outcome] += 1
                    if outcome != SAME:
                        print(dialect.name, kernel.number, level, outcome, kernel.traits)
                        print(f"    {' '.join(detail.split())[:400]}", flush=True)
                        print(*kernel.lines * options.show, sep="\n", end="\n" * options.show)
    print(*(f"{count} {outcome}" for outcome, count in outcomes.most_common()), sep=", ")
    return bool(outcomes.keys() - {SAME, NAMED})


sys.exit(main())
