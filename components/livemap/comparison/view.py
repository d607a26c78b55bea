"""The comparison on the page."""

import pandas as pd
from dash import dcc, html
from dash.development.base_component import Component

from core.analyses.livemap import Comparison
from core.exhibits import Exhibit

from ...frame import button, card, columns
from ...graph import graph
from ...table import column, table
from .form import Id
from .sections import basis, group_lines, sections

METHOD = (
    "Each patient's distance from the reference is followed for the chosen days, on a map that "
    "leaves treatments out. Every patient is ranked, with death worst, and ranks are compared.",
    "Within a group, values of one field are alternatives, and different fields must all hold. "
    "Only randomised arms support a claim about what a treatment did.",
)
PATIENT_GRAPHS = ("compare-trajectories", "compare-pca", "compare-tsne")


def comparison_view(found: Comparison, may_export: bool) -> list[Component]:
    lines = [html.P(found.verdict), *(html.P(one, className="note") for one in group_lines(found))]
    export = [button("Download the report", Id.EXPORT), dcc.Download(Id.DOWNLOAD)]
    head = [
        html.Div(lines, id="compare-answer", className="answer"),
        *(export if may_export else []),
    ]
    parts: list[Component] = [html.Div(head, className="compare-head")]
    about = " and ".join(group.name for group in found.design.groups)
    for heading, rows in sections(found):
        parts.append(html.H2(heading, className="compare-heading"))
        parts += [columns(*(_exhibit(one, about) for one in row)) for row in rows]
    return [*parts, card("What this rests on", html.Ul([html.Li(line) for line in basis(found)]))]


def _exhibit(exhibit: Exhibit, about: str) -> html.Section:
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
    elif isinstance(content, dict):
        long = exhibit.key == "trajectories"
        body = graph(
            id,
            content | {"about": about},
            label=exhibit.title,
            height=340 if long else 290,
            window="window" if long else None,
        )
    return card(exhibit.title, body, note=exhibit.note)
