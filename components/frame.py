"""The frame of a page: its answer first, with settings and method one click away."""

from collections.abc import Sequence
from typing import Any

import dash_bootstrap_components as dbc
from dash import html
from dash.development.base_component import Component

from .downloads import ComponentId

Child = Component | str | float | None
Content = Child | Sequence[Child]
"""What a component takes as its children."""


def page_frame(
    title: str,
    *content: Child,
    beside: Sequence[Component | None] = (),
    answer: Content = None,
    controls: Content = None,
    settings: Content = None,
    method: Content = None,
    research: bool = False,
) -> html.Div:
    """`controls` stay in view beside the title; `research` marks a page that ranks treatments."""
    mark = tag("Research view: not for treating a patient", "caution") if research else None
    drawers = [
        html.Details(
            [html.Summary(name), html.Div(body, className="drawer-body", tabIndex=0)],
            className="drawer",
        )
        for name, body in (("Settings", settings), ("Method", method))
        if body is not None
    ]
    head = [html.H1(title), *beside, mark, html.Div(controls, className="controls"), *drawers]
    return html.Div(
        [html.Div(head, className="page-head"), html.Div(answer, className="answer"), *content],
        className="page",
    )


def card(title: Content, *content: Child, note: Content = None, **more: Any) -> html.Section:
    """`note` says what the content rests on."""
    foot = None if note is None else html.P(note, className="note")
    return html.Section([html.H2(title), *content, foot], className="panel", **more)


def columns(*content: Child, widths: Sequence[float] | None = None) -> html.Div:
    """Side by side in these proportions; stacked on a narrow screen."""
    shares = " ".join(f"minmax(0, {width}fr)" for width in widths or [1] * len(content))
    return html.Div(list(content), className="columns", style={"--shares": shares})


def group(label: str, *content: Child, look: str | None = None) -> html.Div:
    """Parts that a screen reader announces under one name. `look` is their CSS class."""
    named: dict[str, Any] = {"role": "group", "aria-label": label}
    return html.Div(list(content), className=look, **named)


def field(label: str, control: Component, hint: str | None = None) -> html.Div:
    """A control with its name. Radio buttons and sliders take theirs from the group."""
    target = getattr(control, "id", None)
    name = html.Label(label, htmlFor=target if isinstance(target, str) else None)
    return group(label, name, control, hint and html.Small(hint), look="field")


def button(
    label: str, id: ComponentId, primary: bool = False, confirm: str | None = None, **more: Any
) -> dbc.Button:
    """With `confirm`, it asks that question first. A callback can change it, as its `value`."""
    look = {"color": "primary"} if primary else {"color": "light", "class_name": "btn-quiet"}
    asks = {"name": "confirm", "value": confirm} if confirm else {}
    return dbc.Button(label, id=id, size="sm", **look, **asks, **more)


def stat(label: str, value: Content, note: Content = None) -> html.Div:
    """A headline number. Put several in `html.Div(className="stats")`."""
    parts = [html.Div(label, className="stat-label"), html.Div(value, className="stat-value")]
    return html.Div([*parts, html.Div(note, className="note")], className="stat")


def tag(text: Content, tone: str = "plain") -> html.Span:
    """`tone` is plain, accent, better, caution or worse."""
    return html.Span(text, className=f"tag tag-{tone}")


def banner(text: Content) -> html.Div:
    """Says what holds for the whole page, such as that its patients are simulated."""
    return html.Div(text, className="banner", role="note")
