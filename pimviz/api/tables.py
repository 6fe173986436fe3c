"""Tables of any result, which give DataFrames, CSV and LaTeX."""

from collections.abc import Mapping
from typing import Unpack

from pimviz.api import schedules, searches
from pimviz.api.designs import OnProgress, Settings, open_graph, split_settings
from pimviz.api.exports import Timed
from pimviz.api.inputs import Source, TargetSource
from pimviz.model.errors import InputError
from pimviz.model.units import listed
from pimviz.pipeline.evaluate import Evaluation
from pimviz.views.catalogue import timed
from pimviz.views.layers.tables import layers_table
from pimviz.views.pipeline.compare import Comparison
from pimviz.views.render.tabular.table import Table
from pimviz.views.tables import figures_table, tables_of


def evaluation_of(
    subject: "Timed | Source",
    schedule: "Source | None",
    target: TargetSource | None,
    settings: Settings,
    progress: OnProgress | None = None,
) -> Evaluation:
    """A result as it is. Anything else is timed as `evaluate` does, or searched if a setting asks for it."""
    searching = split_settings(settings)[1]
    if isinstance(subject, Timed) and not (searching or schedule or target):
        return schedules.evaluation_in(subject)  # type: ignore[arg-type]
    opened = open_graph(subject, settings)
    if searching:
        return searches.schedule(opened, target, start=schedule, progress=progress, **searching).evaluation
    return schedules.evaluate(opened, schedule, target, progress=progress)


def layers(
    subject: "Timed | Source",
    schedule: "Source | None" = None,
    target: TargetSource | None = None,
    **settings: Unpack[Settings],
) -> Table:
    """A row for each layer of a result or a model. Raises what `evaluate` and `schedule` raise.

    >>> layers("resnet18").select(["layer"], sort="cores", top=1).keys
    ['layer']
    """
    return layers_table(evaluation_of(subject, schedule, target, settings))


def table(result: "Timed | Comparison | Mapping[str, Timed]", name: str | None = None) -> Table:
    """A result's `layers`, `blocks`, `stages`, `causes` or `figures`; or several results' figures.

    Raises InputError, listing the tables that the result has.
    """
    if isinstance(result, Mapping) and result and all(isinstance(each, Timed) for each in result.values()):
        several = {str(key): timed(each) for key, each in result.items()}
        tables = {"figures": lambda: figures_table(several)}
    elif isinstance(result, Timed | Comparison):
        tables = tables_of(result if isinstance(result, Comparison) else timed(result))
    else:
        raise InputError(
            f"a {type(result).__name__} has no tables. Give what schedule, evaluate or compare returns."
        )
    if (name := name or next(iter(tables))) not in tables:
        raise InputError(
            f"this result has no table called {name!r}. It has {listed([*tables], len(tables))}."
        )
    return tables[name]()
