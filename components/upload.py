"""Choosing or dropping files, which assets/data.js streams to a route."""

from typing import Any

from dash import dcc, html
from dash.development.base_component import Component


def upload(
    id: str, look: Component, route: str, store: str, limit: int, multiple: bool = False
) -> html.Label:
    """The route's answer goes to the `store`, and progress or a refusal to `upload_status`."""
    marks: dict[str, Any] = {"data-route": route, "data-store": store, "data-limit": limit}
    # The label names the file input within, and a click on it opens that input.
    return html.Label(dcc.Upload(look, id=id, multiple=multiple, disable_click=True), **marks)


def upload_status() -> html.P:
    return html.P(id="upload-status", role="status")


def choose(label: str, primary: bool = False) -> html.Span:
    """Looks like a button."""
    return html.Span(label, className=f"btn btn-sm {'btn-primary' if primary else 'btn-quiet'}")
