import pytest
import requests
from flask import Response
from waitress.buffers import OverflowableBuffer

from core.access import audit
from core.access.accounts import add_user
from core.store.workspace import Workspace
from server.listener import FROM_ANYONE
from server.registry import ROUTES
from tests.feeding import FedServer
from tests.web import bearer, client_of, listening

BODY = b"x" * (2 << 20)


@pytest.fixture
def site():
    server = FedServer()
    add_user(server.workspace.database, "chief", "admin", None)
    flask = client_of(server.workspace, wards=server.wards).application
    with listening(flask) as address:
        yield address, flask


@pytest.fixture
def stored(monkeypatch):
    """The sizes of the pieces of bodies that waitress keeps."""
    sizes, append = [], OverflowableBuffer.append

    def noting(buffer, part):
        sizes.append(part.count(b"x"))
        append(buffer, part)

    monkeypatch.setattr(OverflowableBuffer, "append", noting)
    return sizes


def test_a_stranger_s_body_is_answered_but_never_stored(site, stored):
    url, wrong = site[0], {"Authorization": "Bearer wrong"}
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    for path, headers, status in (
        ("/api/events", wrong, 401),
        ("/data/upload", {}, 401),
        ("/sign-in", form, 413),
    ):
        for body in (BODY, iter([BODY])):  # with its length, and in chunks
            stored.clear()
            assert requests.post(url + path, body, headers=headers).status_code == status
            assert sum(stored) < FROM_ANYONE + 100
    assert audit.trail(Workspace().database).action.tolist() == ["sent a wrong or revoked token"]


def test_an_upload_and_a_large_feed_arrive_whole(site):
    url, workspace = site[0], Workspace()
    files, headers = {"file": ("unit.csv", BODY)}, bearer(workspace, "researcher")
    assert requests.post(f"{url}/data/upload", files=files, headers=headers).ok
    assert next(workspace.path.glob("uploads/*/unit.csv")).read_bytes() == BODY
    rows = [b"stay_id,time,variable,value\n", *[b"A,2024-03-01 09:00,map,70\n"] * 4000]
    headers = bearer(workspace, "feed") | {"Content-Type": "text/csv"}
    assert (
        requests.post(f"{url}/api/events", iter(rows), headers=headers).json()["accepted"] == 4000
    )


def test_an_export_that_fails_midway_is_cut_off_and_logs_no_address_or_text(site, caplog):
    url, flask = site
    patient = "stay-" + "8c1f77"

    def parts():
        yield "a first part"
        raise KeyError(patient)

    endpoint = next(route.endpoint for route in ROUTES if route.rule.endswith("/scores"))
    flask.view_functions[endpoint] = lambda stay_id: Response(parts())
    with pytest.raises(requests.exceptions.ChunkedEncodingError):
        requests.get(f"{url}/api/stays/{patient}/scores", headers=bearer(Workspace(), "clinician"))
    assert "KeyError" in caplog.text and patient not in caplog.text
