"""The comparison on the page."""

from typing import Any

import pandas as pd
from dash import html

from core.analyses.livemap import Comparison

from ...frame import card, columns
from ...graph import graph
from ...table import column, table
from .sections import Exhibit, basis, sections

PATIENT_GRAPHS = ("compare-trajectories", "compare-pca", "compare-tsne")


def comparison_view(found: Comparison) -> list[Any]:
    parts: list[Any] = []
    for heading, rows in sections(found):
        parts.append(html.H2(heading, className="compare-heading"))
        parts += [columns(*map(_exhibit, row)) for row in rows]
    return [*parts, card("What this rests on", html.Ul([html.Li(line) for line in basis(found)]))]


def _exhibit(exhibit: Exhibit) -> html.Section:
    id, content = f"compare-{exhibit.key}", exhibit.content
    body: Any = None
    if isinstance(content, pd.DataFrame):
        # The cells are text, which would sort 10 before 2.
        headers = [column(name, name, sortable=False, minWidth=66) for name in content]
        headers[0] |= {
            "minWidth": max(60, 24 + 8 * int(content.iloc[:, 0].astype(str).str.len().max()))
        }
        body = table(id, content, headers, label=exhibit.title, visible_rows=10)
    elif content:
        body = graph(
            id, content, label=exhibit.title, height=340 if id in PATIENT_GRAPHS[:1] else 290
        )
    return card(exhibit.title, body, note=exhibit.note)
