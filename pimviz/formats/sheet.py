"""The header and rows of a CSV or TSV file, wherever the header is and whatever parts the cells."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from pimviz.model.errors import InputError

MAX_COLUMNS = 1_000
_DELIMITERS = ",;\t|"
_TITLE_ROWS = 50


@dataclass(frozen=True)
class Sheet:
    """Each row is its line number and its cells, which may be fewer than the header's."""

    delimiter: str
    header: list[str]
    rows: list[tuple[int, list[str]]]


def read_sheet(text: str, likeness: Callable[[Sequence[str]], int], most_rows: int) -> Sheet:
    """The header is the first of the top rows with the greatest `likeness`. Raises InputError."""
    top = text[:100_000]
    candidates = [
        ((likeness(cells), -line, len(cells)), delimiter, line, cells)
        for delimiter in _DELIMITERS
        for line, cells in islice(_rows(top, delimiter, strict=False), _TITLE_ROWS)
    ]
    if not candidates:
        raise InputError("the table is empty. Add a header and a row for each task.")
    _, delimiter, header_line, header = max(candidates)
    if len(header) > MAX_COLUMNS:
        raise InputError(f"it has more columns than the limit of {MAX_COLUMNS:,}. Remove those not needed.")
    # Counting the rows first takes no memory, and keeping them does.
    if text.count("\n") > most_rows and any(
        islice(_rows(text, delimiter, strict=True), most_rows + _TITLE_ROWS, None)
    ):
        raise InputError(f"it has more rows than the limit of {most_rows:,}. Use a smaller input.")
    rows = []
    for line, cells in _rows(text, delimiter, strict=True):
        if line <= header_line or cells == header:
            continue
        if len(cells) > len(header):
            raise InputError(
                f"line {line:,} has {len(cells)} cells and the header has {len(header)}. Put quotes round a "
                f"cell that holds {delimiter!r}."
            )
        rows.append((line, cells))
    return Sheet(delimiter, header, rows)


def _rows(text: str, delimiter: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, less their empty last cells."""
    lines = (line[0] for line in re.finditer(r".*\n|.+", text))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line:,} is not valid CSV ({error}). Check its quotes.") from None
