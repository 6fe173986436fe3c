"""What an entry of a kernel's history gives."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from pimviz.kernel.build import KernelBuild, build_kernel
from pimviz.kernel.compare import Alternative, PoolSize, alternatives, sweep_ids
from pimviz.model.errors import InputError
from pimviz.views.kernel.ids import live_ids_chart
from pimviz.views.kernel.lists import EntryList, run_lists
from pimviz.views.kernel.timeline import KernelTimeline, kernel_timeline
from pimviz.views.render.chart import Chart

if TYPE_CHECKING:
    from pimviz.app.state.kernel import KernelEntry


@dataclass(frozen=True)
class KernelSnapshot:
    """An entry with its build. Its pictures are each made once, when first shown."""

    entry: "KernelEntry"
    build: KernelBuild

    @classmethod
    def of(cls, entry: "KernelEntry") -> "KernelSnapshot":
        """Raises PimvizError."""
        if entry.options.merge == "exhaustive":
            raise InputError("the page does not search exhaustively. Use `pimviz kernel` for that.")
        build = build_kernel(entry.kernel, entry.options)
        return cls(replace(entry, makespan=build.run.makespan), build)

    @cached_property
    def timeline(self) -> KernelTimeline:
        return kernel_timeline(self.build)

    @cached_property
    def lists(self) -> list[EntryList]:
        return run_lists(self.build)

    @cached_property
    def live_ids(self) -> Chart:
        return live_ids_chart(self.build)

    @cached_property
    def comparison(self) -> tuple[tuple[Alternative, ...], tuple[PoolSize, ...]]:
        return alternatives(self.build), sweep_ids(self.build)

    @cached_property
    def as_written(self) -> KernelBuild | None:
        """The build with the file's own flags, if it has some and this build has replaced them."""
        kernel, options = self.entry.kernel, self.entry.options
        if not kernel.synced_by_hand or options.sync in ("auto", "written"):
            return None
        return build_kernel(kernel, options.replace(sync="written", without=()))
