"""What stands in for a result: what happened, and what to do.

Loading needs no component: assets/2-shell.css dims whatever a slow callback is about to replace.
"""

from collections.abc import Sequence

from dash import dcc, html

from .frame import Child


def empty(what: str, *remedy: Child) -> html.Div:
    return html.Div([html.P(what, className="state-title"), *remedy], className="state")


def failed(message: str) -> html.Div:
    title = html.P("This cannot be shown", className="state-title")
    return html.Div([title, html.P(message)], className="state state-failed", role="alert")


def lacks_data(cohort: str, needs: Sequence[str]) -> html.Div:
    """`needs` comes from the analysis's `lacks`."""
    return empty(
        f"The cohort “{cohort}” lacks data for this analysis",
        html.Ul([html.Li(need) for need in needs]),
        html.P(["Choose another cohort above, or ", dcc.Link("import one", href="/data"), "."]),
    )
