"""Compiled code on disk, under a checksum of all that it was made from.

Numba's own cache watches only a function's file, so it misses a change to a callee or to a constant. It also
fails on a full disk or a damaged file, where compiling again would do.
"""

import hashlib
import pickle
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from enum import EnumMeta
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import caching, compiler, config, serialize
from numba.core.dispatcher import Dispatcher
from platformdirs import user_cache_path

_KEPT_UNUSED_SECONDS = 30 * 86_400


def cache_folder() -> Path:
    return Path(config.CACHE_DIR or user_cache_path("pimviz") / "compiled")  # type: ignore[attr-defined]


def _code(code: CodeType, scope: dict[str, Any], seen: set[object]) -> Iterator[object]:
    yield code.co_code, code.co_names
    for constant in code.co_consts:
        yield from _code(constant, scope, seen) if isinstance(constant, CodeType) else [constant]
    for value in (scope[name] for name in code.co_names if name in scope):
        if not isinstance(value, ModuleType):
            yield from _ingredients(value, seen)
        elif value not in seen and value.__name__.partition(".")[0] not in ("numpy", "numba"):
            yield from _code(code, vars(value), seen | {value})


def _ingredients(value: Any, seen: set[object]) -> Iterator[object]:
    """What Numba reads of a value that compiled code names, callees included, however it was imported."""
    if isinstance(value, Dispatcher):
        yield sorted(value.targetoptions.items())
        value = value.py_func
    if isinstance(value, FunctionType):
        yield value.__module__, value.__qualname__, value.__defaults__
        if value not in seen:
            seen.add(value)
            yield from _code(value.__code__, value.__globals__, seen)
            for cell in value.__closure__ or ():
                yield from _ingredients(cell.cell_contents, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.tobytes()
    else:
        yield value, list(value) if isinstance(value, EnumMeta) else getattr(value, "_fields", None)


def _field_names(kind: Any) -> Iterator[object]:
    """A named tuple's type prints without its fields' names."""
    kind = getattr(kind, "tuple_type", kind)
    if isinstance(kind, numba.types.BaseTuple):
        members: Any = kind
        yield getattr(kind, "instance_class", None), getattr(kind, "fields", None)
        for field in members:
            yield from _field_names(field)


@cache
def _toolchain() -> object:
    own = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    return sys.version, numba.__version__, np.__version__, hashlib.sha256(b"".join(own)).digest()


class DiskCache(caching.NullCache):
    """One file for each signature. A file that cannot be read or written is as good as absent."""

    def __init__(self, dispatcher: Any) -> None:
        self.dispatcher = dispatcher

    def _path(self, signature: Any, codegen: Any) -> Path:
        machine = _toolchain(), codegen.magic_tuple(), config.BOUNDSCHECK  # type: ignore[attr-defined]
        arguments = [(kind, *_field_names(kind)) for kind in signature]
        made_from = repr([machine, arguments, *_ingredients(self.dispatcher, set())])
        checksum = hashlib.sha256(made_from.encode()).hexdigest()[:24]
        return cache_folder() / f"{self.dispatcher.__name__}-{checksum}.pimviz"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba would first load all that it compiles with. Code that cannot allocate needs none of it.
        path = self._path(sig, target_context.codegen())
        try:
            content = path.read_bytes()
        except OSError:
            return None
        # The digest tells a whole file from one that was cut off, damaged or is still being written.
        digest, payload = content[:32], content[32:]
        if hashlib.sha256(payload).digest() != digest:
            return None
        with suppress(OSError):
            path.touch()
        return compiler.CompileResult._rebuild(target_context, *pickle.loads(payload))

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:
            return
        path, payload = self._path(sig, cres.codegen), serialize.dumps(cres._reduce())
        with suppress(OSError):
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            path.write_bytes(hashlib.sha256(payload).digest() + payload)
            for other in path.parent.glob("*.pimviz"):
                if other.stat().st_mtime < time.time() - _KEPT_UNUSED_SECONDS:
                    other.unlink()
