"""The errors that pimviz raises on purpose. Each message is fit to show to a user as plain text."""

from collections.abc import Iterator
from contextlib import contextmanager


class PimvizError(Exception):
    """The base of every refusal."""


class InputError(PimvizError):
    """A file, value or option is wrong, ambiguous or past a limit."""


class DoesNotFit(PimvizError):
    """Valid input asks for more than the target has: weights, cores or registers."""


class SearchError(PimvizError):
    """A search cannot give what was asked of it."""


@contextmanager
def naming(source: str) -> Iterator[None]:
    """Put a file's name in front of any input error raised inside the block."""
    try:
        yield
    except InputError as error:
        error.args = (f"{source}: {error}",)
        raise
