"""Work in a process of its own. Choosing mappings is mostly Python, so threads would only take turns at it.

Unlike those of `multiprocessing`, these processes do not import the user's script again, and can be stopped.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from threading import BoundedSemaphore, Event, Thread
from typing import TypeVar

from pimviz.model.errors import SearchError

Result = TypeVar("Result")

PROCESSORS = os.cpu_count() or 1
_POLL_S = 0.05
# For all sweeps together.
_PLACES = BoundedSemaphore(PROCESSORS)


def in_own_process(work: Callable[[], Result], cancelled: Event) -> Result:
    """The work and its result are pickled. Raises CancelledError, or SearchError if the process fails."""
    command, root = [sys.executable, "-m", __name__], Path(__file__).parents[3]
    with _PLACES, TemporaryFile() as result, TemporaryFile() as errors:
        if cancelled.is_set():
            raise CancelledError
        # In its own session, it is spared a Ctrl-C that is meant for this process.
        process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=result, stderr=errors, cwd=root, start_new_session=True
        )
        with process:
            assert process.stdin
            with suppress(BrokenPipeError):
                process.stdin.write(pickle.dumps(work))
                process.stdin.flush()
            while process.poll() is None:
                if cancelled.wait(_POLL_S):
                    process.kill()
                    raise CancelledError
        if process.returncode:
            errors.seek(0)
            *_, cause = (
                "it was ended, perhaps for lack of memory",
                *errors.read().decode(errors="replace").splitlines(),
            )
            raise SearchError(f"the search of a point failed: {cause:.200}.")
        result.seek(0)
        return pickle.load(result)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    gc.set_threshold(200_000, 10, 100)
    if hasattr(os, "nice"):
        # The explorer's gestures go first.
        os.nice(10)
    task = pickle.load(sys.stdin.buffer)
    Thread(target=_end_with_parent, daemon=True).start()
    pickle.dump(task(), sys.stdout.buffer)
    sys.stdout.flush()
    # Freeing every object would take a while.
    os._exit(0)
