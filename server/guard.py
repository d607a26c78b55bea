"""The one guard, before every request. What has no declared role is refused."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from urllib.parse import urlencode

from flask import Flask, abort, current_app, g, redirect, request
from werkzeug import Response
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import HTTPException, Unauthorized

from core.access.accounts import account_identity, any_accounts
from core.access.audit import record_refused_token
from core.access.roles import LOCAL_USER, NOBODY, PUBLIC, Identity
from core.access.sessions import session_identity
from core.access.tokens import token_identity
from core.store.workspace import Workspace
from core.ward.service import Wards

from .compression import holds_a_secret
from .network import Network
from .registry import PAGES, ROUTES, Route
from .visit import VISIT, Visit

CALLBACK_ENDPOINT = "/_dash-update-component"
PAGE_ENDPOINTS = ("/", "/<path:path>")
# Dash's own routes. Scripts and styles are the same for everyone, and the sign-in page needs them.
DASH_ENDPOINTS = {
    "_dash_assets.static": PUBLIC,
    "/_favicon.ico": PUBLIC,
    "/_dash-component-suites/<string:package_name>/<path:fingerprinted_path>": PUBLIC,
    "/_dash-layout": "screen",
    "/_dash-dependencies": "screen",
}


@dataclass
class Guard:
    workspace: Workspace
    network: Network
    wards: Wards | None
    callback_roles: dict[str, str] = field(default_factory=dict)
    """By Dash's name for a callback, which is that of its outputs."""

    def attach(self, server: Flask) -> None:
        """Call it before Dash adds its own hooks, so that this one runs first."""
        server.extensions["guard"] = self
        server.before_request(self._check)
        server.teardown_request(self._forget)

    @property
    def cookie(self) -> str:
        # With this prefix a browser lets no other host, and no plain HTTP, set the cookie.
        return "__Host-atlas-session" if self.network.secure(request) else "atlas-session"

    def needs_no_sign_in(self) -> bool:
        return self.network.alone(request) and not any_accounts(self.workspace.database)

    def largest_body(self) -> float:
        """What may be stored of this request's body, judged by its headers alone."""
        try:
            identity = self._caller(_route())
        except HTTPException:
            return 0
        if identity is None or identity == NOBODY:
            return 0
        return math.inf if identity.may("researcher") else current_app.config["MAX_CONTENT_LENGTH"]

    def _caller(self, route: Route | None) -> Identity | None:
        if not self.network.answers_to(request):
            abort(400, "This server does not answer to that name. Set ATLAS_PUBLIC_URL to add it.")
        if request.routing_exception:
            raise request.routing_exception
        if request.method not in ("GET", "HEAD") and not self.network.same_origin(request):
            abort(403, "Another site may not send requests here.")
        public = (route.role if route else DASH_ENDPOINTS.get(request.endpoint or "")) == PUBLIC
        return NOBODY if public else self._identify(token_only=bool(route and route.token))

    def _check(self) -> Response | None:
        route = _route()
        if (identity := self._caller(route)) is None:
            if request.authorization is not None:
                record_refused_token(self.workspace.database, self.network.client(request))
            return self._ask_to_sign_in()
        role = route.role if route else self._role_for_dash()
        if role is None:
            abort(403, "No role is allowed to do this.")
        identity.require(role)
        if role == "admin":  # tokens, passwords and the feed's messages
            holds_a_secret()
        visit = Visit(self.workspace, identity, self.network.client(request), self.wards)
        g.visit_token = VISIT.set(visit)
        if request.endpoint == "/" and not visit.has_ward_page():
            return redirect("/patients")
        return None

    def _forget(self, _error: BaseException | None) -> None:
        if "visit_token" in g:
            VISIT.reset(g.pop("visit_token"))

    def _identify(self, token_only: bool) -> Identity | None:
        database, network = self.workspace.database, self.network
        sent = request.authorization
        bearer = (sent.token or "") if sent is not None and sent.type == "bearer" else None
        if bearer is not None and (identity := token_identity(database, bearer)):
            return identity
        if token_only:
            return None
        if name := network.proxy_user(request):
            found = account_identity(database, name) or network.by_groups(request)
            return found or abort(403, "You have no account here, and no group that gives a role.")
        if bearer is not None:
            return None
        if secret := request.cookies.get(self.cookie):
            # A screen whose token was revoked must not fall back to being the local user.
            return session_identity(database, secret)
        return LOCAL_USER if self.needs_no_sign_in() else None

    def _role_for_dash(self) -> str | None:
        if request.endpoint in PAGE_ENDPOINTS:
            page = PAGES.get(f"/{request.path.strip('/')}")
            return page.role if page else abort(404, "There is no such page.")
        if request.endpoint != CALLBACK_ENDPOINT:
            return DASH_ENDPOINTS.get(request.endpoint or "")
        # Dash would unpack a compressed body, and so read another callback's name than this does.
        body = None if request.content_encoding else request.get_json(silent=True)
        name = body.get("output") if isinstance(body, dict) else None
        return self.callback_roles.get(name) if isinstance(name, str) else None

    def _ask_to_sign_in(self) -> Response:
        if request.endpoint in PAGE_ENDPOINTS and "text/html" in request.headers.get("Accept", ""):
            return redirect(f"/sign-in?{urlencode({'next': request.full_path.rstrip('?')})}")
        raise Unauthorized("Sign in, or send a token.", www_authenticate=WWWAuthenticate("Bearer"))


def _route() -> Route | None:
    return next((route for route in ROUTES if route.endpoint == request.endpoint), None)


def current_guard() -> Guard:
    return current_app.extensions["guard"]
