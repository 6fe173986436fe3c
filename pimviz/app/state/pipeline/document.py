"""A pipeline and its history."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pimviz.app.state.commands import Notice
from pimviz.app.state.document import EditedDocument, File
from pimviz.app.state.pipeline.links import design_in, state_of
from pimviz.app.state.pipeline.snapshot import EntryResults, Snapshot
from pimviz.design.design import Design
from pimviz.design.project import Entry, Project
from pimviz.model.schedule import Schedule
from pimviz.model.units import format_ns
from pimviz.pipeline.options import SearchOptions
from pimviz.views.pipeline.stages import Grouping, suited

TAKEN_BACK = Notice(
    "This was found before your latest changes, and is shown without them. Undo brings them back."
)


class PipelineDocument(EditedDocument[Entry, Snapshot]):
    """Only a command, or the commit of a job, may call `edit`, `record` and `go`."""

    def __init__(self, project: Project, sample: str | None = None) -> None:
        entries = [replace(each, design=replace(each.design, notes=())) for each in project.history]
        now = Snapshot.of(next(each for each in entries if each.number == project.current))
        super().__init__(project.name, sample, entries, now)
        # What releasing the held cut would give.
        self.previewed: EntryResults | None = None
        self._linked: tuple[Entry | None, str] = (None, "")

    def worked_out(self, entry: Entry) -> Snapshot:
        return Snapshot.of(entry, self.previewed)

    @property
    def grouping(self) -> Grouping:
        return suited(self.now.entry.graph, self.choices.get("grouping"))

    @property
    def project(self) -> Project:
        # An entry joins the history before it is shown, so this order needs no lock.
        current = self.now.entry.number
        return Project(self.name, self.history.entries, current)

    def narrowed(self, options: SearchOptions) -> SearchOptions:
        """The options of a search, within what this document allows."""
        return options

    def files(self) -> Sequence[File]:
        return [("project.json", self.project.to_bytes())]

    def link(self) -> dict[str, str | None]:
        entry, linked = self.now.entry, self._linked
        if self.sample and linked[0] is not entry:
            linked = self._linked = entry, state_of(self.sample, entry)
        return {"sample": self.sample, "state": linked[1] or None}

    def follow(self, link: Mapping[str, str]) -> None:
        assert self.sample
        design, sent_ns = design_in(self.sample, link.get("state", ""))
        if earlier := [entry for entry in self.history.entries if entry.design == design]:
            self.go(earlier[-1])
        else:
            self.edit("Open a link", design)
        if sent_ns not in (None, self.now.entry.period_ns):
            saw = f"The sender saw a period of {format_ns(sent_ns or 0)}"
            self.tell(Notice(f"{saw}, with another release of pimviz. Ask for the project to see the same."))

    def edit(self, label: str, changed: Design | Schedule) -> None:
        """Make this the current state, and show its notes. Raises PimvizError."""
        old = self.now.entry
        design = old.design.with_schedule(changed) if isinstance(changed, Schedule) else changed
        if design != old.design:
            self.record(label, design, old, show=True)
        self.notice = Notice("\n".join(design.notes)) if design.notes else None

    def record(self, label: str, design: Design, parent: Entry, show: bool) -> Entry:
        """Add to the history, and go there if `show`. Raises PimvizError."""
        snapshot = self.worked_out(Entry(0, parent.number, label, replace(design, notes=()), 0))
        entry = self.history.add(snapshot.entry, keep=self.now.entry.number)
        if show:
            self._show(replace(snapshot, entry=entry))
        return entry
