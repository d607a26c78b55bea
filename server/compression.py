"""Compressing the scripts, the styles and what pages are sent.

The size of a compressed answer shows whether two of its parts are alike. So whoever can put text
in one, by a link or through the feed, and can watch the network, could guess a secret beside it.
"""

from flask import Flask, Response, g, has_request_context, request
from isal import igzip

from .headers import STATIC

_COMPRESSED = (*STATIC, "/_dash-", "/api/wards/screen")
"""No document, which holds a nonce or a form, and no export, which is streamed."""
_LEAST_BYTES = 1000


def holds_a_secret() -> None:
    """Send this request's answer as it is."""
    if has_request_context():
        g.holds_a_secret = True


def compress_answers(server: Flask) -> None:
    @server.after_request
    def compress(response: Response) -> Response:
        if not request.path.startswith(_COMPRESSED) or response.status_code != 200:
            return response
        response.vary.add("Accept-Encoding")
        if g.get("holds_a_secret") or not request.accept_encodings["gzip"]:
            return response
        if (response.content_length or 0) >= _LEAST_BYTES:  # a stream has no length
            response.direct_passthrough = False
            response.set_data(igzip.compress(response.get_data()))
            response.content_encoding = "gzip"
            del response.accept_ranges
        return response
