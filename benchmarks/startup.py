"""Start-up: the first run with nothing compiled, then small cases and `--help` with the compiled code kept.

Warm times are the median of five runs, each a new process.
"""

import os
import tempfile
from statistics import median

from benchmarks.processes import run_command

FIRST = "schedule diamond"
WARM = {
    "--help": 0.3,
    FIRST: 1.5,
    "evaluate diamond": 1.5,
    "simulate producer-consumer": 1.5,
    "partition diamond --stages 2": 1.5,
    "cycle credit-loop": 1.5,
    "kernel matmul": 1.5,
}


def row(line, cache, runs, aim):
    seconds, cpu = median(run.seconds for run in runs), median(run.cpu_seconds for run in runs)
    said = "yes" if any("Compiling" in run.err for run in runs) else "no"
    print(f"| `pimviz {line}` | {cache} | {seconds:.2f} s | {cpu:.2f} s | {said} | {aim} s |", flush=True)


if __name__ == "__main__":
    print("| Command | Compiled code | Time | CPU time | Says that it compiles | Aim |")
    print("|---|---|--:|--:|---|--:|")
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        row(FIRST, "none", [run_command(FIRST, env=environment)], 30)
        for line, aim in WARM.items():
            if "Compiling" in (first := run_command(line, env=environment)).err:
                row(line, "the earlier rows'", [first], 30)
            row(line, "all", [run_command(line, env=environment) for _ in range(5)], aim)
