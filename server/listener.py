"""waitress, set up so that strangers cannot fill the disk and the log names no patient."""

import logging
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import waitress
from flask import Flask
from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.task import WSGITask

from core.errors import AtlasError
from core.faults import log_fault

from .guard import current_guard

FROM_ANYONE = 64 << 10
"""The bytes of a body that are kept before asking who sent it."""


def listen(server: Flask, host: str, port: int) -> Any:
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a short queue is no news
    for logger in (server.logger, *map(logging.getLogger, ("waitress", "dash._callback"))):
        logger.addFilter(_without_address_or_text)
    sockets: dict[int, Any] = {}
    try:
        listener = waitress.create_server(
            server,
            map=sockets,
            host=host,
            port=port,
            threads=16,
            connection_limit=1000,
            asyncore_use_poll=True,
            clear_untrusted_proxy_headers=False,  # the guard must see that a proxy is there
            ident=None,
        )
    except (OSError, ValueError, OverflowError) as error:
        remedy = "Choose another --port or --host."
        raise AtlasError(f"Cannot listen on {host}:{port}: {error}. {remedy}") from None
    for socket in sockets.values():
        socket.channel_class = partial(_Channel, server)
    return listener


def _without_address_or_text(record: logging.LogRecord) -> bool:
    """For errors that pass our own handler by, as one in the middle of an export does."""
    if error := record.exc_info and record.exc_info[1]:
        log_fault("sending an answer", error)
    return not error


class _Channel(HTTPChannel):
    def __init__(self, flask: Flask, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._flask = flask
        self.parser_class = partial(_Parser, self._largest_body)

    def _largest_body(self, request: HTTPRequestParser) -> float:
        with self._flask.request_context(WSGITask(self, request).get_environment()):
            return current_guard().largest_body()


class _Parser(HTTPRequestParser):
    """waitress stores a whole body before the app sees its headers."""

    def __init__(self, largest_body: Callable[[HTTPRequestParser], float], settings: Any) -> None:
        super().__init__(settings)
        self._largest_body = largest_body

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None:
            largest = cache(lambda: self._largest_body(self))
            self.body_rcv.buf = _Body(self.adj.inbuf_overflow, largest)


class _Body(OverflowableBuffer):
    """What its sender may not send is read and dropped, so that they still get their 401 or 413."""

    def __init__(self, overflow: int, largest: Callable[[], float]) -> None:
        super().__init__(overflow)
        self._largest, self._sent = largest, 0

    def __len__(self) -> int:
        return self._sent  # so that a body with a part dropped can never pass for whole

    def append(self, part: bytes) -> None:
        self._sent += len(part)
        if self._sent <= FROM_ANYONE or self._sent <= self._largest():
            super().append(part)
