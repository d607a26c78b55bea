"""Pages, callbacks and routes, each declared with the role that it needs.

The guard refuses whatever is not declared here. The decorators return their function unchanged,
and `create_app` attaches them, so importing a page needs no app.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from dash.development.base_component import Component
from flask.typing import ResponseReturnValue

from core.access.roles import PUBLIC, ROLES, VIEWING_ROLES, check_role

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Page:
    path: str
    title: str
    role: str
    layout: Callable[..., Component]
    cohort: bool
    menu: bool


@dataclass(frozen=True)
class Callback:
    role: str
    function: Callable[..., object]
    dependencies: tuple[object, ...]
    options: dict[str, Any]


@dataclass(frozen=True)
class Route:
    rule: str
    role: str
    view: Callable[..., ResponseReturnValue]
    methods: Sequence[str]
    token: bool

    @property
    def endpoint(self) -> str:
        return f"{self.view.__module__}:{self.view.__name__}"


PAGES: dict[str, Page] = {}
CALLBACKS: list[Callback] = []
ROUTES: list[Route] = []


def page(
    path: str, title: str, *, role: str, cohort: bool = True, menu: bool = True
) -> Callable[[Function], Function]:
    """A layout, called with a `View`. `cohort` says whether it shows the chosen cohort."""
    check_role(role, VIEWING_ROLES)

    def declare(layout: Function) -> Function:
        PAGES[path] = Page(path, title, role, layout, cohort, menu)
        return layout

    return declare


def callback(*dependencies: object, role: str, **options: object) -> Callable[[Function], Function]:
    """As `dash.callback`."""
    check_role(role, VIEWING_ROLES)

    def declare(function: Function) -> Function:
        CALLBACKS.append(Callback(role, function, dependencies, options))
        return function

    return declare


def route(
    rule: str, *, role: str, methods: Sequence[str] = ("GET",), token: bool = False
) -> Callable[[Function], Function]:
    """As `flask.Flask.route`. With `token`, only a bearer token opens it, even on loopback."""
    check_role(role, (PUBLIC, *ROLES))

    def declare(view: Function) -> Function:
        ROUTES.append(Route(rule, role, view, methods, token))
        return view

    return declare
