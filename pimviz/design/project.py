"""A project: a design, and the history of edits that led to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

import msgspec
from pydantic import Field

from pimviz.design.convert import mappings_with
from pimviz.design.design import Design
from pimviz.design.shared_graphs import encode, graph_text, read_graph
from pimviz.design.version_1 import mappings_for, with_edits_found
from pimviz.hardware.residency import check_schedule
from pimviz.model.errors import InputError, naming
from pimviz.model.graph import Graph
from pimviz.model.kinds import FileKind
from pimviz.model.schedule import Schedule
from pimviz.model.target import Target
from pimviz.model.validation import Name, Positive, Record, Whole, without_version
from pimviz.network.decoding import with_sequences
from pimviz.network.layers import Network

MAX_HISTORY = 200
_VERSION = 2

Part = TypeVar("Part")


class _Holder:
    """The parts of a design that has a schedule."""

    design: Design

    @property
    def graph(self) -> Graph:
        return self.design.graph

    @property
    def target(self) -> Target:
        return self.design.target

    @property
    def schedule(self) -> Schedule:
        return self.design.own_schedule()


@dataclass(frozen=True)
class Entry(_Holder):
    """One state in a history."""

    number: int
    parent: int | None  # the number of the entry that was edited to make this one
    label: str
    design: Design
    period_ns: float = 0
    estimated: bool = False


class _EntryFile(Record):
    number: Whole
    parent: Whole | None = None
    label: str
    graph: Whole  # this, `unedited` and `target` are positions in the project's lists
    unedited: Whole | None = None
    target: Whole
    picked: bool = False
    # A decoder's: a position in `networks`, where that is not the project's `network`, and its sequences.
    network: Whole | None = None
    sequences: Positive | None = None
    schedule: object  # which holds the mappings
    period_ns: Annotated[float, Field(ge=0, allow_inf_nan=False)]
    estimated: bool = False
    copies: dict[Name, Positive] = Field(default_factory=dict)  # only in version 1


class _ProjectFile(Record):
    kind: Literal["project"]
    name: Name
    current: Whole
    history: list[_EntryFile] = Field(min_length=1, max_length=MAX_HISTORY)
    graphs: list[object] = Field(max_length=2 * MAX_HISTORY)
    targets: list[object] = Field(max_length=MAX_HISTORY)
    network: object = None
    networks: list[object] = Field(default_factory=list, max_length=MAX_HISTORY)  # at other contexts


class _Designs:
    """The parts that a file's entries share."""

    def __init__(self, file: _ProjectFile) -> None:
        self.graphs: list[Graph] = []
        self.targets: list[Target] = []
        self._migrated: dict[object, Design] = {}
        for position, data in enumerate(file.graphs):
            with naming(f"graphs[{position}]"):
                self.graphs.append(read_graph(data, self.graphs[-1] if position else None))
        for position, data in enumerate(file.targets):
            with naming(f"targets[{position}]"):
                self.targets.append(Target.from_json(data))
        with naming("network"):
            self.network = None if file.network is None else Network.from_json(file.network)
            self.networks = [Network.from_json(data) for data in file.networks]

    def of(self, entry: _EntryFile) -> Design:
        graph, target = _pick(self.graphs, entry.graph, "graph"), _pick(self.targets, entry.target, "target")
        schedule, network = Schedule.from_json(entry.schedule), self.network
        network = network if entry.network is None else _pick(self.networks, entry.network, "network")
        network = with_sequences(network, entry.sequences) if network and entry.sequences else network
        if network and schedule.mappings is None:
            key = entry.graph, entry.target, *entry.copies.items()
            if key not in self._migrated:
                saved = Design(graph, target, None, network, mappings_with(network, entry.copies))
                self._migrated[key] = with_edits_found(saved)
            return self._migrated[key].with_schedule(schedule)
        unedited = None if entry.unedited is None else _pick(self.graphs, entry.unedited, "graph")
        mappings = mappings_for(network, schedule) if network else {}
        return Design(graph, target, schedule, network, mappings, unedited, entry.picked)


