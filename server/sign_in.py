"""The routes that sign a browser in and out."""

import re
from urllib.parse import parse_qsl, urlencode

from flask import redirect, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug import Response

from core.access import accounts, audit, sessions
from core.access.roles import NOBODY, PUBLIC, Identity

from .guard import current_guard
from .registry import PAGES, route
from .visit import VISIT, Visit

_OWN_PAGE = re.compile(r"(/|(/[a-z-]+)+)(\?[!-~]*)?")
_LARGEST_FORM = 16_384


@route("/sign-in", role=PUBLIC, methods=("GET", "POST"))
def sign_in() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("sign_in.html", optional=current_guard().needs_no_sign_in())
    request.max_content_length = _LARGEST_FORM
    visit, form = VISIT.get(), request.form
    try:
        session = _by_token(visit, form["token"]) if "token" in form else _by_password(visit)
    except sessions.ThrottledError as error:
        wait = {"Retry-After": str(sessions.THROTTLE_SECONDS)}
        return render_template("sign_in.html", message=str(error)), 429, wait
    if session is None:
        wrong = "That token opens no page." if "token" in form else "Wrong name or password."
        return render_template("sign_in.html", message=wrong), 401
    audit.record(visit.workspace.database, session.identity, visit.address, "signed in")
    landing = redirect(_first_page(session.identity), 303)
    return _with_cookie(landing, session.secret, session.seconds)


@route("/sign-out", role=PUBLIC, methods=("POST",))
def sign_out() -> Response:
    secret = request.cookies.get(current_guard().cookie, "")
    sessions.sign_out(VISIT.get().workspace.database, secret)
    return _with_cookie(redirect("/", 303), "", 0)


def _by_token(visit: Visit, secret: str) -> sessions.Session | None:
    database, former = visit.workspace.database, request.cookies.get(current_guard().cookie, "")
    if (session := sessions.sign_in_with_token(database, secret, former)) is None:
        audit.record_refused_token(database, visit.address)
    return session


def _by_password(visit: Visit) -> sessions.Session | None:
    database = visit.workspace.database
    name, password = request.form.get("name", ""), request.form.get("password", "")
    session = sessions.sign_in_with_password(database, name, password, visit.address)
    if session is None:
        # Only the name of an account is recorded, because people type passwords as names.
        tried = accounts.account_identity(database, name.strip())
        action = "failed to sign in" if tried else "failed to sign in, with an unknown name"
        audit.record(database, tried or NOBODY, visit.address, action)
    return session


def _first_page(identity: Identity) -> str:
    """The page asked for, if it is ours and the role may see it."""
    wanted = request.args.get("next", "")
    path, _, query = wanted.partition("?")
    order = request.args.get("order") or dict(parse_qsl(query)).get("order")
    ordered = {"order": order} if order else {}
    if identity.role == "screen":
        return f"/kiosk?{urlencode({'ward': identity.ward, **ordered})}"
    if _OWN_PAGE.fullmatch(wanted) and (path not in PAGES or identity.may(PAGES[path].role)):
        return wanted
    return f"/?{urlencode(ordered)}".rstrip("?")


def _with_cookie(response: Response, secret: str, seconds: int) -> Response:
    guard = current_guard()
    secure = guard.network.secure(request)
    response.set_cookie(guard.cookie, secret, seconds, secure=secure, httponly=True, samesite="Lax")
    return response
