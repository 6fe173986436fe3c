"""An open kernel: its text, the passes' switches, and their history."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from pimviz.app.state.commands import command
from pimviz.app.state.document import EditedDocument, File
from pimviz.formats.load import read
from pimviz.formats.samples import SAMPLES
from pimviz.formats.text import dump_json, parse_json
from pimviz.kernel.ir.source import Kernel
from pimviz.kernel.options import DEFAULTS, KernelOptions
from pimviz.model.errors import InputError, naming
from pimviz.model.units import counted, listed
from pimviz.model.validation import Name, Whole

if TYPE_CHECKING:
    from pimviz.app.state.kernel_snapshot import KernelSnapshot

# The choice that holds text which has been typed and not built.
UNBUILT = "unbuilt text"


@dataclass(frozen=True)
class KernelEntry:
    number: int
    parent: int | None
    label: str
    kernel: Kernel
    options: KernelOptions
    makespan: int | None = None  # None for a deadlock


def _changed_options(options: KernelOptions) -> dict[str, Any]:
    return options.model_dump(mode="json", exclude_defaults=True)


def read_kernel(content: bytes, name: str) -> Kernel:
    if not isinstance(kernel := read(content, name), Kernel):
        raise InputError("this is not a kernel, which has a 'body'. Open it on the Pipeline page.")
    return kernel


class KernelDocument(EditedDocument[KernelEntry, "KernelSnapshot"]):
    def __init__(self, name: str, sample: str | None, entries: Sequence[KernelEntry], current: int) -> None:
        now = self.worked_out(next(entry for entry in entries if entry.number == current))
        super().__init__(name, sample, entries, now)
        # An entry with a position in its listing, and a node of the control graph.
        self.picked: tuple[int, int] | None = None
        self.node: int | None = None

    @classmethod
    def of(cls, kernel: Kernel, sample: str | None, options: KernelOptions = DEFAULTS) -> "KernelDocument":
        name = SAMPLES[sample].title if sample else kernel.name
        return cls(name, sample, [KernelEntry(0, None, "Open", kernel, options)], 0)

    @classmethod
    def from_files(cls, name: str, sample: str | None, files: Sequence[File]) -> "KernelDocument":
        kept, kernels = parse_json(files[0][1]), [read_kernel(data, file) for file, data in files[1:]]
        entries = [
            KernelEntry(
                **each | {"kernel": kernels[each["kernel"]], "options": KernelOptions.parse(each["options"])}
            )
            for each in kept["history"]
        ]
        return cls(name, sample, entries, kept["current"])

    def files(self) -> Sequence[File]:
        current, entries = self.now.entry.number, self.history.entries
        kernels = {id(entry.kernel): entry.kernel for entry in entries}
        history = [
            vars(entry)
            | {"kernel": list(kernels).index(id(entry.kernel)), "options": _changed_options(entry.options)}
            for entry in entries
        ]
        texts = [(f"{kernel.name}.json", dump_json(kernel.document)) for kernel in kernels.values()]
        return [("history.json", dump_json({"current": current, "history": history})), *texts]

    def worked_out(self, entry: KernelEntry) -> "KernelSnapshot":
        # The passes take a while to import, and the first page does not need them.
        from pimviz.app.state.kernel_snapshot import KernelSnapshot

        return KernelSnapshot.of(entry)

    @property
    def is_precious(self) -> bool:
        return super().is_precious or UNBUILT in self.choices

    def position_in(self, shown: "KernelSnapshot") -> int | None:
        """The chosen instruction, if it was chosen in this listing."""
        entry, position = self.picked or (None, None)
        return position if entry == shown.entry.number else None

    def link(self) -> dict[str, str | None]:
        entry = self.now.entry
        if self.sample is None or entry.kernel is not self.history.entries[0].kernel:
            return {"kernel": None, "kernel_options": None}
        changed = _changed_options(entry.options)
        options = json.dumps(changed, separators=(",", ":")) if changed else None
        return {"kernel": self.sample, "kernel_options": options}

    def follow(self, link: Mapping[str, str]) -> None:
        with naming("The address"):
            options = KernelOptions.parse(
                parse_json(link.get("kernel_options", "{}").encode(errors="replace"))
            )
            self.edit("Open a link", options, self.history.entries[0].kernel)

    def edit(self, label: str, options: KernelOptions, kernel: Kernel | None = None) -> None:
        old = self.now.entry
        if options != old.options or (kernel and kernel.document != old.kernel.document):
            snapshot = self.worked_out(KernelEntry(0, old.number, label, kernel or old.kernel, options))
            self._show(replace(snapshot, entry=self.history.add(snapshot.entry, keep=old.number)))
        self.notice = None


@command("kernel")
def set_switches(document: KernelDocument, switches: dict[Name, Any]) -> None:
    """Flags that were taken out come back, since the listing will be another."""
    words = {True: "on", False: "off"}
    label = listed(
        [
            f"{name} to {words[value] if isinstance(value, bool) else value or 'unlimited'}"
            for name, value in switches.items()
        ]
    )
    document.edit(f"Set {label}", document.now.entry.options.replace(**{"without": ()} | switches))


@command("kernel")
def set_switch(document: KernelDocument, name: Name, value: bool | int | str | None) -> None:
    set_switches(document, {name: value})


@command("kernel")
def try_pool(document: KernelDocument, choice: Whole) -> None:
    """Open a dot of the comparison: its pool's size times two, and 1 more if it merges by overlap."""
    ids, rule = divmod(choice, 2)
    set_switches(document, {"sync": "insert", "ids": ids, "merge": ("delay", "overlap")[rule]})


