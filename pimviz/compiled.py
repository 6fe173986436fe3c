"""How hot loops are compiled, and how to tell compile time from compute time."""

import re
import subprocess
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])
# One element of a structured array. Compiled code reads and writes its fields in place.
Row = Any
# Numba compiles a helper anew for each literal argument. This makes a literal a plain 64-bit number.
whole = cast(Callable[[Any], int], np.int64)

_ROOT = Path(__file__).parent.parent
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def whole_fields(names: str) -> np.dtype[np.void]:
    """A record of 64-bit whole numbers, from their names."""
    return np.dtype([(name, "i8") for name in names.split()])


@cache
def _fingerprint(module: str) -> int:
    """A checksum of a module and of all that it imports from pimviz."""
    source = _ROOT.joinpath(*module.split(".")).with_suffix(".py").read_bytes()
    imported = re.findall(
        rb"^from (pimviz\.(?:compiled|reference_type|\w+\.\w+)) import", source, re.MULTILINE
    )
    return zlib.crc32(source + repr([_fingerprint(name.decode()) for name in imported]).encode())


def _compile(function: Function, **options: Any) -> Function:
    return cast(Function, numba.njit(**_OPTIONS | options)(function))


def _cached(function: Function, **options: bool) -> Function:
    # Numba's cache watches a function's own file only, and would miss a change to a callee.
    function.__qualname__ += f"_{_fingerprint(function.__module__):08x}"
    return _compile(function, cache=True, **options)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It cannot allocate, so it counts no references."""
    return _cached(function, _nrt=False)


def helper(function: Function) -> Function:
    """Compile a function that only compiled code may call. It cannot allocate."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True)


def inlined(function: Function) -> Function:
    """A `helper` for an inner loop, copied into each caller."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True, forceinline=True)


class _FirstCompile(event.Listener):
    def __init__(self, announce: Callable[[], object]) -> None:
        self.pending = [announce]

    def on_start(self, _: event.Event) -> None:
        if self.pending:
            self.pending.pop()()

    def on_end(self, _: event.Event) -> None:
        pass


@contextmanager
def announcing_compilation(announce: Callable[[], object]) -> Iterator[None]:
    """Call `announce` once if code inside the block has to be compiled rather than loaded."""
    with event.install_listener("numba:compile", _FirstCompile(announce)):
        yield


@contextmanager
def compiling_alongside(module: str) -> Iterator[None]:
    """If the block has to compile, run a module in a second process meanwhile, to compile what comes next."""
    workers: list[subprocess.Popen[Any]] = []
    command, quiet = [sys.executable, "-m", module], subprocess.DEVNULL
    start = partial(subprocess.Popen, command, cwd=_ROOT, stdin=quiet, stdout=quiet, stderr=quiet)
    try:
        with announcing_compilation(lambda: workers.append(start())):
            yield
        with event.trigger_event("numba:compiler_lock"):
            for worker in workers:
                worker.wait()
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()


@dataclass
class Stopwatch:
    seconds: float = 0.0


@contextmanager
def stopwatch() -> Iterator[Stopwatch]:
    """Time a block, leaving out the time spent compiling or loading compiled code."""
    watch, compiling = Stopwatch(), [0.0]
    began = time.perf_counter()
    with event.install_timer("numba:compiler_lock", compiling.append):
        yield watch
    watch.seconds = max(0.0, time.perf_counter() - began - sum(compiling))
