"""Searching at several points side by side, in a way that can be stopped with what is done."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from functools import partial
from threading import Event
from time import monotonic

from pimviz.design.changes import chosen_again, remade, with_network
from pimviz.design.convert import OnSteps
from pimviz.design.design import Design
from pimviz.design.search.background import Daemons
from pimviz.design.search.design_search import DesignSearch
from pimviz.design.search.start import suited
from pimviz.design.sweep.axes import Value
from pimviz.design.sweep.points import SweepPoint
from pimviz.design.sweep.processes import PROCESSORS, in_own_process
from pimviz.design.sweep.workers import WORKER_WAIT_S, check_cluster, dask_client
from pimviz.design.targets import check_weights_fit
from pimviz.model.errors import PimvizError, SearchError
from pimviz.model.target import Target
from pimviz.network.layers import Network
from pimviz.pipeline.options import SearchOptions

_POLL_S = 0.1
# The most for each point, unless the options give a budget.
_POINT_SIMULATIONS = 1_000
_MANY_LAYERS = 16


@dataclass(frozen=True)
class PointSearch:
    """All that one point needs, which may be sent to another machine."""

    values: dict[str, Value]
    design: Design
    target: Target
    options: SearchOptions
    refine: bool = False  # the design's own schedule, in place of a first one
    network: Network | None = None  # in place of the design's

    def _start(self) -> Design:
        design, target, options = self.design, self.target, self.options
        if self.network:
            is_kept = options.keep_mappings or (design.schedule and design.schedule.pinned)
            design = with_network(design, self.network) if is_kept else replace(design, network=self.network)
        if design.network is None:
            check_weights_fit(design.graph, target)
        if design.schedule and design.schedule.pinned:
            return suited(remade(design, target).with_schedule(design.schedule), options)
        if target == design.target and not self.network and (design.network or self.refine):
            kept = suited(design, options)
            if kept.schedule:
                return kept
        if options.keep_mappings or design.network is None:
            return remade(design, target)
        return chosen_again(design, options, target=target, quick=True)

    def run(self, cancelled: Event | None) -> SweepPoint:
        try:
            search = DesignSearch(self._start(), self.options, most_simulations=_POINT_SIMULATIONS)
            if cancelled and cancelled.is_set():
                search.stop()
            result = search.run(lambda _: search.stop() if cancelled and cancelled.is_set() else None)
        except PimvizError as error:
            return SweepPoint(self.values, self.target, misfit=str(error))
        return SweepPoint.of(self.values, result)

    @property
    def is_long(self) -> bool:
        """Whether it repays the start of a process."""
        network = self.design.network
        return network is not None and len(network.layers) >= _MANY_LAYERS and not self.options.keep_mappings

    def run_apart(self, cancelled: Event) -> SweepPoint:
        point = in_own_process(partial(self.run, None), cancelled)
        # Caches know the network that is here already, and would compare a copy layer by layer.
        network = self.network or self.design.network
        return replace(point, design=point.design and replace(point.design, network=network))


def search_points(
    searches: Sequence[PointSearch],
    executor: Executor | None = None,
    progress: OnSteps | None = None,
    stop: Event | None = None,
    so_far: Callable[[list[SweepPoint]], None] | None = None,
) -> list[SweepPoint]:
    """The points in order; after Ctrl-C or `stop`, only those that were done. Raises PimvizError.

    `progress(done, points)` runs often in the caller's thread, and ends the searches if it raises.
    `so_far` is given the points that are done, whenever there are more and some are still to come.
    """
    if client := dask_client(executor):
        check_cluster(client)
    pool = executor or Daemons(min(PROCESSORS, len(searches)))
    # Only threads can be told to stop a search that has begun.
    cancelled = Event() if isinstance(pool, ThreadPoolExecutor | Daemons) else None
    submitted: dict[int, Future[SweepPoint]] = {}
    try:
        # The largest chip takes longest, so it should not come last.
        for at, search in sorted(enumerate(searches), key=lambda each: -each[1].target.cores):
            if cancelled and search.is_long and min(PROCESSORS, len(searches)) > 1:
                submitted[at] = pool.submit(search.run_apart, cancelled)
            else:
                submitted[at] = pool.submit(search.run, cancelled)
        futures = [submitted[at] for at in sorted(submitted)]
        pending, checked = set(futures), monotonic()
        while pending and not (stop and stop.is_set()):
            ended, pending = wait(pending, _POLL_S, FIRST_COMPLETED)
            if so_far and ended and pending:
                so_far([future.result() for future in futures if future not in pending])
            if progress:
                progress(len(futures) - len(pending), len(futures))
            if client and monotonic() > checked + WORKER_WAIT_S:
                check_cluster(client)
                checked = monotonic()
    except KeyboardInterrupt:
        pass
    finally:
        done = [future for _, future in sorted(submitted.items()) if future.done()]
        for future in submitted.values():
            future.cancel()
        if cancelled:
            cancelled.set()
        if executor is None:
            pool.shutdown()
    try:
        return [future.result() for future in done]
    except Exception as error:
        if client is None:
            raise
        raise SearchError(f"a Dask worker failed ({error!r:.200}). Its log has the details.") from None
