"""A table as data, and the DataFrame, CSV, LaTeX and HTML made from it."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import TYPE_CHECKING, Any, Self

from pimviz.model.errors import InputError
from pimviz.model.units import listed
from pimviz.model.validation import did_you_mean
from pimviz.views.render.lengths import width_mm
from pimviz.views.render.tabular.cells import Column, Printed, aligned, html_table, notes_of, printed_columns
from pimviz.views.render.tabular.fitting import Fitted, fitted, main_rows
from pimviz.views.render.tabular.latex import to_latex

if TYPE_CHECKING:
    from pandas import DataFrame


def inert(cell: object) -> object:
    """A cell that no spreadsheet will run as a formula.

    >>> inert("=1+1"), inert(-3)
    ("'=1+1", -3)
    """
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell


@dataclass(frozen=True, repr=False)
class Table:
    """Numbers are kept whole, in the unit that ends their column's key. None stands for unknown.

    >>> columns = Column("layer", "Layer"), Column("time_ns", "Time", "ns")
    >>> table = Table("Layers", columns, [("a_1", 15_300)])
    >>> print(table)
    Layer  Time (µs)
    a_1        15.30
    >>> table.to_csv().split()
    ['"layer","time_ns"', '"a_1",15300']
    """

    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]
    note: str = ""
    # What a row is, for the row that stands for the rest.
    noun: str = "row"
    # On paper its rows may become columns, and its `digest` may stand for it if it is too long.
    turns: bool = False
    digest: "Table | None" = None
    # What the user chose is never given up.
    own_columns: bool = False
    own_rows: bool = False

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def keys(self) -> list[str]:
        return [column.key for column in self.columns]

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.keys, row, strict=True)) for row in self.rows]

    def _position(self, name: str) -> int:
        """A key may be given without its unit. Raises InputError."""
        bare = [re.sub("_(ns|pj|bytes)$", "", key) for key in self.keys]
        for names in (self.keys, bare):
            if name in names:
                return names.index(name)
        remedy = did_you_mean(name, bare) or f" It has {listed(bare, len(bare))}."
        raise InputError(f"the table has no column {name!r}.{remedy}")

    def select(self, columns: Sequence[str] = (), sort: str | None = None, top: int | None = None) -> Self:
        """These columns, sorted with the largest first, of the `top` rows. Raises InputError.

        Without a `sort`, the top rows are those that rank highest.
        """
        if not (columns or sort or top):
            return self
        rows, chosen = list(self.rows), list(self.columns)
        if sort:
            by = self._position(sort)
            known = [row for row in rows if row[by] is not None]
            known.sort(key=lambda row: row[by], reverse=self.columns[by].kind != "text")
            rows = known + [row for row in rows if row[by] is None]
            chosen = [column._replace(ranks=False) for column in chosen]
        shown = ""
        if top and rows[top:]:
            kept, shown = main_rows(replace(self, columns=chosen, rows=rows), top)
            rows = [rows[at] for at in kept]
        if columns:
            kept = [self._position(name) for name in columns]
            chosen = [chosen[at]._replace(heading=chosen[at].heading or self.keys[at]) for at in kept]
            rows = [[row[at] for at in kept] for row in rows]
        return replace(
            self,
            columns=chosen,
            rows=rows,
            note=f"{self.note} {shown}".strip(),
            digest=None,
            own_columns=self.own_columns or bool(columns),
            own_rows=self.own_rows or bool(top),
        )

    @property
    def shown(self) -> list[Printed]:
        return printed_columns(self.columns, self.rows)

    @property
    def notes(self) -> str:
        """What its columns and marks mean, and its own note."""
        return notes_of(self.shown, self.note)

    def printed(self) -> tuple[list[bool], list[tuple[str, ...]]]:
        """For people: which columns are numbers, and the headings and rows as text. Empty columns go."""
        shown = self.shown
        return [each.numeric for each in shown], list(zip(*(each.texts for each in shown), strict=True))

    def fitted(self, width: float | str = "column") -> Fitted:
        """What a paper has room for in a column, a page or a length. Raises InputError."""
        whole = fitted(self, width_mm(width))
        if self.digest and whole.rows_left_out:
            return replace(self.digest.fitted(width), digested=len(self))
        return whole

    def to_frame(self) -> "DataFrame":
        from pandas import DataFrame

        return DataFrame(list(self.rows), columns=self.keys)

    def to_csv(self) -> str:
        text = io.StringIO()
        # Quotes keep a semicolon in a name from starting a cell where spreadsheets part cells by it.
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows([self.keys, *(map(inert, row) for row in self.rows)])
        return text.getvalue()

    def to_latex(self, width: float | str = "column") -> str:
        """A table for the booktabs package, in 8 points and with its notes, that fits. Raises InputError."""
        return to_latex(self.fitted(width))

    def to_html(self) -> str:
        return html_table(self.shown)

    def _repr_html_(self) -> str:
        return f"<b>{escape(self.title)}</b>{self.to_html()}<small>{escape(self.notes)}</small>"

    def __repr__(self) -> str:
        return "\n".join(aligned(self.shown))
