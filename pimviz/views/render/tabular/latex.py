"""A fitted table as LaTeX, which needs no package but booktabs."""

import re
from collections.abc import Iterator, Sequence

from pimviz.views.render.tabular.cells import Printed
from pimviz.views.render.tabular.fitting import GAP, Fitted, heading_lines, span, widths_of
from pimviz.views.render.tabular.type_widths import points

_TEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "*": "{*}",
        "<": "$<$",
        ">": "$>$",
        "×": r"$\times$",
        "µ": r"$\mu$",
        "²": "$^2$",
        "≈": r"$\approx$",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
        "−": "$-$",
        "→": r"$\to$",
        "–": "--",
        "…": r"\ldots{}",
    }
)
# A table is stretched until its columns are so many points apart, and its notes take so few lines.
_EASY_GAP, _NOTE_LINES = 14, 2


def _text(text: str) -> str:
    return " ".join(re.sub("[\x00-\x1f\x7f]", " ", text).split()).translate(_TEX)


def _cell(text: str, width: float, numeric: bool) -> str:
    """A text that is too long wraps at its joints, or anywhere in a word that is too long itself."""
    if points(text) <= width + 0.01:
        return _text(text)
    words = []
    for word in text.split():
        pieces = re.split(r"(?<=[._/])(?=\D)", word)
        pieces = [part for piece in pieces for part in (piece if points(piece) > width else [piece])]
        words.append(r"\allowbreak{}".join(map(_text, pieces)))
    side = r"\raggedleft" if numeric else r"\raggedright\hangindent=1em"
    return rf"\parbox[t]{{{width:.1f}pt}}{{{side}\strut {' '.join(words)}\strut}}"


def _one_line_width(part: Sequence[Printed]) -> float:
    return span(max(map(points, each.texts)) for each in part)


def _tabular(part: Sequence[Printed], room: float) -> Iterator[str]:
    if _one_line_width(part) <= room:
        headings, widths = [(each.texts[0], "") for each in part], [room] * len(part)
    else:
        headings, widths = [heading_lines(each) for each in part], widths_of(part, room)

    def line(texts: Sequence[str]) -> str:
        return " & ".join(map(_cell, texts, widths, (each.numeric for each in part))) + r" \\"

    layout = "".join("lr"[each.numeric] for each in part)
    yield rf"\begin{{tabular*}}{{\linewidth}}{{@{{\extracolsep{{\fill}}}}{layout}@{{}}}}"
    yield r"\toprule"
    yield from (line(texts) for texts in zip(*headings, strict=True) if any(texts))
    yield r"\midrule"
    yield from map(line, zip(*(each.texts[1:] for each in part), strict=True))
    yield r"\bottomrule"
    yield r"\end{tabular*}\par\smallskip"


def to_latex(table: Fitted) -> str:
    easy = max(_one_line_width(part) + (_EASY_GAP - GAP) * (len(part) - 1) for part in table.parts)
    width = min(max(easy, points(table.notes) / _NOTE_LINES), table.room)
    lines = [
        r"% Needs \usepackage{booktabs}.",
        table.omissions and f"% {_text(table.omissions)}",
        rf"\noindent\begin{{minipage}}{{{width:.1f}pt}}",
        rf"\fontsize{{8}}{{9.5}}\selectfont\setlength{{\tabcolsep}}{{{GAP / 2:g}pt}}\raggedright",
        *(line for part in table.parts for line in _tabular(part, table.room)),
        _text(table.notes),
        r"\end{minipage}",
    ]
    return "".join(f"{line}\n" for line in lines if line)
