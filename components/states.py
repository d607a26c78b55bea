"""What stands in for a result: what happened, and what to do.

Loading needs no component: assets/2-shell.css dims whatever a slow callback is about to replace.
"""

import json
from collections.abc import Iterable, Sequence
from typing import Any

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


def notice(words: str, *actions: Child, **more: Any) -> html.Div:
    return html.Div([html.Span(words), *actions], className="notice", role="status", **more)


def reopen_button(label: str, without: Iterable[str]) -> html.Button:
    """Draws the page again, with these names taken out of its address."""
    forget: dict[str, Any] = {"data-revise": json.dumps(dict.fromkeys(without))}
    return html.Button(label, className="btn btn-sm btn-quiet", **forget)


def newer_model(id: str, own_settings: Iterable[str] = ()) -> html.Div:
    """Hidden until a callback finds that the cohort's settings have changed."""
    words = "This cohort has a newer model. The page goes on with the one that it opened with."
    return notice(words, reopen_button("Open the newer one", own_settings), id=id, hidden=True)