@dataclass(frozen=True)
class Project(_Holder):
    """A history, whose entries are of one network or of none, and the `number` of its current entry."""

    file_kind: ClassVar = FileKind.PROJECT
    name: str
    history: tuple[Entry, ...]
    current: int

    @property
    def entry(self) -> Entry:
        return next(entry for entry in self.history if entry.number == self.current)

    @property
    def design(self) -> Design:  # type: ignore[override]
        return self.entry.design

    @classmethod
    def of(cls, name: str, design: Design) -> Self:
        """A new project. Raises DoesNotFit if the design has no schedule and none is found."""
        return cls(name, (Entry(0, None, "Open", design.scheduled()),), 0)

    @classmethod
    def from_json(cls, data: object) -> Self:
        """Raises InputError, naming the field, and DoesNotFit if the current schedule overflows a core."""
        file = _ProjectFile.parse(without_version(data, "project", _VERSION))
        designs, history = _Designs(file), dict[int, Entry]()
        for position, entry in enumerate(file.history):
            with naming(f"history[{position}]"):
                if entry.number in history:
                    raise InputError(f"two entries have the number {entry.number}. Give each its own.")
                if entry.parent is not None and entry.parent not in history:
                    raise InputError(f"its parent, {entry.parent}, is no earlier entry. Remove 'parent'.")
                history[entry.number] = Entry(
                    entry.number,
                    entry.parent,
                    entry.label,
                    designs.of(entry),
                    entry.period_ns,
                    entry.estimated,
                )
        if file.current not in history:
            raise InputError(f"current is {file.current}, but no entry has that number. Use one that does.")
        project = cls(file.name, tuple(history.values()), file.current)
        check_schedule(project.schedule, project.graph, project.target)
        return project

    def to_json(self) -> dict[str, Any]:
        return msgspec.json.decode(self.to_bytes(), type=dict)

    def to_bytes(self) -> bytes:
        """Its JSON on one line, which is quick enough to write after each edit."""
        graphs: dict[Graph, int] = {}
        targets: dict[Target, int] = {}
        history, networks = [], [self.design.network]
        for entry in self.history:
            unedited = entry.design.unedited
            history.append(
                {
                    "number": entry.number,
                    "parent": entry.parent,
                    "label": entry.label,
                    "unedited": unedited and graphs.setdefault(unedited, len(graphs)),
                    "graph": graphs.setdefault(entry.graph, len(graphs)),
                    "target": targets.setdefault(entry.target, len(targets)),
                    "picked": entry.design.picked,
                    "schedule": entry.schedule.to_json(),
                    "period_ns": entry.period_ns,
                    "estimated": entry.estimated,
                    **_decoder_fields(entry.design.network, networks),
                }
            )
        network = self.design.network
        file = {
            "kind": "project",
            "version": _VERSION,
            "name": self.name,
            "current": self.current,
            "history": history,
            "graphs": list(map(graph_text, graphs, [None, *graphs])),
            "targets": [target.to_json() for target in targets],
            **({"network": network.to_json()} if network else {}),
            **({"networks": [each.to_json() for each in networks[1:] if each]} if networks[1:] else {}),
        }
        return encode(file)


def _decoder_fields(network: Network | None, networks: list[Network | None]) -> dict[str, int | None]:
    """The first of the `networks` is the project's own. One at a new context is added to them."""
    if network is None or network.decoding is None:
        return {}
    contexts = [each and each.decoding and each.decoding.context for each in networks]
    position = [*contexts, network.decoding.context].index(network.decoding.context)
    if position == len(networks):
        networks.append(network)
    return {"network": position - 1 if position else None, "sequences": network.decoding.sequences}


def _pick(parts: Sequence[Part], position: int, key: str) -> Part:
    if position >= len(parts):
        raise InputError(f"{key} is {position}, but {key}s holds only {len(parts)}, numbered from 0.")
    return parts[position]
