"""Running pimviz in a process of its own, to learn its time and its peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    megabytes: float
    out: str
    err: str


def megabytes(usage):
    """Peak memory, which macOS counts in bytes and Linux in kibibytes."""
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def run_python(*arguments, **popen):
    """Raises RuntimeError if the process fails."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        began = time.perf_counter()
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=out, stderr=err, **popen)
        _, ending, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - began, os.waitstatus_to_exitcode(ending)
        out.seek(0)
        err.seek(0)
        if process.returncode:
            raise RuntimeError(f"{arguments} ended with {process.returncode}: {err.read()}")
        return Usage(seconds, usage.ru_utime + usage.ru_stime, megabytes(usage), out.read(), err.read())


def run_command(line, **popen):
    return run_python("-m", "pimviz", *line.split(), **popen)
