"""A sweep: a design mapped and scheduled again for every combination of some figures."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from itertools import product
from math import prod
from threading import Event

from pimviz.design.changes import with_room_for
from pimviz.design.convert import OnSteps
from pimviz.design.design import Design
from pimviz.design.sweep.axes import Value, check_axis, varied
from pimviz.design.sweep.points import Sweep
from pimviz.design.sweep.running import PointSearch, search_points
from pimviz.model.errors import InputError, naming
from pimviz.model.limits import check_count
from pimviz.model.target import Target
from pimviz.network.decoding import with_sequences
from pimviz.network.layers import Network
from pimviz.pipeline.objective import Objective
from pimviz.pipeline.options import SearchOptions

MAX_POINTS = 1_000


def _whole_if_it_is(value: float) -> float:
    """A form gives 16.0 for 16 cores."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _checked(design: Design, axes: Mapping[str, Sequence[float]]) -> dict[str, tuple[Value, ...]]:
    if not axes:
        raise InputError(
            "a sweep needs something to vary. Give values for cores, stages, buffers or a figure."
        )
    for name, values in axes.items():
        check_axis(design, name)
        if not len(values):
            raise InputError(f"the sweep has no values for {name}. Give at least one.")
    check_count(prod(map(len, axes.values())), MAX_POINTS, "sweep points")
    return {name: tuple(dict.fromkeys(map(_whole_if_it_is, values))) for name, values in axes.items()}


def sweep(
    design: Design,
    axes: Mapping[str, Sequence[float]],
    options: SearchOptions | None = None,
    *,
    target: Target | None = None,
    executor: Executor | None = None,
    progress: OnSteps | None = None,
    stop: Event | None = None,
    with_context: Callable[[Network, float], Network] | None = None,
    so_far: Callable[[Sweep], None] | None = None,
) -> Sweep:
    """Search at each combination of the axes' values. Raises InputError before any work is done.

    The values replace figures of `target`, by default the design's. The result is the same on any executor;
    the default uses every processor. Pinned tasks keep their cores, and then layers their mappings.
    `with_context` reads a decoder again, for the axis `context`. The other keywords are those of
    `search_points`.
    """
    checked, options = _checked(design, axes), options or SearchOptions()
    design = with_room_for(design, int(max(axes.get("stages") or [1])))
    Objective.of(options).check(design.target)
    searches, at_context = [], dict[Value, Network]()
    for context in checked.get("context", ()):
        assert with_context and design.network and isinstance(context, int | float)
        with naming("sweep"):
            at_context[context] = with_context(design.network, context)
        if progress:
            progress(0, 1)
    for combination in product(*checked.values()):
        values = dict(zip(checked, combination, strict=True))
        with naming("sweep"):
            network = at_context.get(values.get("context"), design.network)
            if "sequences" in values and network:
                network = with_sequences(network, values["sequences"])
            chip, settings = varied(target or design.target, options, values)
            changed = None if network == design.network else network
            searches.append(PointSearch(values, design, chip, settings, network=changed))
    early = (lambda points: so_far(Sweep.of(checked, points, stopped=True))) if so_far else None
    points = search_points(searches, executor, progress, stop, early)
    return Sweep.of(checked, points, stopped=len(points) < len(searches))
