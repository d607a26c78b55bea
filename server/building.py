"""Attaching what the registry holds to a Dash app, with each callback's role told to the guard."""

from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any

import dash
from dash.development.base_component import Component
from flask import Response
from flask.typing import ResponseReturnValue

from .compression import holds_a_secret
from .failures import show_in_page
from .guard import Guard
from .registry import CALLBACKS, PAGES, ROUTES, Page

ROUTER = ".._pages_content.children..._pages_store.data.."
"""Dash's callback that draws a page. Each page then checks its own role."""

Frame = Callable[[Page, dict[str, Any]], Component]


def attach_declared(app: dash.Dash, guard: Guard, framed: Frame) -> None:
    for route in ROUTES:
        view = partial(_begun, route.view)
        app.server.add_url_rule(route.rule, route.endpoint, view, methods=route.methods)
    for page in PAGES.values():
        module = f"{page.layout.__module__}.{page.layout.__name__}"
        title, layout = f"{page.title} · Sepsis Atlas", partial(_layout, framed, page)
        dash.register_page(module, path=page.path, name=page.title, title=title, layout=layout)
    guard.callback_roles[ROUTER] = "screen"
    for callback in CALLBACKS:
        options = {"on_error": show_in_page, **callback.options}
        before = set(app.callback_map)
        app.callback(*callback.dependencies, **options)(callback.function)
        added = set(app.callback_map) - before
        if not added:
            raise ValueError(f"{callback.function.__name__} has the outputs of another callback")
        guard.callback_roles |= dict.fromkeys(added, callback.role)


def _begun(view: Callable[..., ResponseReturnValue], /, **arguments: str) -> ResponseReturnValue:
    """Makes a streamed answer's first part now, while a failure can still be explained."""
    answer = view(**arguments)
    if isinstance(answer, Response) and answer.is_streamed:
        parts = answer.iter_encoded()
        answer.response = chain([next(parts, b"")], parts)
    return answer


def _layout(framed: Frame, page: Page, /, **query: object) -> Component:
    if page.role == "admin":
        holds_a_secret()
    return framed(page, query)
