"""Editing one layer's mapping: the command, and what each choice would give."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from typing import Any

from pimviz.app.state.commands import command
from pimviz.app.state.pipeline.document import PipelineDocument
from pimviz.app.state.pipeline.previews import HOLDS, Answer, Hold, PreviewQuestion
from pimviz.app.state.pipeline.snapshot import EntryResults, Snapshot
from pimviz.design.design import Design
from pimviz.design.mapping.choices import changed, values_of
from pimviz.hardware.residency import held_by
from pimviz.model.errors import InputError
from pimviz.model.schedule import Schedule
from pimviz.model.units import counted, format_ns, listed
from pimviz.model.validation import Name, Positive, Record
from pimviz.network.layers import Layer, Network
from pimviz.network.mapping import Mappings
from pimviz.network.tiling import with_tiles
from pimviz.views.layers.blocks import alike_layers
from pimviz.views.layers.matrix import matrix_picture

# Each field of a mapping on screen, with what it does.
FIELDS = {
    "copies": ("Copies", "Each copy has crossbars of its own, and computes a band of the output."),
    "windows": ("Windows", "Neighbouring windows share a multiply, from shifted kernels side by side."),
    "tile": ("Tile", "The rows and columns of the matrix on one core. Smaller tiles work side by side."),
    "together": ("Together", "Copies on one core, which fire at once."),
    "packed": ("Packed", "The groups of a grouped convolution that share a crossbar's diagonal."),
    "slices": ("Slices", "A copy does its band in so many tasks, so that the next layer can start sooner."),
    "adders": ("Adders", "The tasks that share the adding of partial sums."),
    "on_vector": ("Runs on", "A depthwise convolution can run on the vector unit, with no crossbars."),
}
_MOST_CHOICES, _EDITS_RECALLED = 32, 8


def _words(value: Any) -> str:
    if isinstance(value, bool):
        return "vector unit" if value else "crossbars"
    return "×".join(map(str, value)) if isinstance(value, tuple) else str(value)


def _network(design: Design) -> Network:
    if design.network is None:
        raise InputError("only a network's layers have mappings. Open an ONNX model.")
    return design.network


def _tiled(design: Design) -> Mappings:
    return with_tiles(_network(design), design.target, design.mappings)


class _Trails(dict[int, tuple[Design, ...]]):
    """For each entry that an edit to mappings made, the designs from which only such edits led to it."""


def _trail(document: PipelineDocument, now: Snapshot) -> tuple[Design, ...]:
    """The latest first, from the present one."""
    return now.design, *(document.attached(_Trails) or _Trails()).get(now.entry.number, ())


def _with(document: PipelineDocument, now: Snapshot, changes: Mappings) -> Design:
    """Setting mappings back brings back the schedule that went with them."""
    wanted = {**now.tiled_mappings, **changes}
    same = (each for each in _trail(document, now) if _tiled(each) == wanted)
    return next(same, None) or now.with_mappings(tuple(changes.items()))


def _changed(now: Snapshot, name: str, field: str, value: object) -> Mappings:
    layer = _network(now.design).layer(name)
    if field not in FIELDS:
        raise InputError(f"a mapping has no {field!r}.")
    return {layer.name: changed(layer, now.tiled_mappings[layer.name], now.design.target, field, value)}


def _edit(document: PipelineDocument, label: str, changes: Mappings) -> None:
    trail = _trail(document, document.now)
    document.edit(label, design := _with(document, document.now, changes))
    # Going back forgets the detour.
    first = next((at + 1 for at, each in enumerate(trail) if each is design), 0)
    kept = {at: each for at, each in (document.attached(_Trails) or {}).items() if document.history.get(at)}
    document.attach(_Trails({**kept, document.now.entry.number: trail[first:][:_EDITS_RECALLED]}))


@command("mapping")
def set_mapping(document: PipelineDocument, layer: Name, field: Name, value: Any) -> None:
    changes = _changed(document.now, layer, field, value)
    ((name, mapping),) = changes.items()
    label = document.now.entry.graph.layer_labels.get(name, name)
    _edit(document, f"{label}: {FIELDS[field][0].lower()} {_words(getattr(mapping, field))}", changes)


@command("mapping")
def set_copies(document: PipelineDocument, layer: Name, count: Positive) -> None:
    set_mapping(document, layer, "copies", count)


def _unlike_twins(now: Snapshot, name: str) -> list[str]:
    """The same layer of the other blocks, where it has the same size but another mapping."""
    network, labels, mappings = _network(now.design), now.design.graph.layer_labels, now.tiled_mappings
    names, own = list(labels), network.layer(name)
    groups = ([names[at] for at in each.layers] for each in alike_layers(list(labels.values())))

    def size(layer: Layer) -> object:
        return (
            layer.op,
            layer.shape,
            layer.sliding,
            layer.matrix and (layer.matrix.groups, layer.matrix.height),
        )

    twins = (twin for group in groups if own.name in group for twin in group if twin in mappings)
    return [
        twin
        for twin in twins
        if size(network.layer(twin)) == size(own) and mappings[twin] != mappings[own.name]
    ]


@command("mapping")
def map_blocks_alike(document: PipelineDocument, layer: Name) -> None:
    now = document.now
    twins, mappings = _unlike_twins(now, layer), now.tiled_mappings
    alike = dict.fromkeys(twins, mappings[_network(now.design).layer(layer).name])
    label = f"Map {counted(len(twins), 'other block')} like {now.design.graph.layer_labels.get(layer, layer)}"
    _edit(document, label, alike)


def _thinned(values: list[Any], present: object) -> list[Any]:
    """Those next to the present value, and others evenly spread."""
    at, step = values.index(present), -(-len(values) // (_MOST_CHOICES - 5))
    return [
        value
        for place, value in enumerate(values)
        if not place % step or abs(place - at) <= 2 or value == values[-1]
    ]


def _givers(old: Schedule, new: Schedule) -> str:
    pairs = zip(old.budgets, new.budgets, strict=False)
    stages = [stage for stage, (before, after) in enumerate(pairs) if after < before]
    return f"stage{'s' * (len(stages) > 1)} {listed(stages)}" if stages and old.stages == new.stages else ""


class _Field(Record):
    layer: Name
    field: Name | None = None


class MappingHold(Hold):
    """A position counts along the values that one field of one layer's mapping can take."""

    def __init__(self, document: PipelineDocument, question: PreviewQuestion) -> None:
        super().__init__(document, question)
        held, design = _Field.parse(question.held), self.now.design
        self.layer = _network(design).layer(held.layer)
        self.mapping = self.now.tiled_mappings[self.layer.name]
        choices = values_of(self.layer, self.mapping, design.target)
        self.fields = [field for field in FIELDS if field in choices]
        self.field = held.field if held.field in choices else next(iter(self.fields), None)
        self.values = _thinned(choices[self.field], getattr(self.mapping, self.field)) if self.field else []
        self.present = self.values.index(getattr(self.mapping, self.field)) if self.field else 0
        self._known = self.now.curves.setdefault((self.layer.name, self.field), {})

    def opening(self) -> Answer:
        return {
            "fields": [
                (field, *FIELDS[field], _words(getattr(self.mapping, field))) for field in self.fields
            ],
            "field": self.field,
            "values": [(value, _words(value)) for value in self.values],
            "present": self.present,
            "twins": len(_unlike_twins(self.now, self.layer.name)),
            "matrix": asdict(matrix_picture(self.layer, self.mapping, self.now.design.target)),
        }

    def _design(self, position: int) -> Design:
        if position >= len(self.values):
            raise InputError("there is no such choice.")
        return _with(
            self.document,
            self.now,
            _changed(self.now, self.layer.name, str(self.field), self.values[position]),
        )

    def bound(self, position: int) -> tuple[Answer, EntryResults]:
        """It gives no bound, since the period takes little longer once the tasks are made."""
        design, name = self._design(position), self.layer.name
        old, schedule = self.now.entry.schedule, design.own_schedule()
        mapping, own = _tiled(design)[name], [t for t in design.graph.tasks if t.layer == name]
        elsewhere = {task for task, _ in schedule.core_of.items() - old.core_of.items()}
        moved = len(elsewhere.difference(task.id for task in own))
        takes = counted(held_by(own, schedule), "crossbar")
        cores = counted(len({schedule.core_of[task.id] for task in own}), "core")
        longest = format_ns(max((task.cost_ns for task in own), default=0))
        others = f"{counted(moved, 'other task')} would move" if moved else "no other task moves"
        if schedule.stages < old.stages:
            others = f"{counted(old.stages - schedule.stages, 'cut')} would go, to make room"
        elif givers := _givers(old, schedule):
            others += f", as {givers} would give up cores" if moved else f", as {givers} had idle cores"
        answer: Answer = {
            "sentence": f"{FIELDS[str(self.field)][0]} {_words(self.values[position])}: {takes} on {cores}, "
            f"in tasks of up to {longest}, and {others}.",
            "matrix": vars(matrix_picture(self.layer, mapping, design.target)),
        }
        return answer, EntryResults(design)

    def preparations(self, outcome: EntryResults) -> tuple[Callable[[], object], ...]:
        picture = partial(outcome.picture, self.grouping)
        return outcome.evaluation, outcome.summary, picture, outcome.bound, outcome.layers

    def period(self, position: int, outcome: EntryResults) -> Answer:
        if position not in self._known:
            self._known[position] = super().period(position, outcome)
        return self._known[position]

    def landscape(self) -> Iterator[Answer]:
        """A curve that was seen before is drawn at once."""
        known = dict(self._known)
        yield from known.values()
        nearest = sorted(range(len(self.values)), key=lambda at: abs(at - self.present))[1:]
        yield from self.each_timed(at for at in nearest if at not in known)


HOLDS["mapping"] = MappingHold
