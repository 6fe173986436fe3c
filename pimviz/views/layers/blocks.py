"""Layers that are the same layer of repeated blocks, counted together."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

# A container, the numbers of a block in it, and a layer's name inside that block.
_IN_BLOCK = re.compile(r"(\D*)\d+(?:[._]\d+)*([._/])([A-Za-z].*)", re.DOTALL)
# A layer with more than this share of all its like is the cause by itself.
_DOMINANT = 2 / 3


class Alike(NamedTuple):
    """Layers by their numbers, and the name that they share."""

    label: str
    layers: list[int]

    @property
    def counted(self) -> str:
        return self.label + f" ×{len(self.layers)}" * (len(self.layers) > 1)


def alike_layers(labels: Sequence[str]) -> list[Alike]:
    """Every layer once, with those whose names differ only in the number of their block.

    >>> [each.counted for each in alike_layers(["fc", "h.0.mlp", "h.0.fc", "h.1.mlp", "h.1.fc", "h.1.ln"])]
    ['fc', 'mlp ×2', 'h.*.fc ×2', 'h.1.ln']
    """
    members: dict[tuple[str, ...], list[int]] = {}
    for at, label in enumerate(labels):
        found = _IN_BLOCK.fullmatch(label)
        members.setdefault(found.groups() if found else (str(at), "", label), []).append(at)
    uses = Counter(inner for container, _, inner in members if " " not in container)

    def name(container: str, joint: str, inner: str) -> str:
        # "Add after res2_0_branch2c" is not a branch2c.
        return inner if uses[inner] == 1 and " " not in container else f"{container}*{joint}{inner}"

    return [Alike(name(*key) if own[1:] else labels[own[0]], own) for key, own in members.items()]


def heaviest(labels: Sequence[str], amounts: Sequence[float]) -> list[Alike]:
    """The layers with any amount, the most first. Those alike count together, unless one dominates them.

    >>> labels = "h.0.a", "h.1.a", "h.0.b", "h.1.b", "head"
    >>> [each.counted for each in heaviest(labels, [4, 4, 6, 1, 7])]
    ['a ×2', 'head', 'h.0.b', 'h.1.b']
    """
    groups = []
    for label, layers in alike_layers(labels):
        own = sorted((at for at in layers if amounts[at]), key=amounts.__getitem__)
        other = ""
        while own and amounts[own[-1]] > _DOMINANT * sum(amounts[at] for at in own):
            groups.append(Alike(labels[own[-1]], [own.pop()]))
            other = "other "
        if own:
            groups.append(Alike(other + label, sorted(own)))
    return sorted(groups, key=lambda group: -sum(amounts[at] for at in group.layers))
