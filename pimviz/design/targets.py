"""The chip that pimviz picks when the user gives none, and a given chip with other numbers of cores."""

from math import ceil, isqrt
from typing import Any

from pimviz.design.repricing import was_made_for
from pimviz.hardware.figures import figures_of, with_figures
from pimviz.hardware.presets import IDEAL, PRESETS, ideal, is_ideal
from pimviz.hardware.residency import demand_of, filling_cuts
from pimviz.hardware.topology import mesh_shape
from pimviz.model.errors import DoesNotFit, InputError
from pimviz.model.graph import Graph
from pimviz.model.instructions import InstructionProgram
from pimviz.model.limits import MAX_CORES, MAX_VALUE
from pimviz.model.program import Program
from pimviz.model.target import Target
from pimviz.model.units import counted

# The mesh for graphs of up to so many tasks.
_MESHES = ((8, (2, 2)), (32, (2, 4)), (128, (4, 4)), (1_000, (4, 8)), (MAX_VALUE, (8, 8)))
_MEMORY = {"read_ns": 17, "write_ns": 23, "request_ns": 2, "response_ns": 3}
# Weights that fill every core to the brim pack badly, or not at all.
ROOM_TO_PACK = 1.1


class TooFewCores(DoesNotFit):
    """The weights need more cores than there are. `target` is the same kind of chip, with enough."""

    def __init__(self, message: str, target: Target) -> None:
        super().__init__(message)
        self.target = target

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (str(self), self.target)


def enough_cores(target: Target, weights: int, shortage: str, others: str = "") -> DoesNotFit:
    """The refusal of a target that cannot hold so many weights, with the chip that would."""
    least = ceil(weights / target.weight_capacity) if target.weight_capacity else MAX_CORES + 1
    if least > MAX_CORES:
        return DoesNotFit(
            f"{shortage} Raise weight_capacity to {ceil(weights / target.cores):,} or more.{others}"
        )
    try:
        larger = grown(target, ceil(least * ROOM_TO_PACK))
    except InputError:
        return DoesNotFit(f"{shortage} It needs a chip of at least {least:,} such cores.{others}")
    return TooFewCores(f"{shortage} {larger.cores:,} such cores would hold it.{others}", larger)


def check_weights_fit(graph: Graph, target: Target) -> None:
    """Raise TooFewCores if every task fits a core, but not all of them fit the chip."""
    total, capacity = sum(graph.weight_sizes.values()), target.weight_capacity
    if total > capacity * target.cores and (cores := _cores_filled(graph, target)):
        shortage = (
            f"the tasks need {counted(total, target.weight_unit)} and {counted(target.cores, 'core')} "
            f"hold{'s' * (target.cores == 1)} {capacity * target.cores:,}."
        )
        raise enough_cores(target, cores * capacity, shortage)


def resized(target: Target, cores: int, mesh: tuple[int, int] | None = None) -> Target:
    """A row stays a row, and any other mesh becomes the squarest. Raises InputError.

    Figures that are given core by core can only be cut short.
    """
    if cores == target.cores or cores not in range(1, MAX_CORES + 1):
        return target.replace(cores=cores)
    changes: dict[str, Any] = {"cores": cores}
    for name, by_core in figures_of(target).items():
        if isinstance(by_core, tuple) and name != "link_ns.mesh":
            if cores > target.cores and (len(set(by_core)) > 1 or isinstance(by_core[0], tuple)):
                raise _unknown_cores(name, "a mesh" if name == "link_ns" else "one number", target)
            kept = [each[:cores] if isinstance(each, tuple) else each for each in by_core[:cores]]
            changes[name] = kept if cores < target.cores else by_core[0]
    if shape := mesh_shape(target):
        short = 1 if _is_row(shape) else _short_side(cores)
        changes["link_ns.mesh"] = mesh or _laid_like(shape, short, cores)
    return with_figures(target, changes)


def sized(target: Target, tasks: int, least_cores: int = 1) -> Target:
    """Plain `ideal` gets a core a task, up to 64, or the cores that are asked for. Any other chip stays."""
    return ideal(min(max(min(tasks, IDEAL.cores), least_cores), MAX_CORES)) if target == IDEAL else target


def grown(target: Target, least_cores: int, exactly: bool = False) -> Target:
    """The same kind of chip with at least so many cores, in whole rows. Raises InputError."""
    shape, cores = mesh_shape(target), min(least_cores, MAX_CORES)
    if cores <= target.cores:
        return target
    if is_ideal(target):
        return ideal(cores)
    if shape is None:
        raise _unknown_cores("link_ns", "a mesh", target)
    short = 1 if _is_row(shape) else _short_side(cores) if exactly else isqrt(cores)
    cores = min(short * ceil(cores / short), MAX_CORES)
    rows, columns = _laid_like(shape, 1 if cores % short else short, cores)
    generic = target.name == _mesh_name(*shape)
    name = _mesh_name(rows, columns) if generic else target.name and f"{target.name} (cores {cores})"
    registers = max(target.registers, target.registers + 2 * (cores - target.cores) if generic else 0)
    return resized(target, cores, (rows, columns)).replace(name=name, registers=registers)


