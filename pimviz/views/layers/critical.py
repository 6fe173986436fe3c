"""The critical cycle by layer, as a chart and in a sentence."""

from collections.abc import Sequence

from pimviz.pipeline.evaluate import Evaluation
from pimviz.timing.engine.spans import CAUSES
from pimviz.views.layers.blocks import heaviest
from pimviz.views.layers.owners import critical_shares, owners_of
from pimviz.views.layers.ranking import NO_LAYER, Ranked, blocks_words, ranked_rows
from pimviz.views.render.chart import Axis, Box, Chart, Key, Label, Mark, Pick
from pimviz.views.render.framing import SCREEN, Framing
from pimviz.views.render.palette import CAUSE_COLOURS, MUTED
from pimviz.views.render.text import fitted_names

_PITCH, _NAMED, _LEAST_NAMED = 15, 3, 0.01


def leading_layer(evaluation: Evaluation) -> str:
    """Which layer takes most of the critical cycle, or nothing if the graph has no layers."""
    if len(evaluation.graph.layer_labels) < 2:
        return ""
    owners = owners_of(evaluation)
    shares = critical_shares(evaluation, owners)[:-1].sum(axis=1)
    if not shares.any():
        return ""
    label, layers = heaviest(owners.labels, shares.tolist())[0]
    about = "≈ " * (not evaluation.timing.critical_cycle.exact)
    blocks = f", over {len(layers):,} blocks" * (len(layers) > 1)
    return f"Of the layers, {label} takes most ({about}{shares[layers].sum():.0%}{blocks})."


def blocks_sentence(labels: Sequence[str], shares: Sequence[float]) -> str:
    """The layers that take most when those of repeated blocks count together, if any of them are such.

    >>> blocks_sentence(["h.0.mlp", "h.1.mlp", "head", "stem"], [0.4, 0.4, 0.198, 0.002])
    'Summed over blocks: mlp 80%, head 20%.'
    """
    totals = [(each, sum(shares[at] for at in each.layers)) for each in heaviest(labels, shares)[:_NAMED]]
    leaders = [(each, share) for each, share in totals if share >= _LEAST_NAMED]
    named = ", ".join(f"{each.label} {share:.0%}" for each, share in leaders)
    return f"Summed over blocks: {named}." * any(each.layers[1:] for each, _ in leaders)


def critical_chart(evaluation: Evaluation, framing: Framing = SCREEN) -> Chart:
    """A bar for each of the layers that take most of the critical cycle, split by cause."""
    owners = owners_of(evaluation)
    shares = 100 * critical_shares(evaluation, owners)
    rows = ranked_rows(owners, shares[:-1].sum(axis=1).tolist(), framing)
    if shares[-1].sum() >= 0.05:
        rows.append(Ranked(NO_LAYER, [-1], Pick()))
    marks: list[Mark] = []
    longest = 0.0
    for level, (label, layers, pick, flattens) in enumerate(rows):
        own = shares[layers].sum(axis=0)
        for cause, share, end in zip(CAUSES, own.tolist(), own.cumsum().tolist(), strict=True):
            if share and not flattens:
                tip = f"{label}\n{cause}: {share:.1f}% of the critical cycle"
                marks.append(
                    Box(end - share, end, level + 0.15, level + 0.85, CAUSE_COLOURS[cause], "", tip, pick)
                )
        length, text = 0 if flattens else own.sum(), f"{own.sum():.1f}" + " in all" * flattens
        marks.append(Label(length, level + 0.5, text, MUTED, 11, "start", shift=(4, 0)))
        longest = max(longest, length)
    names = fitted_names([row.label for row in rows], 0.45 * framing.width)
    estimated = not evaluation.timing.critical_cycle.exact
    measure = f"{'estimated ' * estimated}share of the critical cycle (%){blocks_words(rows)}"
    return Chart(
        "The critical cycle by layer" + " (estimated)" * estimated,
        Axis(0, 1.13 * longest or 1, measure),
        Axis(len(rows), 0, ticks=[(at + 0.5, name) for at, name in enumerate(names)]),
        marks,
        [
            Key(cause, CAUSE_COLOURS[cause])
            for cause, own in zip(CAUSES, shares.sum(axis=0), strict=True)
            if own
        ],
        "A transfer counts for the layer that reads it, and a store for the layer that writes it.",
        width=framing.width,
        height=len(rows) * (_PITCH if framing.width_mm else 22) + 50,
    )
