"""The rows of a chart that ranks layers: the heaviest, and one for the rest."""

from collections.abc import Sequence
from typing import NamedTuple

from pimviz.model.units import counted
from pimviz.views.layers.blocks import heaviest
from pimviz.views.layers.owners import Owners
from pimviz.views.render.chart import Pick
from pimviz.views.render.framing import Framing

NO_LAYER = "barriers and buffers"
_MOST_ROWS = 12
_LEAST_SHARE = 0.0005  # less would be written as 0.0%
_LONGEST_REST = 1.5  # times the longest bar


class Ranked(NamedTuple):
    """A row `flattens` the others if its bar would be far longer than theirs, and is then only a number."""

    label: str
    layers: list[int]
    pick: Pick
    flattens: bool = False


def ranked_rows(owners: Owners, amounts: Sequence[float], framing: Framing) -> list[Ranked]:
    groups, whole = heaviest(owners.labels, amounts), sum(amounts)
    totals = [sum(amounts[at] for at in group.layers) for group in groups]
    most = max((framing.height - 36) // 12 - 2, 1) if framing.height else _MOST_ROWS
    most = min(most + (len(groups) == most + 1), sum(total >= _LEAST_SHARE * whole for total in totals) or 1)
    rows = [
        Ranked(each.counted, each.layers, Pick(layer=owners.names[max(each.layers, key=amounts.__getitem__)]))
        for each in groups[:most]
    ]
    if sum(totals[most:]) > _LEAST_SHARE * whole:
        rest = [at for group in groups[most:] for at in group.layers]
        flattens = sum(totals[most:]) > _LONGEST_REST * totals[0]
        rows.append(Ranked(counted(len(rest), "other layer"), rest, Pick(), flattens))
    return rows


def blocks_words(rows: Sequence[Ranked]) -> str:
    """What a count after a name means, if any row has one."""
    return "; ×n sums n blocks" * any(row.pick.layer and row.layers[1:] for row in rows)