@command("kernel")
def remove_instructions(document: KernelDocument, entry: Whole, positions: tuple[Whole, ...]) -> None:
    """Take out instructions by their positions in an entry's listing. A second click takes out no others."""
    now = document.now
    if entry == now.entry.number:
        without = now.entry.options.without
        at_first = np.delete(np.arange(len(now.build.listing) + len(without)), sorted(without)).tolist()
        taken = without.union(at_first[at] for at in positions if at < len(at_first))
        document.edit(
            f"Remove {counted(len(positions), 'instruction')}", now.entry.options.replace(without=taken)
        )


@command("kernel")
def put_back(document: KernelDocument) -> None:
    document.edit("Put back the instructions", document.now.entry.options.replace(without=()))


@command("kernel")
def build_text(document: KernelDocument, text: str) -> KernelDocument | None:
    """Keep the switches. A kernel of another name becomes a document of its own."""
    old = document.now.entry
    kernel = read_kernel(text.encode(errors="replace"), f"{old.kernel.name}.json")
    options = old.options.replace(without=(), slots=old.options.slots if kernel.slots else None)
    if kernel.synced_by_hand and not old.kernel.synced_by_hand:
        # Whoever types flags wants those checked, and not replaced.
        options = options.replace(sync="auto")
    other = None
    with naming(kernel.name):
        if kernel.name == old.kernel.name:
            document.edit("Build the text", options, kernel)
        else:
            other = KernelDocument.of(kernel, None, options)
    document.choices = {name: value for name, value in document.choices.items() if name != UNBUILT}
    return other


@command("view")
def pick_instruction(document: KernelDocument, position: int) -> None:
    """Choose an instruction, or let go of the chosen one. A click on an older picture may miss."""
    chosen = position != document.position_in(document.now) and 0 <= position < len(
        document.now.build.listing
    )
    document.picked = (document.now.entry.number, position) if chosen else None


@command("view")
def pick_bar(document: KernelDocument, bar: Whole) -> None:
    if bar < len(bars := document.now.timeline.bars):
        pick_instruction(document, int(bars["text"][bar]))


@command("view")
def pick_node(document: KernelDocument, node: int) -> None:
    document.node = node if node != document.node and node in document.now.entry.kernel.graph.place else None
