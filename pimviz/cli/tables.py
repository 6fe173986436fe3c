"""How a table is chosen from, printed and written."""

import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from pimviz.cli.output import heading, note, print_table, printable
from pimviz.cli.saving import write
from pimviz.model.units import listed

if TYPE_CHECKING:
    from pimviz.views.render.tabular.table import Table

Columns = Annotated[str | None, Option(metavar="A,B", help="Only these columns, as the CSV names them.")]
Sort = Annotated[str | None, Option(metavar="COLUMN", help="Sort by this column, the largest first.")]
Top = Annotated[
    int | None,
    Option(metavar="N", min=1, help="Only the N rows that matter most."),
]
CsvFile = Annotated[Path | None, Option("--csv", metavar="FILE", help="Write the table as CSV.")]
LatexFile = Annotated[Path | None, Option("--latex", metavar="FILE", help="Write the table as LaTeX.")]

_REDIRECTED = 120  # the letters in a line that `print_table` takes a file to have


def chosen(table: "Table", columns: str | None, sort: str | None, top: int | None) -> "Table":
    return table.select((columns or "").replace(",", " ").split(), sort, top)


def write_table(table: "Table", csv: Path | None, latex: Path | None, width: str) -> None:
    if csv:
        write(csv, table.to_csv())
    if latex:
        write(latex, table.to_latex(width))
        if omissions := table.fitted(width).omissions:
            note(f"{omissions} To choose, give --width, --columns or --top.")


def show_table(table: "Table") -> None:
    """No name is ever broken: a terminal gets fewer columns, and a file longer lines."""
    from pimviz.views.render.tabular.cells import aligned, notes_of
    from pimviz.views.render.tabular.fitting import most_important

    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else _REDIRECTED
    shown = [each._replace(texts=list(map(printable, each.texts))) for each in table.shown]
    widths = [max(map(len, each.texts)) + 3 for each in shown]
    kept = list(range(len(shown)))
    if sys.stdout.isatty() and not table.own_columns:
        kept = most_important(shown, widths, room)
    dropped = [each.column.heading for at, each in enumerate(shown) if at not in kept]
    shown = [shown[at] for at in kept]
    if sum(widths[at] for at in kept) <= room:
        rows = list(zip(*(each.texts[1:] for each in shown), strict=True))
        print_table(table.title, [">" * each.numeric + each.texts[0] for each in shown], rows, most=None)
    else:
        print()
        heading(table.title)
        print(*(f"  {line}" for line in aligned(shown)), sep="\n")
    narrow = f" No room here for {listed(dropped, len(dropped))}." * bool(dropped)
    if notes := (notes_of(shown, table.note) + narrow).strip():
        print(f"  {printable(notes)}")
