"""Each command and Python function on an input of a usual size and on one ten times as large.

A command's time is that of its whole process, with the compiled code kept. A function's is that of the call,
file reading included, after a first call has loaded the code. Both are processor time, summed over threads.
Memory is the process's peak. Name some jobs as arguments to run only those.
"""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks.processes import run_command, run_python

CASE, ON_TARGET = '"graph.json", target="target.json"', "graph.json --target target.json"
# Each job's smaller input, its command, and its call.
JOBS = {
    "schedule": ("100 tasks", f"schedule {ON_TARGET} --budget 1000", f"schedule({CASE}, budget=1000)"),
    "evaluate": (
        "100 tasks",
        f"evaluate {ON_TARGET} schedule.json",
        f'evaluate({CASE}, schedule="schedule.json")',
    ),
    "simulate": (
        "100 tasks",
        "simulate program.json -t target.json",
        'simulate("program.json", "target.json")',
    ),
    "partition": ("100 tasks", f"partition {ON_TARGET} --stages 8", f"partition({CASE}, stages=8)"),
    "sweep": (
        "100 tasks",
        f"sweep {ON_TARGET} --vary stages=4,8 --budget 50",
        f'sweep({CASE}, axes={{"stages": [4, 8]}}, budget=50)',
    ),
    "report": ("100 tasks", f"report {ON_TARGET} schedule.json", f'report({CASE}, schedule="schedule.json")'),
    "convert": ("5 layers", "convert model.onnx --target mini32", 'convert("model.onnx", "mini32")'),
    "cycle": ("20,000 events", "cycle periodic.d", 'cycle("periodic.d")'),
    "kernel": ("1,000 ops", "kernel kernel.json", 'kernel("kernel.json")'),
    "read JSON": ("10,000 tasks", None, 'load("read.json")'),
    "read CSV": ("10,000 tasks", None, 'load("read.csv")'),
    "read GraphML": ("10,000 tasks", None, 'load("read.graphml")'),
    "read GML": ("10,000 tasks", None, 'load("read.gml")'),
    "read PipeDream": ("10,000 tasks", None, 'load("read.txt")'),
    "read DOT": ("100 tasks", None, 'load("read.dot")'),
}
CALLER = """
import os, time, pimviz
from benchmarks.processes import megabytes
from resource import RUSAGE_SELF, getrusage
for folder in ("x1", "x1", "x10"):
    os.chdir(os.path.join("..", folder))
    began = time.process_time()
    pimviz.{}
    print(time.process_time() - began, megabytes(getrusage(RUSAGE_SELF)))
"""


def row(job, size, through, small, large):
    print(
        f"| {job} | {through} | {size} | {small[0]:.3f} s | {large[0]:.3f} s | {large[0] / small[0]:.1f}× | "
        f"{small[1]:.0f} MB | {large[1]:.0f} MB |",
        flush=True,
    )


def main(jobs, folder):
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent.parent)}
    # A child's peak starts at its parent's, so this process never holds the inputs.
    run_python("-m", "benchmarks.scaling_inputs", cwd=folder, env=environment)
    print("| Job | Through | Input | Time | At ten times | Growth | Memory | At ten times |")
    print("|---|---|---|--:|--:|--:|--:|--:|")
    for job in jobs:
        size, line, call = JOBS[job]
        if line:
            runs = [run_command(line, cwd=folder / "x1")]
            if "Compiling" in runs[0].err:
                runs = [run_command(line, cwd=folder / "x1")]
            runs.append(run_command(line, cwd=folder / "x10"))
            row(job, size, "command", *((run.cpu_seconds, run.megabytes) for run in runs))
        lines = run_python("-c", CALLER.format(call), cwd=folder / "x1", env=environment).out.splitlines()
        row(job, size, "Python", *(list(map(float, line.split())) for line in lines[1:]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1:] or JOBS, Path(scratch))
