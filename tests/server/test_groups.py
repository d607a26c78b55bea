"""Roles and wards from a directory's groups, behind the trusted proxy."""

import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import requests

from benchmarks.processes import free_port
from benchmarks.serving import serving
from core.access import audit
from core.access.accounts import add_user
from core.access.groups import Directory
from core.access.roles import Identity
from core.errors import AtlasError
from server.network import Network
from tests.feeding import FedServer, admission
from tests.proxy import ROOT, proxy
from tests.web import bearer, call, client_of, draw, text_of

MORE = """
south = { role = "clinician", wards = ["South"] }
"intensivvård" = { role = "clinician" }
"""


@pytest.fixture
def groups_file(tmp_path, monkeypatch):
    documented = re.search(r"```toml\n(.*?)```", (ROOT / "docs/access.md").read_text(), re.DOTALL)
    (file := tmp_path / "groups.toml").write_text(documented[1] + MORE, "utf-8")
    monkeypatch.setenv("ATLAS_TRUSTED_PROXY", "127.0.0.1")
    monkeypatch.setenv("ATLAS_IDENTITY_HEADER", "X-Remote-User")
    monkeypatch.setenv("ATLAS_GROUPS_HEADER", "X-Remote-Groups")
    monkeypatch.setenv("ATLAS_GROUPS_FILE", str(file))
    return file


def signed(groups, name="u1"):
    return {"X-Remote-User": name, "X-Remote-Groups": groups.encode().decode("latin-1")}


@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        ("staff, ICU-North-Nurses", Identity("u1", "clinician", "North")),
        ("south,icu-north-nurses", Identity("u1", "clinician", "North", ("South",))),
        ("south,icu-doctors", Identity("u1", "clinician")),
        ("sepsis-research,icu-north-nurses", Identity("u1", "clinician", "North")),
        ("sepsis-research,south", Identity("u1", "researcher")),
        ("staff|atlas-admins,not-atlas-admins", None),
        ("", None),
    ],
)
def test_the_first_group_gives_the_role_and_all_of_it_the_wards(groups_file, groups, expected):
    assert Directory.read(groups_file).identity("U1", groups) == expected


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('a = { role = "clinician", ward = "North" }', "unknown field `ward`"),
        ('a = { role = "clinician", wards = [] }', "length >= 1"),
        ('a = { role = "admin", wards = ["North"] }', "Only a clinician"),
        ('a = { role = "feed" }', "not one of"),
        ('"CN=a,OU=b" = { role = "admin" }', "holds the separator"),
        ("a = ", "cannot be used"),
    ],
)
def test_a_doubtful_groups_file_stops_the_start(groups_file, line, cause):
    groups_file.write_text(f"[groups]\n{line}")
    with pytest.raises(AtlasError, match=cause):
        Network.from_environment("127.0.0.1")


def test_groups_open_their_own_wards_and_only_from_the_proxy(groups_file):
    fed = FedServer()
    fed.send(*(row for ward in ("North", "South", "East") for row in admission(ward, "1", ward)))
    client = client_of(fed.workspace, Network.from_environment("127.0.0.1"), fed.wards)

    def opened(headers, **request):
        asked = {ward: f"/api/wards/screen?ward={ward}" for ward in ("North", "South", "East")}
        return [
            w for w in asked if client.get(asked[w], headers=headers, **request).status_code == 200
        ]

    nurse = signed("south,icu-north-nurses")
    assert opened(nurse) == ["North", "South"]
    assert opened(signed("intensivvård")) == ["North", "South", "East"]
    assert opened(signed("sepsis-research")) == opened(signed("staff")) == []
    assert opened(nurse, environ_overrides={"REMOTE_ADDR": "10.0.0.9"}) == []
    assert "/patients" not in text_of(draw(client, "/", headers=nurse))
    for last, ward in (("South", "South"), ("East", "North")):
        assert client.get(f"/api/wards/screen?last={last}", headers=nurse).json["stay"] == ward
    drawn = ("patient-fit-running.id", ""), ("view-cohort.data", "")
    assert (
        call(
            client, "patient-fit-looked.data", drawn[0], states=[drawn[1]] * 2, headers=nurse
        ).status_code
        == 200
    )
    for name in ("x" * 101, "a\x7fb"):
        assert opened(signed("south", name)) == []
    assert opened(signed(" ,, South ,", "DOM\\Åse <b>".encode().decode("latin-1"))) == ["South"]
    assert "icu-doctors" in text_of(draw(client, "/admin", headers=signed("atlas-admins")))
    assert "u1" in set(audit.trail(fed.workspace.database).who)

    add_user(fed.workspace.database, "u1", "researcher", None)
    assert opened(signed("atlas-admins")) == []


class SignOn(BaseHTTPRequestHandler):
    """Answers as oauth2-proxy does, to a cookie that holds the groups."""

    def do_GET(self):
        self.server.heard.append(str(self.headers))
        self.send_response(202 if "Cookie" in self.headers else 401)
        if "Cookie" in self.headers:
            self.send_header("X-Auth-Request-User", "u1")
            if groups := self.headers["Cookie"].removeprefix("groups="):
                self.send_header("X-Auth-Request-Groups", groups)
        self.end_headers()


@pytest.mark.filterwarnings("ignore::urllib3.exceptions.InsecureRequestWarning")
def test_the_documented_site_takes_groups_from_the_sign_on_alone(groups_file, tmp_path):
    workspace, port = FedServer().workspace, free_port()
    sign_on = HTTPServer(("127.0.0.1", 0), SignOn)
    sign_on.heard = []
    threading.Thread(target=sign_on.serve_forever, daemon=True).start()

    def ask(method, path, headers, **more):
        address = f"https://127.0.0.1:{port}{path}"
        return requests.request(
            method, address, headers=headers, verify=False, allow_redirects=False, **more
        )

    with serving(workspace.path) as url, proxy(tmp_path, port, [url], sign_on.server_port):
        claimed = signed("atlas-admins")
        assert ask("GET", "/admin", {"Cookie": "groups=atlas-admins"}).status_code == 200
        assert ask("GET", "/admin", {"Cookie": "groups=south"} | claimed).status_code == 403
        assert ask("GET", "/admin", {"Cookie": "groups="} | claimed).status_code == 403
        stranger = ask("GET", "/admin", {"Accept": "text/html"} | claimed)
        assert stranger.headers["Location"].endswith(f":{port}/oauth2/sign_in?rd=%2Fadmin")

        feed = bearer(workspace, "feed")
        assert ask("POST", "/api/events", feed, json=[]).json()["accepted"] == 0
        assert not any("Bearer" in headers for headers in sign_on.heard)
        assert "/oauth2/sign_out" in ask("POST", "/sign-out", {}).headers["Location"]
        sign_on.shutdown()
        sign_on.server_close()
        assert ask("POST", "/api/events", feed, json=[]).json()["accepted"] == 0
