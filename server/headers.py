"""The headers that tell a browser what this site may and may not do."""

import secrets
from typing import Any

from dash import Dash
from flask import Flask, Response, g, request

from .network import Network

STATIC = ("/assets/", "/_dash-component-suites/")


class DashWithNonce(Dash):
    """Marks Dash's inline scripts as ours. A hash for each would overflow a proxy's headers."""

    def interpolate_index(self, *arguments: Any, **parts: Any) -> str:
        g.nonce = secrets.token_urlsafe(16)
        for part in ("scripts", "renderer"):
            parts[part] = parts[part].replace("<script", f'<script nonce="{g.nonce}"')
        return super().interpolate_index(*arguments, **parts)


def content_policy(nonce: str | None) -> str:
    allowed = {
        "default-src": "'none'",
        "script-src": f"'self' 'nonce-{nonce}'" if nonce else "'self'",
        "style-src": "'self' 'unsafe-inline'",  # plotly and AG Grid write their styles as they run
        "img-src": "'self' data: blob:",  # icons inside stylesheets; a figure saved as an image
        "font-src": "data:",  # AG Grid's icons
        "connect-src": "'self'",
        "form-action": "'self'",
        "base-uri": "'none'",
        "frame-ancestors": "'none'",
    }
    return "; ".join(f"{kind} {sources}" for kind, sources in allowed.items())


def add_security_headers(server: Flask, network: Network) -> None:
    @server.after_request
    def add(response: Response) -> Response:
        if response.mimetype in ("text/html", "image/svg+xml"):
            response.headers["Content-Security-Policy"] = content_policy(g.get("nonce"))
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["X-Frame-Options"] = "DENY"
        response.headers["Referrer-Policy"] = "same-origin"  # addresses hold stay ids
        response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
        if not request.path.startswith(STATIC):
            response.headers["Cache-Control"] = "no-store"
        if network.secure(request):
            response.headers["Strict-Transport-Security"] = "max-age=31536000"
        return response
