"""The board: the figures and the stage editor, as one component."""

from collections.abc import Iterator
from contextlib import suppress

from pimviz.app.panels.layers import layers_data
from pimviz.app.panels.timeline import timeline_data
from pimviz.app.pipeline.figures import timing_figures
from pimviz.app.server.mount import message, mount
from pimviz.app.state.pipeline.document import PipelineDocument
from pimviz.app.state.pipeline.searching import SEARCH
from pimviz.app.state.teaching.lesson import LessonDocument
from pimviz.app.teaching.card import card_of
from pimviz.design.search.any_mapping import bounds_in_words
from pimviz.model.errors import PimvizError
from pimviz.views.layers.critical import leading_layer
from pimviz.views.pipeline.stages import ROUTES, groupings
from pimviz.views.timeline.program import Phase


def board_data(document: PipelineDocument) -> dict[str, object]:
    version, now, before, after = document.version, document.now, document.before, document.after
    entry, network = now.entry, now.design.network
    return {
        "document": document.id,
        "revision": entry.number,
        "version": version,
        "locked": document.locked_commands,
        "figures": timing_figures(now.evaluation, now.bound.ns, before.period_ns if before else None),
        "headline": " ".join(
            filter(None, (now.summary.limit, leading_layer(now.evaluation), *now.summary.remarks))
        ),
        "bound": bounds_in_words(now.design, now.bound),
        "gap": "Gap, these mappings" if now.design.network else "Gap to bound",
        "picture": now.outcome.picture(document.grouping),
        "routes": ROUTES,
        "groupings": [(by, f"By {by}", f"Draw one node for each {by}") for by in groupings(entry.graph)],
        "layers": {
            layer.name: (entry.design.copies.get(layer.name, 1), layer.most_copies)
            for layer in (network.layers if network else ())
        },
        "undo": before and entry.label,
        "redo": after and after.label,
        "searching": SEARCH in document.jobs,
        "notice": document.notice,
        "lesson": card_of(document) if isinstance(document, LessonDocument) else None,
        "large": document.choices.get("mode") == "projector",
    }


def board(document: PipelineDocument) -> None:
    mount("board", board_data(document), key="board")


def early_views(document: PipelineDocument, phase: Phase | None, layers: bool) -> Iterator[bytes]:
    """What the page shows of a command's result, ahead of the rerun that brings the same."""
    # The timeline takes longer to draw, and the board's data is made meanwhile.
    if phase:
        version, now = document.version, document.now
        # The rerun shows the refusal.
        with suppress(PimvizError):
            yield message("timeline", timeline_data(now.outcome.timeline(phase), phase, version))
    yield message("board", board_data(document))
    if layers:
        yield message("layers", layers_data(document))
