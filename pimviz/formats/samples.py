"""The samples that ship with pimviz, by name."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pimviz.formats.load import Document, read
from pimviz.formats.text import parse_json
from pimviz.model.errors import InputError
from pimviz.model.target import Target

_PACKAGE = Path(__file__).parent.parent
# A wheel has the folder inside the package, and a checkout beside it.
FOLDER = (_PACKAGE if (_PACKAGE / "sample_graphs").is_dir() else _PACKAGE.parent) / "sample_graphs"


@dataclass(frozen=True)
class Sample:
    """`file` is a path within the samples' folder. `target` is another, or a preset's name."""

    name: str
    title: str
    file: str
    target: str | None
    kind: Literal["network", "graph", "program", "periodic", "kernel"]

    def read(self) -> Document:
        return read(sample_bytes(self.file), self.file)

    def read_target(self) -> Target | None:
        """The target that the sample goes with."""
        if self.target is None:
            return None
        if self.target.endswith(".json"):
            name = Path(self.target).name.partition(".")[0]
            return Target.from_json({"name": name} | parse_json(sample_bytes(self.target)))
        from pimviz.model.presets import PRESETS

        return PRESETS[self.target]


def _graph(name: str, title: str, target: str = "near") -> Sample:
    return Sample(name, title, f"{name}.json", f"{target}.target.json", "graph")


SAMPLES: Mapping[str, Sample] = {
    sample.name: sample
    for sample in (
        _graph("uneven-chain", "A chain of uneven tasks"),
        _graph("diamond", "A fork and a join"),
        _graph("skip-edge", "A chain with an edge that skips ahead"),
        _graph("slow-memory", "A chain on a chip with slow shared memory", "near-slow"),
        _graph("three-weights", "Weights that force tasks apart"),
        _graph("front-heavy", "A chain with its work at the front"),
    )
}
DEFAULT_SAMPLE = "diamond"


def sample_bytes(file: str) -> bytes:
    """The content of a file in the samples' folder. Raises InputError for any other name."""
    # Only listed names are opened, so that a name from a web address can reach no other file.
    shipped = {path.relative_to(FOLDER).as_posix(): path for path in FOLDER.rglob("*") if path.is_file()}
    if file not in shipped:
        raise InputError(f"there is no sample file {file!r:.80}. `pimviz samples` lists the samples.")
    return shipped[file].read_bytes()
