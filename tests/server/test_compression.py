import gzip

import pytest

from tests.feeding import FedServer, admission, row
from tests.web import bearer, call, client_of, draw

GZIP = {"Accept-Encoding": "gzip, br"}


@pytest.fixture
def fed():
    server = FedServer()
    server.send(*admission(), row("map", 60), row("name", "Zyxwold, Ida"))
    yield server
    server.wards.stop()


def test_scripts_and_pages_are_compressed_for_whoever_asks(fed):
    client = client_of(fed.workspace, wards=fed.wards)
    for address in ("/assets/atlas.js", "/_dash-dependencies"):
        plain, small = client.get(address), client.get(address, headers=GZIP)
        assert gzip.decompress(small.data) == plain.data
        assert small.content_length < plain.content_length / 2
        assert "Accept-Encoding" in plain.vary
    assert b"There is no cohort" in gzip.decompress(draw(client, "/patients", headers=GZIP).data)
    part = client.get("/assets/atlas.js", headers=GZIP | {"Range": "bytes=0-1999"})
    assert (part.content_encoding, len(part.data)) == (None, 2000)


def test_nothing_with_a_name_a_token_or_a_nonce_is_compressed(fed, monkeypatch):
    monkeypatch.setattr("server.compression._LEAST_BYTES", 1)
    client = client_of(fed.workspace, wards=fed.wards)
    admin = {"headers": GZIP | bearer(fed.workspace, "admin")}
    screen = {"headers": GZIP | bearer(fed.workspace, "screen")}
    assert b"Zyxwold" in client.get("/api/wards/screen?ward=North", **admin).data
    assert b"Zyxwold" in draw(client, "/patient?ward=North&stay=A", **admin).data
    assert b"Accounts" in draw(client, "/admin", **admin).data
    assert b"nonce" in client.get("/", **admin).data
    callbacks = client.get("/_dash-dependencies").json
    polled = next(one["output"] for one in callbacks if "feed-answer" in one["output"])
    assert b"feed-kinds" in call(client, polled, ("feed-poll.n_intervals", 1), **admin).data
    assert client.get("/api/wards/screen?ward=North", **screen).content_encoding == "gzip"
