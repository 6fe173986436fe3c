"""Python's threads share one processor, so work in the background must give way to work that is awaited."""

from collections.abc import Callable
from contextvars import ContextVar

# Whoever starts work in the background sets this to something that waits.
PAUSE: ContextVar[Callable[[], object]] = ContextVar("pause", default=lambda: None)


def give_way() -> None:
    """Call this often in long stretches of Python, while holding no lock."""
    PAUSE.get()()
