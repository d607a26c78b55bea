"""MLLP: HL7 messages over a bare connection, each in a frame, and each answered before the next.

It has no sign-in, so whom it admits is settled by their address or their certificate.
"""

from __future__ import annotations

import re
import socket
import socketserver
import ssl
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from core.errors import AtlasError
from core.faults import log_fault
from core.ward.intake import MOST_BYTES
from core.ward.reception import Reception

from .mllp_access import Admission

START, END = b"\x0b", b"\x1c\r"
IDLE_SECONDS, MESSAGE_SECONDS, HANDSHAKE_SECONDS = 600, 60, 10
MOST_CONNECTIONS, MOST_FROM_ONE = 128, 32
_END = re.compile(rb"\x1c[\r\n]")
_READ_BYTES = 1 << 16


class NotMllpError(Exception):
    """The connection began with something else than a frame."""


@contextmanager
def listening(reception: Reception, admission: Admission, port: int) -> Iterator[int]:
    """Gives the port."""
    try:
        server = _Server(reception, admission, port)
    except OSError as error:
        place = f"{admission.host}:{port}"
        raise AtlasError(f"Cannot listen on {place}: {error}. Choose another --mllp.") from None
    with server:
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # there it would let others take the port
    request_queue_size = MOST_CONNECTIONS

    def __init__(self, reception: Reception, admission: Admission, port: int) -> None:
        self.address_family = socket.AF_INET6 if ":" in admission.host else socket.AF_INET
        super().__init__((admission.host, port), socketserver.BaseRequestHandler)
        self._reception, self._admission = reception, admission
        self._open, self._counting = Counter[str](), threading.Lock()

    def verify_request(self, request: Any, client_address: Any) -> bool:
        peer = client_address[0]
        if not self._admission.allows(peer):
            self._reception.turn_away("an address that is not among the allowed senders")
            return False
        with self._counting:
            room = self._open.total() < MOST_CONNECTIONS and self._open[peer] < MOST_FROM_ONE
            self._open += {peer: room}
        if not room:
            self._reception.turn_away("too many connections")
        return room

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            request.settimeout(HANDSHAKE_SECONDS)
            tls = self._admission.tls
            with tls.wrap_socket(request, server_side=True) if tls else request as connection:
                for frame in frames(connection):
                    connection.sendall(START + self._reception.queue(frame) + END)
        except NotMllpError:
            self._reception.turn_away("a connection that does not speak MLLP")
        except ssl.SSLError as error:
            if not isinstance(error, ssl.SSLEOFError):
                self._reception.turn_away("a connection without TLS or a trusted certificate")
        except OSError:
            pass  # it hung up or fell silent, and sends again what was not acknowledged
        except Exception as error:
            log_fault("answering over MLLP", error)
        finally:
            with self._counting:
                self._open -= {client_address[0]: 1}


def frames(connection: socket.socket) -> Iterator[bytes]:
    """What each frame holds. One that is over the limit is cut a little beyond it."""
    held, first = bytearray(), True
    while True:
        deadline = time.monotonic() + IDLE_SECONDS
        while not (held := held.lstrip(b"\r\n \t")).startswith(START):
            # Any web page can make a browser post a frame here, but only after HTTP's headers.
            if held and first:
                raise NotMllpError
            _, start, rest = held.partition(START)
            held = start + rest or bytearray(_received(connection, deadline))
        deadline, searched = time.monotonic() + MESSAGE_SECONDS, 0
        while not (end := _END.search(held, searched)):
            del held[MOST_BYTES + 2 : -1]
            searched = len(held) - 1
            held += _received(connection, deadline)
        frame, held, first = bytes(held[: end.start()]), held[end.end() :], False
        # A sender that gave up on a message starts the next without ending it.
        yield frame[max(frame.rfind(START + b"MSH"), 0) + 1 :]


def _received(connection: socket.socket, deadline: float) -> bytes:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    connection.settimeout(left)
    if not (part := connection.recv(_READ_BYTES)):
        raise ConnectionResetError
    return part