def _short_side(cores: int) -> int:
    """Of the squarest mesh that has just so many."""
    return max(side for side in range(1, isqrt(cores) + 1) if cores % side == 0)


def _is_row(shape: tuple[int, int]) -> bool:
    return min(shape) == 1 and max(shape) > 3


def _laid_like(shape: tuple[int, int], short_side: int, cores: int) -> tuple[int, int]:
    wide = shape[0] <= shape[1]
    return (short_side, cores // short_side) if wide else (cores // short_side, short_side)


def _unknown_cores(field: str, remedy: str, target: Target) -> InputError:
    return InputError(
        f"{field} gives figures for {target.cores} cores, and says nothing of more. "
        f"Use up to {target.cores} cores, or give {field} as {remedy}."
    )


def picked_note(target: Target) -> str:
    """Tell the user which target was picked for want of their own."""
    cores = counted(target.cores, "core")
    if target.crossbar:
        return f"No target was given, so pimviz picked the preset {target.name!r}: {cores}."
    return (
        f"No target was given, so pimviz picked a generic chip, {target.name!r}: {cores} that hold any "
        f"weights, with {target.flit_bytes:,}-byte flits and memory words. Give a target to time a real one."
    )


def pick_target(graph: Graph, least_cores: int = 1) -> Target:
    """A preset for a converted network. For any other graph, a mesh for its size that holds any weights.

    >>> from pimviz.model.graph import Task
    >>> pick_target(Graph((Task(id="a", cost_ns=5, weights={"w": 100}),), ())).name
    'mesh-2x2'
    """
    least_cores = min(least_cores, len(graph.tasks), MAX_CORES)
    # The tasks of a converted network have layers, and their weights count crossbars.
    if all(task.layer for task in graph.tasks):
        chips = [chip for chip in PRESETS.values() if chip.crossbar and chip.cores >= least_cores]
        for chip in sorted(
            chips, key=lambda chip: (not was_made_for(graph, chip), chip.cores * chip.weight_capacity)
        ):
            if 0 < _cores_filled(graph, chip) <= chip.cores:
                return chip
    rows, columns = next(mesh for most, mesh in _MESHES if len(graph.tasks) <= most)
    columns = max(columns, ceil(least_cores / rows))
    registers = max(128, _power_of_two(graph.edge_count + 2 * rows * columns))
    return _mesh(rows, columns, MAX_VALUE, registers, _word_bytes(graph))


def pick_program_target(program: Program | InstructionProgram) -> Target:
    """A generic chip with the cores and the registers that a program uses, or for instructions PIMCOMP's."""
    if isinstance(program, InstructionProgram):
        chip = grown(PRESETS["pimcomp"], program.cores_needed)
        return chip.replace(weight_capacity=max(chip.weight_capacity, *map(sum, program.groups)))
    cores = 1 + max(
        program.cores - 1, program.events["peer"].max(initial=0), program.registers["core"].max(initial=0)
    )
    rows = max(rows for rows in range(1, int(cores**0.5) + 1) if cores % rows == 0)
    registers = int(program.registers["number"].max(initial=127)) + 1
    return _mesh(rows, int(cores) // rows, 0, registers, 64)


def _cores_filled(graph: Graph, target: Target) -> int:
    """The cores that the weights take if tasks fill them in order; 0 if none do, or one is too large."""
    if not 0 < max(demand_of([task]) for task in graph.tasks) <= target.weight_capacity:
        return 0
    return 1 + len(filling_cuts([graph.tasks[task] for task in graph.order], target))


def _word_bytes(graph: Graph) -> int:
    """Wide enough that a mean edge passes through the shared memory in a quarter of a mean task's time."""
    sizes = [edge.bytes for edge in graph.edges]
    sizes += [size for task in graph.tasks for size in (task.load_bytes, task.store_bytes) if size]
    mean_ns = sum(task.cost_ns for task in graph.tasks) / len(graph.tasks)
    words = max(1.0, mean_ns / 4 / sum(_MEMORY.values()))
    return max(64, _power_of_two(ceil(sum(sizes) / max(1, len(sizes)) / words)))


def _power_of_two(least: int) -> int:
    return least and min(MAX_VALUE, 1 << (least - 1).bit_length())


def _mesh_name(rows: int, columns: int) -> str:
    return f"mesh-{rows}x{columns}"


def _mesh(rows: int, columns: int, capacity: int, registers: int, word_bytes: int) -> Target:
    return Target.parse(
        {
            "name": _mesh_name(rows, columns),
            "cores": rows * columns,
            "weight_capacity": capacity,
            "registers": registers,
            "signal_ns": 1,
            "control_bytes": 1,
            "flit_bytes": word_bytes,
            "link_ns": {"mesh": (rows, columns), "hop_ns": 1},
            "memory": {"word_bytes": word_bytes, **_MEMORY},
        }
    )
