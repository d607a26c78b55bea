"""Who may connect to the MLLP port."""

from __future__ import annotations

import ipaddress
import os
import ssl
from dataclasses import dataclass

from core.errors import AtlasError

from .network import Networks, is_loopback, listed_networks

_HOST, _SENDERS = "ATLAS_MLLP_HOST", "ATLAS_MLLP_SENDERS"
_TLS = ("ATLAS_MLLP_CERT", "ATLAS_MLLP_KEY", "ATLAS_MLLP_CLIENT_CA")


@dataclass(frozen=True)
class Admission:
    host: str = "127.0.0.1"
    senders: Networks = ()
    tls: ssl.SSLContext | None = None

    @classmethod
    def from_environment(cls, dashboard_host: str) -> Admission:
        host, senders, tls = os.environ.get(_HOST), listed_networks(_SENDERS), _tls()
        if any(network.prefixlen == 0 for network in senders):
            raise AtlasError(f"{_SENDERS} must list the senders, and not every address.")
        if senders or tls:
            return cls(host or dashboard_host, senders, tls)
        if host and not is_loopback(host):
            raise AtlasError(
                f"MLLP has no sign-in, so {_HOST} needs {_SENDERS} or client certificates. "
                "See docs/hl7.md."
            )
        return cls(host) if host else cls()

    def allows(self, peer: str) -> bool:
        address = ipaddress.ip_address(peer)
        address = getattr(address, "ipv4_mapped", None) or address
        return not self.senders or any(address in network for network in self.senders)


def _tls() -> ssl.SSLContext | None:
    certificate, key, authority = files = [os.environ.get(name, "") for name in _TLS]
    if not any(files):
        return None
    if not all(files):
        raise AtlasError(f"MLLP over TLS needs all of {', '.join(_TLS)}.")
    try:
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=authority)
        context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise AtlasError(f"The files in {', '.join(_TLS)} cannot be used: {error}") from None
    context.verify_mode = ssl.CERT_REQUIRED
    return context
