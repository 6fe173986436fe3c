"""Changes to a design. Each gives a new one with a schedule, whose notes say what could not be kept.

All raise InputError or DoesNotFit.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from pimviz.design.convert import OnSteps, check_fit, convert, designs_tried, tasks_of
from pimviz.design.design import Design
from pimviz.design.edits import GraphEdits
from pimviz.design.placing import placed_like
from pimviz.design.repricing import priced_for
from pimviz.design.targets import check_weights_fit, grown, sized
from pimviz.hardware.presets import is_ideal
from pimviz.model.errors import DoesNotFit, InputError
from pimviz.model.graph import Graph
from pimviz.model.schedule import Schedule
from pimviz.model.target import Target
from pimviz.model.units import counted, listed
from pimviz.network.layers import Network
from pimviz.network.mapping import LayerMapping, Mappings
from pimviz.pipeline.editing.edits import refit
from pimviz.pipeline.options import SearchOptions


def _edited(made: Design, old: Design) -> Design:
    """A design that was made from the network, with those of the old one's edits that still apply."""
    if old.unedited is None:
        return replace(made, notes=())
    remapped = {layer for layer, mapping in made.mappings.items() if mapping != old.mappings.get(layer)}
    edits, lost = old.edits.carried(old.unedited, made.graph, remapped)
    note = f"The network was cut into other tasks, so your edits to {listed(lost)} could not be kept."
    graph, unedited = edits.apply(made.graph), made.graph if edits else None
    return replace(made, graph=graph, unedited=unedited, notes=(note,) if lost else ())


def _with_pins_noted(design: Design, schedule: Schedule, old: Schedule | None) -> Design:
    lost = [repr(task) for task in (old.pinned if old else ()) if task not in schedule.pinned]
    notes = (f"The pin on {listed(lost)} could not be kept.",) if lost else ()
    return replace(design, schedule=schedule, notes=(*design.notes, *notes))


def remade(design: Design, target: Target, mappings: Mappings | None = None) -> Design:
    """The design's tasks for this target and these mappings, with its edits, and as yet with no schedule."""
    picked = design.picked and target == design.target
    if design.network is None and target != design.target:
        graph, notes = priced_for(design.unedited or design.graph, target)
        if notes:
            unedited = graph if design.unedited else None
            return Design(design.edits.apply(graph), target, unedited=unedited, notes=notes)
    if design.network is None or (target == design.target and mappings in (None, design.mappings)):
        return replace(design, target=target, schedule=None, picked=picked, notes=())
    mappings = design.mappings if mappings is None else mappings
    graph = tasks_of(design.network, target, mappings)
    return _edited(Design(graph, target, None, design.network, mappings, picked=picked), design)


def with_graph(design: Design, graph: Graph) -> Design:
    """After an edit to the tasks or edges."""
    unedited, old = design.unedited or design.graph, design.own_schedule()
    edits = GraphEdits.between(unedited, graph)
    # The edits alone then give this very graph again, down to the order of its edges.
    graph = edits.apply(unedited)
    changed = replace(design, graph=graph, unedited=unedited if edits else None, notes=())
    return _with_pins_noted(changed, refit(graph, design.target, old), old)


def with_mappings(design: Design, mappings: Mappings, afresh: bool = True) -> Design:
    """Give some layers these mappings. Other layers keep theirs, and only the tasks that must move do.

    If the present stages cannot hold them, the graph is cut `afresh`, or else the change is refused.
    """
    if design.network is None:
        raise InputError(
            "only a network's layers have mappings, and this is a task graph. Open an ONNX model."
        )
    changed = remade(design, design.target, {**design.mappings, **mappings})
    old = design.own_schedule()
    schedule = placed_like(changed.graph, changed.target, design.graph, old, afresh, quick=True)
    if schedule.stages < old.stages:
        note = f"The {old.stages} stages could not hold this mapping, so they became {schedule.stages}."
        changed = replace(changed, notes=(*changed.notes, note))
    return _with_pins_noted(changed, schedule, old)


def with_mapping(design: Design, layer: str, mapping: LayerMapping) -> Design:
    return with_mappings(design, {layer: mapping})


def with_target(design: Design, target: Target, progress: OnSteps | None = None) -> Design:
    """Move to another chip, keeping the mappings, stages, protocol, rules, pins and edits if they fit it."""
    target = sized(target, len(design.graph.tasks), design.schedule.stages if design.schedule else 1)
    if (old := design.schedule) is None:
        return remade(design, target).scheduled()
    if design.network is None:
        check_weights_fit(design.graph, target)
        moved = remade(design, target)
        return _with_pins_noted(moved, refit(moved.graph, target, old), old)
    check_fit(design.network, target)
    with suppress(DoesNotFit):
        moved = remade(design, target)
        return _with_pins_noted(moved, placed_like(moved.graph, target, design.graph, old), old)
    chosen = chosen_again(design, progress=progress, target=target)
    note = "The layers' mappings do not fit this chip, so they were chosen again."
    return replace(chosen, notes=(note, *chosen.notes))


def with_network(design: Design, network: Network) -> Design:
    """A decoder with another context or other sequences, keeping all that the user chose."""
    names = {layer.name for layer in network.layers}
    mappings = {name: mapping for name, mapping in design.mappings.items() if name in names}
    graph = tasks_of(network, design.target, mappings)
    changed = _edited(Design(graph, design.target, None, network, mappings, picked=design.picked), design)
    old = design.own_schedule()
    return _with_pins_noted(changed, placed_like(changed.graph, changed.target, design.graph, old), old)


def with_room_for(design: Design, stages: int) -> Design:
    """`ideal`, or a chip that pimviz picked, gains the cores for so many stages. Any other stays."""
    grows = design.picked or is_ideal(design.target)
    if not grows or not design.target.cores < stages <= len(design.graph.tasks):
        return design
    larger = with_target(design, grown(design.target, stages))
    if not design.picked:
        return larger
    note = f"No target was given, so the chip grew to {counted(larger.target.cores, 'core')}."
    return replace(larger, picked=True, notes=(note, *larger.notes))


def _adopted(made: Design, old: Design, options: SearchOptions) -> Design:
    """A design that was made afresh, with what it can keep of the old one's edits."""
    if old.network:
        made = replace(_edited(made, old), picked=old.picked and made.target == old.target)
    return _with_pins_noted(made, refit(made.graph, made.target, made.own_schedule(options)), old.schedule)


def kept_rules(design: Design) -> SearchOptions:
    """Options with the rules of its schedule. A decoder's buffers follow its sequences, so they stay open."""
    left_open = {"buffers"} if design.network and design.network.decoding else None
    return SearchOptions.parse(design.schedule.rules.model_dump(exclude=left_open) if design.schedule else {})


def chosen_again(
    design: Design,
    options: SearchOptions | None = None,
    progress: OnSteps | None = None,
    *,
    target: Target | None = None,
    quick: bool = False,
) -> Design:
    """Choose the mappings and the schedule afresh, by default under the present schedule's rules."""
    target = target or design.target
    options = options or kept_rules(design)
    if design.network is None:
        return _adopted(remade(design, target), design, options)
    made = convert(design.network, target, options=options, progress=progress, quick=quick)
    return _adopted(made, design, options)


def designs_afresh(design: Design, options: SearchOptions) -> Iterator[Design]:
    """Each design that `chosen_again` chooses among, of those that keep all of the user's edits."""
    for made in designs_tried(design.network, design.target, options) if design.network else ():
        with suppress(InputError, DoesNotFit):
            if not (adopted := _adopted(made, design, options)).notes:
                yield adopted
