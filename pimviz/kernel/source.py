"""A kernel before it is unrolled: a control graph of statements, and who reads and writes each value."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from pimviz.kernel.control import ControlGraph
from pimviz.kernel.machine import Generation
from pimviz.kernel.statements import Barrier, Flag, Loop, Operation, Rendezvous, Statement
from pimviz.model.validation import Record, Whole

ROOT = 0


class Hardware(Record):
    """The chip's generation, and the cycles for which each kind of sync holds its pipes."""

    generation: Generation = "910"
    flag_cycles: Whole = 0
    barrier_cycles: Whole = 0
    rendezvous_cycles: Whole = 0


@dataclass(frozen=True, eq=False)
class Kernel:
    """Node `n` of the graph holds `statements[n]`. Node 0 is the kernel itself.

    `parameters` are given at launch: unrolling reads them, but hoisting must be right for any values.
    """

    graph: ControlGraph = field(repr=False)
    statements: Sequence[Statement] = field(repr=False)
    hardware: Hardware = field(default_factory=Hardware)
    parameters: Mapping[str, int] = field(default_factory=dict)
    name: str = ""
    description: str = ""
    # The JSON that it was read from, for an editor.
    document: object = field(default=None, repr=False)

    @cached_property
    def synced_by_hand(self) -> bool:
        return not {Flag, Barrier, Rendezvous}.isdisjoint(map(type, self.statements))

    @cached_property
    def slots(self) -> int | None:
        """The most slots that an access rotates through, or None if none does."""
        ops = (op for op in self.statements if isinstance(op, Operation))
        return max(
            (access.slots for op in ops for access in op.reads + op.writes if access.slots), default=None
        )

    def loops_around(self, node: int) -> list[int]:
        """Innermost first."""
        return [outer for outer in self.graph.lineage(node)[1:] if isinstance(self.statements[outer], Loop)]

    def reads_of(self, name: str, within: int = ROOT) -> Sequence[int]:
        """The nodes of a container that read a value. A loop reads its own condition."""
        return self._readers.get((within, name), ())

    def writes_to(self, name: str, within: int = ROOT) -> Sequence[int]:
        """The nodes of a container that write a value, at any depth. A loop writes its own counter."""
        return self._writers.get((within, name), ())

    @cached_property
    def _readers(self) -> Mapping[tuple[int, str], list[int]]:
        return self._index(lambda statement: statement.values_read())

    @cached_property
    def _writers(self) -> Mapping[tuple[int, str], list[int]]:
        return self._index(lambda statement: statement.values_written())

    def _index(self, names: Callable[[Statement], Iterable[str]]) -> Mapping[tuple[int, str], list[int]]:
        index: dict[tuple[int, str], list[int]] = {}
        for node in self.graph.walk():
            for name in names(self.statements[node]):
                for outer in self.graph.lineage(node):
                    index.setdefault((outer, name), []).append(node)
        return index
