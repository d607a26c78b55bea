"""The comparison on the page."""

import pandas as pd
from dash import html
from dash.development.base_component import Component

from core.analyses.livemap import Comparison

from ...frame import card, columns
from ...graph import graph
from ...table import column, table
from .sections import Exhibit, basis, sections

PATIENT_GRAPHS = ("compare-trajectories", "compare-pca", "compare-tsne")


def comparison_view(found: Comparison) -> list[Component]:
    parts: list[Component] = []
    for heading, rows in sections(found):
        parts.append(html.H2(heading, className="compare-heading"))
        parts += [columns(*map(_exhibit, row)) for row in rows]
    return [*parts, card("What this rests on", html.Ul([html.Li(line) for line in basis(found)]))]


def _exhibit(exhibit: Exhibit) -> html.Section:
    id, content = f"compare-{exhibit.key}", exhibit.content
    body: Component | None = None
    if isinstance(content, pd.DataFrame):
        # Most cells are text, which would sort 10 before 2.
        headers = [
            column(name, name, sortable=False, minWidth=max(66, 24 + 7 * letters))
            for name in content.columns
            for letters in [int(content[name].astype(str).str.len().max())]
        ]
        body = table(id, content, headers, label=exhibit.title, visible_rows=10)
    elif content:
        body = graph(
            id, content, label=exhibit.title, height=340 if id in PATIENT_GRAPHS[:1] else 290
        )
    return card(exhibit.title, body, note=exhibit.note)
