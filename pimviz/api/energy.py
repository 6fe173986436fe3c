"""Energy and area as tables."""

from typing import Literal

from pimviz.api.schedules import evaluation_in
from pimviz.model.errors import InputError
from pimviz.pipeline.evaluate import Evaluation
from pimviz.pipeline.search.result import SearchResult
from pimviz.timing.instructions.result import InstructionTiming
from pimviz.views.energy.tables import layer_energy_table, parts_table
from pimviz.views.render.tabular.table import Table


def energy(
    result: SearchResult | Evaluation | InstructionTiming, by: Literal["part", "layer"] = "part"
) -> Table:
    """A sample's energy, with the area for each part, or the share of time that it fires for each layer."""
    if by not in ("part", "layer"):
        raise InputError(f"energy cannot be split by {by!r}. Use 'part' or 'layer'.")
    if isinstance(result, InstructionTiming):
        if by == "layer":
            raise InputError("a compiler's program does not name its layers. Split its energy by 'part'.")
        return parts_table(result.power, result.period.estimated)
    evaluation = evaluation_in(result)
    if by == "layer":
        return layer_energy_table(evaluation)
    return parts_table(evaluation.power, evaluation.timing.period.estimated)
