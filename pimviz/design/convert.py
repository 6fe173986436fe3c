"""From a network and a chip to a design, or to the reason that there is none."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from math import ceil
from typing import TypeAlias

from pimviz.design.design import Design
from pimviz.design.mapping.choices import least_crossbars
from pimviz.design.targets import ROOM_TO_PACK, enough_cores, grown
from pimviz.hardware.presets import PRESETS
from pimviz.model.errors import InputError
from pimviz.model.graph import Graph
from pimviz.model.target import Target
from pimviz.model.units import counted, listed
from pimviz.network.layers import Network
from pimviz.network.mapping import LayerMapping, Mappings
from pimviz.network.tasks import check_mappings, task_graph
from pimviz.network.tiling import crossbar_of, crossbars_needed
from pimviz.pipeline.options import SearchOptions

# Called with the steps done and the total.
OnSteps: TypeAlias = Callable[[int, int], None]


def _held(target: Target) -> int:
    return target.cores * target.weight_capacity


def _needed(network: Network, target: Target, mappings: Mappings | None = None) -> int:
    """The crossbars under these mappings, or else under those that need fewest."""
    crossbar_of(target)
    return (
        least_crossbars(network, target) if mappings is None else crossbars_needed(network, target, mappings)
    )


def _presets_for(network: Network, mappings: Mappings | None = None) -> list[Target]:
    """The presets that hold a network, smallest first."""
    holding = (chip for chip in PRESETS.values() if _needed(network, chip, mappings) <= _held(chip))
    return sorted(holding, key=_held)


def _shortage(who: str, needed: int, target: Target) -> str:
    return (
        f"{who} needs {counted(needed, 'crossbar')} and {target.name or 'the target'} has {_held(target):,} "
        f"({counted(target.cores, 'core')} of {target.weight_capacity:,})"
    )


def check_fit(network: Network, target: Target) -> None:
    """Raise DoesNotFit if no mappings fit. It is a TooFewCores if more cores of the same kind would do."""
    if (needed := _needed(network, target)) <= _held(target):
        return
    presets = [f"{chip.name} ({_held(chip):,})" for chip in _presets_for(network)]
    others = f" The preset{'s' * (len(presets) > 1)} {listed(presets, most=3)} would hold it." * bool(presets)
    raise enough_cores(target, needed, f"{_shortage(network.name, needed, target)}.", others)


def mappings_with(network: Network, copies: Mapping[str, int], mappings: Mappings | None = None) -> Mappings:
    """The mappings, with these numbers of copies. Raises InputError for a number that cannot be."""
    changed = {network.layer(name).name: mapping for name, mapping in (mappings or {}).items()}
    for name, count in copies.items():
        name, most = network.layer(name).name, network.layer(name).most_copies
        if type(count) is not int or not 1 <= count <= most:
            allowed = (
                f"a whole number from 1 to {most:,}" if most > 1 else "1, as it has no rows to share out"
            )
            raise InputError(f"layer {name!r} cannot have {count!r} copies. Give it {allowed}.")
        changed[name] = changed.get(name, LayerMapping()).replace(copies=count)
    return changed


def tasks_of(network: Network, target: Target, mappings: Mappings) -> Graph:
    """The task graph, which depends on these three alone. Raises InputError and DoesNotFit."""
    check_fit(network, target)
    check_mappings(network, target, mappings)
    if (needed := crossbars_needed(network, target, mappings)) > _held(target):
        copied = any(mapping.copies > 1 for mapping in mappings.values())
        what, remedy = ("copies", "remove copies") if copied else ("mappings", "let pimviz choose them")
        shortage = _shortage(f"with these {what} {network.name}", needed, target)
        raise enough_cores(
            target, needed, f"{shortage}.", f" Or {remedy} to free {needed - _held(target):,}."
        )
    return task_graph(network, target, mappings)


def pick_preset(network: Network, least_cores: int = 1, mappings: Mappings | None = None) -> Target:
    """The smallest preset that leaves half of its crossbars for copies, or else the roomiest.

    It gains cores if it must. Raises DoesNotFit only past the limit on cores.
    """

    def filled(chip: Target) -> float:
        return _needed(network, chip, mappings) / _held(chip)

    largest = min(PRESETS.values(), key=lambda chip: (filled(chip), -_held(chip)))
    roomy = (chip for chip in _presets_for(network, mappings) if filled(chip) <= 0.5)
    chip = next((chip for chip in roomy if chip.cores >= least_cores), largest)
    chip = grown(chip, max(least_cores, ceil(filled(chip) * chip.cores * ROOM_TO_PACK)))
    check_fit(network, chip)
    return chip


def convert(
    network: Network,
    target: Target,
    *,
    mappings: Mappings | None = None,
    copies: Mapping[str, int] | None = None,
    replicate: bool = True,
    options: SearchOptions | None = None,
    progress: OnSteps | None = None,
    quick: bool = False,
) -> Design:
    """A layer that `mappings` and `copies` leave out has the default mapping.

    With neither, and with `replicate` set, the mappings are chosen by simulation under `options`, and the
    design has the best schedule that was met. A search, which goes on to try the others, asks for a `quick`
    first one. Raises DoesNotFit, or InputError for a target without crossbars or a wrong mapping.
    """
    if mappings is None and copies is None and replicate:
        if quick:
            return next(designs_tried(network, target, options or SearchOptions()))
        # Only this path needs the scheduler, which is slow to import.
        from pimviz.design.mapping.chooser import choose_mappings

        check_fit(network, target)
        chosen = choose_mappings(network, target, options or SearchOptions(), progress)
        return replace(chosen, notes=(*network.notes, *chosen.notes))
    mappings = mappings_with(network, copies or {}, mappings)
    return Design(tasks_of(network, target, mappings), target, None, network, mappings, notes=network.notes)


def designs_tried(network: Network, target: Target, options: SearchOptions) -> Iterator[Design]:
    """Each design that `convert` chooses among, with its schedule. The first comes quickly."""
    from pimviz.design.mapping.chooser import candidates

    check_fit(network, target)
    return (replace(found.design, notes=network.notes) for found in candidates(network, target, options))
