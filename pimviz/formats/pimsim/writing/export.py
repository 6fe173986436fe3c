"""From a design to a folder's files, or to the reason that it cannot be written."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from pimviz.design.design import Design
from pimviz.formats.files import write_atomic
from pimviz.formats.pimsim.folder import CORE_FILE, folder_files
from pimviz.formats.pimsim.writing.cores import CoreWriter, Lowering, Message, message_of
from pimviz.formats.pimsim.writing.encoding import Encoder
from pimviz.formats.pimsim.writing.layout import Json, SharedLayout, layer_entries
from pimviz.formats.text import dump_json
from pimviz.hardware.pimsim import NETWORK_FILE, pimsim_departures, write_config
from pimviz.model.errors import DoesNotFit, InputError
from pimviz.model.instructions import MAX_INSTRUCTIONS, InstructionProgram
from pimviz.model.limits import check_count
from pimviz.model.program import Op
from pimviz.model.target import Target
from pimviz.model.units import listed
from pimviz.network.layers import Network
from pimviz.network.tasks import task_plans
from pimviz.network.tiling import crossbar_of
from pimviz.network.wiring import channel_axes
from pimviz.pipeline.lowering.lower import lower, served_tasks

LAYOUT_FILE, CHIP_FILE = "layout.json", "chip.json"
_LAYOUT_VERSION = 1
_EVENT_REGISTERS, _ADDRESSES = 32, 2**31
_COVERED = (
    "A program can hold convolutions, Gemm, pooling, Add, Concat, batch normalisation and common activations"
)


@dataclass(frozen=True)
class PimsimExport:
    """`notes` say what is left to the host, and where pimsim-nn's figures will differ from the schedule's."""

    program: InstructionProgram
    files: dict[str, bytes] = field(repr=False)
    notes: tuple[str, ...]

    def save(self, folder: Path) -> None:
        """Write the files, in place of any program that pimviz wrote there before. Raises InputError."""
        check_folder(folder)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for path in folder.iterdir():
                if CORE_FILE.fullmatch(path.name):
                    path.unlink()
        except OSError as error:
            raise InputError(
                f"{folder} cannot be written ({error.strerror}). Choose another place."
            ) from None
        for name, data in self.files.items():
            write_atomic(folder / name, data)


def check_folder(folder: Path) -> None:
    """Raise InputError unless writing a program there would overwrite nothing but an earlier one."""
    try:
        if folder.exists() and not (folder / LAYOUT_FILE).is_file() and any(folder.iterdir()):
            raise InputError(f"{folder} holds other files. Name a new or empty folder for the program.")
    except OSError as error:
        raise InputError(f"{folder} cannot hold a program ({error.strerror}). Name a folder.") from None


def _host_steps(network: Network) -> list[str]:
    """The layers whose Softmax nothing reads. Raises InputError for any other Softmax."""
    read = {
        name for layer in network.layers for step in layer.steps for each in step.sources for name in each
    }
    found = [(layer, step) for layer in network.layers for step in layer.steps if step.op == "Softmax"]
    if inner := [layer.name for layer, step in found if step.tensor in read]:
        raise InputError(
            f"no program can be written for Softmax before the end (layer {inner[0]!r}). {_COVERED}."
        )
    return [layer.name for layer, _ in found]


def check_network(network: object) -> Network:
    """Raise InputError, naming each op that stands in the way, unless a program can be written for it."""
    if not isinstance(network, Network):
        raise InputError(
            "only a network can be written as a program, and this is a task graph. Open an ONNX model."
        )
    if not network.outputs:
        raise InputError(
            f"{network.name} was saved without its ops, which a program needs. Open its ONNX file."
        )
    found: dict[str, str] = {}
    for layer, (_, obstacle) in channel_axes(network).items():
        if obstacle:
            found.setdefault(obstacle, f"{obstacle} (layer {layer!r})")
    found |= {name: f"the rearranged output {name!r}" for name, tensors in network.outputs if not tensors}
    if found:
        raise InputError(f"no program can be written for {listed(list(found.values()), most=4)}. {_COVERED}.")
    _host_steps(network)
    return network


def check_target(target: Target) -> None:
    if crossbar_of(target).lumped:
        raise InputError(
            f"{target.name or 'the target'} times its crossbars by mvm_ns, which prices no instructions. "
            "Use a preset such as 'pimcomp', a config.json, or a target with fire_ns or converters."
        )


def check_design(design: Design) -> Network:
    """The checks that need no program. Raises InputError."""
    network = check_network(design.network)
    check_target(design.target)
    if design.unedited is not None:
        raise InputError("tasks or edges were edited, so they no longer compute the model. Undo those edits.")
    if design.schedule and design.schedule.buffers > 1:
        raise InputError("deeper buffers need register presets, which pimsim-nn lacks. Set buffers to 1.")
    return network


def _lowering(design: Design, network: Network) -> Lowering:
    graph, target, schedule = design.graph, design.target, design.own_schedule()
    program, plans = lower(graph, schedule, target), list(task_plans(network, target, design.mappings))
    check_count(
        sum(count.times for task in graph.tasks for count in task.ops), MAX_INSTRUCTIONS, "instructions"
    )
    if (registers := int(program.registers["number"].max(initial=0)) + 1) > _EVENT_REGISTERS:
        raise DoesNotFit(
            f"a core needs {registers} event registers, and pimsim-nn has {_EVENT_REGISTERS}. Use the "
            f"routing links, or schedule for a target with {_EVENT_REGISTERS} registers."
        )
    width, stored, end = crossbar_of(target).activation_bytes, dict[Message, int](), 0
    for amount, carries in program.events[program.events["op"] == Op.STORE][["amount", "carries"]].tolist():
        if message := message_of(graph, program, carries):
            stored[message], end = end, end + amount // width
    shared, ids = SharedLayout(network, plans, end, width), dict[tuple[str, int], str]()
    check_count((end + shared.sample_elements) * width, _ADDRESSES, "bytes of shared memory")
    firsts = {str(task.layer): at for at, task in reversed(list(enumerate(graph.tasks)))}
    ids |= {(str(task.layer), at - firsts[str(task.layer)]): task.id for at, task in enumerate(graph.tasks)}
    served, encoder = (
        served_tasks(graph, target, program).tolist(),
        Encoder(crossbar_of(target), shared.sample_elements),
    )
    by_id = {plan.task.id: plan for plan in plans}
    return Lowering(graph, program, by_id, ids, schedule.core_of, served, stored, shared, encoder)


def _layout_file(layout: Json) -> bytes:
    """JSON with an entry a line, since there are thousands."""
    lines = (
        f"{json.dumps(key)}: "
        + (
            "[\n  " + ",\n  ".join(map(json.dumps, value)) + "\n]"
            if isinstance(value, list)
            else json.dumps(value)
        )
        for key, value in layout.items()
    )
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def export(design: Design) -> PimsimExport:
    """Raises InputError, and DoesNotFit if a core's buffers overflow its local memory."""
    network, target = check_design(design), design.target
    lowering, crossbar = _lowering(design, network), crossbar_of(target)
    cores = [CoreWriter(lowering, core).write() for core in range(target.cores)]
    fullest = max(range(target.cores), key=lambda core: cores[core].local_bytes)
    if cores[fullest].local_bytes > (room := min(target.local_bytes or _ADDRESSES, _ADDRESSES)):
        raise DoesNotFit(
            f"the buffers of core {fullest} take {cores[fullest].local_bytes:,} bytes side by side, and its "
            f"local memory has {room:,}. Give its layers more copies or slices, or raise local.bytes."
        )
    groups = [[entry["crossbars"] for entry in core.groups] for core in cores]
    program = InstructionProgram.of_cores([core.code for core in cores], groups)
    layout = {
        "version": _LAYOUT_VERSION,
        "model": network.name,
        "element_bytes": crossbar.activation_bytes,
        "sample_bytes": lowering.shared.sample_elements * crossbar.activation_bytes,
        "local_bytes": cores[fullest].local_bytes,
        "inputs": lowering.shared.inputs,
        "outputs": lowering.shared.outputs,
        "layers": [{"name": name, **entry} for name, entry in layer_entries(network).items()],
        "array_groups": [entry for core in cores for entry in core.groups],
        "constants": [entry for core in cores for entry in core.constants],
    }
    chip, links = write_config(target)
    files = {LAYOUT_FILE: _layout_file(layout), **folder_files(program), CHIP_FILE: dump_json(chip)}
    notes = [
        f"The Softmax of {name!r} is left to the host: the program stores its input."
        for name in _host_steps(network)
    ]
    if lowering.program.registers["preset"].any():
        notes.append("Signals stand in for register presets, which may lengthen the period. Links need none.")
    if crossbar.at_once > 1:
        notes.append(
            "A task's cost lets only its multiplies overlap, so the program may run somewhat quicker."
        )
    if departures := pimsim_departures(target):
        notes.append(f"pimsim-nn will time this chip otherwise than pimviz: {'; '.join(departures)}.")
    return PimsimExport(program, files | {NETWORK_FILE: json.dumps(links).encode()}, tuple(notes))
