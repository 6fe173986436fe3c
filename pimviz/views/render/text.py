"""How wide a chart's text is, and names cut to fit."""

from collections.abc import Sequence
from unicodedata import east_asian_width

from pimviz.model.labels import abbreviated, initialled

LETTER = 6.2  # the width of a usual letter at 12 pixels
# Helvetica's, in thousandths of its size.
_WIDTHS = {
    letter: width
    for width, letters in {
        222: "ijl'",
        278: " .,:;/ftI![]·",
        333: "r()-",
        500: "cksvxyzJ",
        584: "×+−=<>≥≤≈µ",
        667: "ABEFKLPSTVXYZ&",
        778: "CDGHNOQRUw",
        833: "mM",
        1000: "W%…→←@",
    }.items()
    for letter in letters
}


def text_width(text: str, size: float = 12) -> float:
    """In pixels."""
    wide = (_WIDTHS.get(letter, 1000 if east_asian_width(letter) in "WF" else 556) for letter in text)
    return sum(wide) * size / 1000


def fitted_names(names: Sequence[str], room: float, size: float = 12) -> list[str]:
    """The names of one figure in so many pixels each. If one's container becomes an initial, all do.

    >>> fitted_names(["layers.0.fc1", "layers.0.self_attn.MatMul", "lm_head"], 120)
    ['l.0.fc1', 'l.0.self_attn.MatMul', 'lm_head']
    """
    if any(text_width(name, size) > room and initialled(name) != name for name in names):
        names = [initialled(name) for name in names]

    def cut(name: str) -> str:
        forms = (abbreviated(name, letters) for letters in range(min(len(name), int(room)), 1, -1))
        return next((form for form in forms if text_width(form, size) <= room), name[:1])

    return [cut(name) for name in names]
