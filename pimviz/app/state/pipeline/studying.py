"""What a design is set beside: its baselines, and chips with one figure improved."""

import time
from dataclasses import dataclass, field

from pimviz.app.state.commands import Notice, command
from pimviz.app.state.jobs import Cancelled, Job, Report
from pimviz.app.state.pipeline.document import TAKEN_BACK, PipelineDocument
from pimviz.app.state.turns import SEARCHES
from pimviz.design.baselines import BASELINES
from pimviz.design.design import Design, TimedDesign
from pimviz.design.sensitivity import Gain, gains, mended
from pimviz.model.errors import DoesNotFit, InputError
from pimviz.model.validation import Name

MATTERS = "matters"
_SHOWN_EVERY_S = 1.0


@dataclass
class _Baselines:
    given: object
    found: dict[str, TimedDesign] = field(default_factory=dict)


def baseline_of(document: PipelineDocument, name: str) -> TimedDesign:
    """It is kept while the chip, the rules and the graph's edits stay. Raises PimvizError."""
    design = document.now.design
    if "search" in document.locked:
        raise InputError("baselines are locked here.")
    if name not in BASELINES:
        raise InputError(f"there is no baseline called {name!r}.")
    given, kept = (design.target, design.own_schedule().rules, design.edits), document.attached(_Baselines)
    if kept is None or kept.given != given:
        document.attach(kept := _Baselines(given))
    if name not in kept.found:
        try:
            kept.found[name] = BASELINES[name].make(design).evaluate()
        except DoesNotFit as misfit:
            raise DoesNotFit(f"this baseline does not fit the chip: {misfit}") from None
    return kept.found[name]


@command("search")
def open_baseline(document: PipelineDocument, name: Name) -> None:
    design = document.wait_for("Making the baseline", lambda _: baseline_of(document, name).design)
    document.edit(f"Open the baseline: {name}", design)


@dataclass
class Study:
    """`gains` grows while the job runs."""

    start: Design
    gains: list[Gain] = field(default_factory=list)
    finished: bool = False
    opened: list[Design] = field(default_factory=list)  # those that had to be mended

    def is_outdated(self, design: Design) -> bool:
        """Whether the design has changed since, other than by opening one of the chips."""
        return design not in (self.start, *self.opened, *(gain.design for gain in self.gains))


@command("sweep")
def find_what_matters(document: PipelineDocument) -> None:
    now = document.now
    study = Study(now.design)

    def run(report: Report) -> None:
        def in_turn(done: int, total: int) -> None:
            SEARCHES.wait_for_turn(job)
            if job.cancelled.is_set():
                raise Cancelled
            job.detail = f"{done} of {total} chips"
            report(done, total)

        shown = time.monotonic()
        try:
            for gain in gains(now.design.timed(now.evaluation), in_turn):
                study.gains = [*study.gains, gain]
                if time.monotonic() > shown + _SHOWN_EVERY_S:
                    with document.changing():
                        shown = time.monotonic()
            study.finished = True
        except Cancelled:
            pass  # What was found so far stays.
        finally:
            SEARCHES.leave(job)

    job = Job("Finding what matters", run, keeps=True)
    job.so_far = lambda: None
    document.attach(study)
    document.start(MATTERS, job, lambda _: None)


@command("target")
def open_better_chip(document: PipelineDocument, figure: Name) -> None:
    study = document.attached(Study)
    gain = next((gain for gain in (study.gains if study else ()) if gain.improvement.figure == figure), None)
    if study is None or gain is None:
        raise InputError("that study is gone. Run it again.")
    if gain.design is None:
        raise DoesNotFit(gain.refusal)
    edited = study.is_outdated(document.now.design)
    design, aim = gain.design, gain.period_ns
    if gain.relisted:
        design = document.wait_for("Fitting the schedule to this chip", lambda _: mended(design, aim))
        study.opened.append(design)
    document.edit(f"{gain.improvement.label}: {gain.improvement.values}", design)
    if edited:
        document.tell(TAKEN_BACK)
    elif gain.relisted:
        slower = f"On this chip the schedule's transfers fell into a slower order, and gave {gain.relisted}."
        document.tell(Notice(f"{slower} A short search has fitted the schedule to it."))
