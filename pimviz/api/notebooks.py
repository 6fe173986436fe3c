"""A result as a notebook shows it: a few figures, a sentence and a picture, with no script."""

from base64 import b64encode
from html import escape
from typing import Any

from pimviz.api.exports import Timed, charts
from pimviz.pipeline.evaluate import Evaluation
from pimviz.pipeline.summary import summarise
from pimviz.views.catalogue import timed
from pimviz.views.layers.critical import leading_layer
from pimviz.views.pipeline.compare import Comparison
from pimviz.views.render.svg import to_svg
from pimviz.views.tables import tables_of


def html(result: Any) -> str:
    parts, views = [], charts(result)
    if isinstance(result, Timed | Comparison):
        subject = result if isinstance(result, Comparison) else timed(result)
        figures = tables_of(subject)["figures"]()
        parts.append(f"{figures.to_html()}<small>{escape(figures.notes)}</small>")
        if isinstance(subject, Evaluation):
            words = summarise(subject).headline, leading_layer(subject)
            parts.append(f'<p class="tex2jax_ignore mathjax_ignore">{escape(" ".join(words))}</p>')
    view = next(name for name in ("causes", "layer-timeline", "timeline", *views) if name in views)
    # As an image, since an untrusted notebook drops inline SVG.
    picture = b64encode(to_svg(views[view]()).encode()).decode()
    image = f'<img alt="{view}" style="max-width:100%" src="data:image/svg+xml;base64,{picture}">'
    return f"<div>{''.join(parts)}{image}</div>"
