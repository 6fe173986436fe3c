"""What matters, on the page."""

from pimviz.app.panels.chart import TALL
from pimviz.app.server.mount import mount
from pimviz.app.state.pipeline.document import PipelineDocument
from pimviz.app.state.pipeline.studying import MATTERS, Study, find_what_matters, open_better_chip
from pimviz.views.tables import ranked, remark

_FIGURES = ("period", "latency", "energy", "area")


def matters_panel(document: PipelineDocument) -> None:
    study, design = document.attached(Study), document.now.design
    gains = ranked(study.gains if study else ())
    data = {
        "document": document.id,
        "begun": study is not None,
        "running": MATTERS in document.jobs,
        "finished": bool(study and study.finished),
        "outdated": bool(study and study.is_outdated(design)),
        "locked": find_what_matters.kind in document.locked,
        "figures": [key for key in _FIGURES if any(getattr(gain, key) is not None for gain in gains)],
        "rows": [
            {
                "figure": gain.improvement.figure,
                "label": gain.improvement.label,
                "values": gain.improvement.values,
                "remark": remark(gain),
                "open": gain.improvement.target == design.target,
                **{key: getattr(gain, key) for key in _FIGURES},
            }
            for gain in gains
        ],
        "heights": (220, TALL),
    }
    mount("matters", data, key="matters", on={"run": find_what_matters, "open": open_better_chip})
