"""How the server is reached: its address, its names and the proxy in front of it."""

from __future__ import annotations

import ipaddress
import os
import socket
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from flask import Request

from core.access.groups import Directory
from core.access.roles import Identity
from core.errors import AtlasError

_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip")
Networks = tuple[ipaddress.IPv4Network | ipaddress.IPv6Network, ...]


@dataclass(frozen=True)
class Network:
    host: str = "127.0.0.1"
    public_url: str = ""
    trusted_proxies: Networks = ()
    identity_header: str = ""
    groups_header: str = ""
    directory: Directory | None = None

    @classmethod
    def from_environment(cls, host: str) -> Network:
        url = os.environ.get("ATLAS_PUBLIC_URL", "").rstrip("/").lower()
        parts = urlsplit(url)
        if url and (parts.scheme not in ("http", "https") or not parts.hostname or parts.path):
            raise AtlasError("ATLAS_PUBLIC_URL must look like https://atlas.example.org.")
        proxies = listed_networks("ATLAS_TRUSTED_PROXY")
        header = os.environ.get("ATLAS_IDENTITY_HEADER", "")
        if header and not proxies:
            raise AtlasError(
                "ATLAS_IDENTITY_HEADER needs ATLAS_TRUSTED_PROXY, or anyone could send that header."
            )
        groups, file = (os.environ.get(f"ATLAS_GROUPS_{part}", "") for part in ("HEADER", "FILE"))
        if (groups or file) and not (groups and file and header):
            raise AtlasError(
                "ATLAS_GROUPS_HEADER, ATLAS_GROUPS_FILE and ATLAS_IDENTITY_HEADER go together."
            )
        return cls(host, url, proxies, header, groups, Directory.read(Path(file)) if file else None)

    @property
    def local(self) -> bool:
        """Set up to serve this machine only."""
        return is_loopback(self.host) and not (self.public_url or self.trusted_proxies)

    def alone(self, request: Request) -> bool:
        """Whether the request came straight from this machine to a local server."""
        forwarded = any(name.lower().startswith(_PROXY_HEADERS) for name, _ in request.headers)
        # A bare nginx `proxy_pass` adds no header, but speaks HTTP/1.0, which no browser does.
        proxied = forwarded or request.environ["SERVER_PROTOCOL"] == "HTTP/1.0"
        return self.local and not proxied and is_loopback(request.remote_addr or "")

    def answers_to(self, request: Request) -> bool:
        """Refusing other names stops a web page from pointing its own name at this server."""
        name = urlsplit(f"//{request.host}").hostname or ""
        if is_loopback(name) or name == urlsplit(self.public_url).hostname:
            return True
        own_names = (self.host.lower(), socket.gethostname().lower())
        return not is_loopback(self.host) and (name in own_names or _address(name) is not None)

    def same_origin(self, request: Request) -> bool:
        """False when the browser says that another site made it send this request."""
        if site := request.headers.get("Sec-Fetch-Site"):
            return site in ("same-origin", "none")
        origin = request.headers.get("Origin")
        return origin in (
            None,
            self.public_url,
            f"http://{request.host}",
            f"https://{request.host}",
        )

    def secure(self, request: Request) -> bool:
        forwarded = request.headers.get("X-Forwarded-Proto") == "https"
        return forwarded or request.is_secure or self.public_url.startswith("https:")

    def client(self, request: Request) -> str:
        """Only the last forwarded address is the proxy's word; the client wrote any others."""
        forwarded = request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()
        believed = self._from_proxy(request) and _address(forwarded)
        return forwarded if believed else request.remote_addr or ""

    def proxy_user(self, request: Request) -> str:
        """Empty unless a trusted proxy names someone."""
        return self._proxy_says(request, self.identity_header)

    def by_groups(self, request: Request) -> Identity | None:
        groups = self._proxy_says(request, self.groups_header)
        return self.directory.identity(self.proxy_user(request), groups) if self.directory else None

    def _proxy_says(self, request: Request, header: str) -> str:
        sent = request.headers.get(header, "") if header and self._from_proxy(request) else ""
        return sent.encode("latin-1").decode(errors="replace")  # WSGI reads UTF-8 as Latin-1

    def _from_proxy(self, request: Request) -> bool:
        peer = _address(request.remote_addr or "")
        return peer is not None and any(peer in proxy for proxy in self.trusted_proxies)


def listed_networks(variable: str) -> Networks:
    listed = os.environ.get(variable, "").replace(",", " ").split()
    try:
        return tuple(map(ipaddress.ip_network, listed))
    except ValueError as error:
        raise AtlasError(f"{variable} must list addresses: {error}.") from None


def _address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(text)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = _address(host)
    return host == "localhost" or (address is not None and address.is_loopback)
