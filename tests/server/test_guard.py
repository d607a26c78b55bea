import gzip
import json
import re
from types import SimpleNamespace

import pytest
from dash import Input, Output

from app import create_app
from core.access import audit
from core.access.accounts import add_user
from core.access.roles import ROLES
from core.access.tokens import revoke_token
from core.report import ImportReport
from core.store.workspace import Workspace
from server.building import ROUTER
from server.guard import DASH_ENDPOINTS, PAGE_ENDPOINTS
from server.registry import PAGES, ROUTES
from tests.charts import chart
from tests.feeding import FedServer, admission, row
from tests.web import bearer, call, client_of, draw, text_of

# Written out, so that a mistake in the roles' own logic cannot hide here.
ALLOWED = {
    "feed": {"feed"},
    "screen": {"screen", "clinician", "researcher", "admin"},
    "clinician": {"clinician", "researcher", "admin"},
    "researcher": {"researcher", "admin"},
    "admin": {"admin"},
}
BROWSER = {"Accept": "text/html"}
PATIENT = "/patient?cohort=unit&stay=SECRET-7"
LOW_PLATELETS = "coagulation (3)"


def stocked(path):
    workspace = Workspace(path)
    workspace.cohorts.save("unit", [chart("1 platelets 40", stay="SECRET-7")], ImportReport())
    return workspace


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    workspace = stocked(tmp_path_factory.mktemp("guarded") / "home")
    add_user(workspace.database, "someone", "admin", None)
    app = create_app(workspace, None)
    client = app.server.test_client()
    tokens = {role: bearer(workspace, role) for role in ROLES}
    assert client.get("/_dash-layout", headers=tokens["admin"]).status_code == 200
    return SimpleNamespace(app=app, client=client, tokens=tokens, workspace=workspace)


def assert_refused(guarded, role, send, what):
    assert send({}).status_code == 401, what
    assert send({"Authorization": "Bearer atlas_wrong"}).status_code == 401, what
    for other in set(ROLES) - ALLOWED[role]:
        assert send(guarded.tokens[other]).status_code == 403, (what, other)


def test_every_route_is_refused_without_its_role(guarded):
    declared = DASH_ENDPOINTS | {route.endpoint: route.role for route in ROUTES}
    public = set()
    for rule in guarded.app.server.url_map.iter_rules():
        if rule.endpoint in PAGE_ENDPOINTS:
            continue
        path, role = re.sub("<.*?>", "1", rule.rule), declared.get(rule.endpoint)
        if role == "public":
            public.add(path.split("/")[1])
            continue
        for method in rule.methods:

            def send(headers, method=method, path=path):
                return guarded.client.open(path, method=method, headers=headers)

            assert_refused(guarded, role or "admin", send, (method, path))
            assert role or send(guarded.tokens["admin"]).status_code == 403
    statics = {"assets", "_dash-component-suites", "_favicon.ico"}
    assert public == {"sign-in", "sign-out", "healthz", "fhir", *statics}


def test_every_callback_is_refused_without_its_role(guarded):
    roles = guarded.app.server.extensions["guard"].callback_roles
    listed = guarded.client.get("/_dash-dependencies", headers=guarded.tokens["admin"]).json
    on_server = {one["output"] for one in listed if not one["clientside_function"]}
    assert on_server == set(roles)
    assert {name for name in roles if roles[name] == "screen"} == {ROUTER}
    for name, role in roles.items():

        def send(headers, name=name):
            body = {"output": name}
            return guarded.client.post("/_dash-update-component", json=body, headers=headers)

        assert_refused(guarded, role, send, name)


def test_every_page_is_refused_without_its_role(guarded):
    for path, page in PAGES.items():

        def send(headers, path=path):
            return guarded.client.get(path, headers=headers)

        assert_refused(guarded, page.role, send, path)
        for other in set(ROLES) - ALLOWED[page.role]:
            drawn = draw(guarded.client, path, headers=guarded.tokens[other])
            assert drawn.status_code in (200, 403)
            assert f"This needs the {page.role} role" in drawn.text or other == "feed"


def test_an_undeclared_route_or_callback_is_refused_even_to_an_admin(tmp_path):
    app = create_app(Workspace(tmp_path / "home"), None)
    app.server.add_url_rule("/forgotten", "forgotten", lambda: "data")
    app.callback(Output("forgotten", "children"), Input("a", "value"))(lambda _: "data")
    client = app.server.test_client()
    assert client.get("/forgotten").status_code == 403
    assert call(client, "forgotten.children", ("a.value", 1)).status_code == 403


def test_a_compressed_callback_is_refused(guarded):
    body = gzip.compress(json.dumps({"output": ROUTER}).encode())
    headers = {**guarded.tokens["admin"], "Content-Encoding": "gzip"}
    sent = guarded.client.post(
        "/_dash-update-component", data=body, content_type="application/json", headers=headers
    )
    assert sent.status_code == 403


def test_a_browser_is_sent_to_sign_in_and_back(guarded):
    answer = guarded.client.get("/patients?cohort=unit", headers=BROWSER)
    assert answer.location == "/sign-in?next=%2Fpatients%3Fcohort%3Dunit"


def test_a_token_for_one_ward_sees_no_cohort(guarded):
    assert LOW_PLATELETS in draw(guarded.client, PATIENT, headers=guarded.tokens["clinician"]).text
    drawn = draw(guarded.client, PATIENT, headers=bearer(guarded.workspace, "clinician", "North"))
    assert "and nothing else" in drawn.text
    assert LOW_PLATELETS not in drawn.text and "Platelets" not in drawn.text


def test_live_patients_are_for_their_own_ward_and_not_for_researchers(tmp_path):
    workspace = Workspace(tmp_path / "home")
    (server := FedServer(workspace)).send(*admission(), row("platelets", 40, 11))
    client = client_of(workspace, wards=server.wards)

    def sees(role, ward=None):
        headers = bearer(workspace, role, ward)
        return LOW_PLATELETS in draw(client, "/patient?ward=North&stay=A", headers=headers).text

    assert sees("clinician") and sees("clinician", "North")
    assert not (sees("clinician", "South") or sees("researcher") or sees("screen", "North"))


def test_alone_on_loopback_needs_no_sign_in_until_there_is_an_account(tmp_path):
    workspace = Workspace(tmp_path / "home")
    client = client_of(workspace)
    assert client.get("/patients").status_code == 200
    assert client.post("/api/events").status_code == 401
    add_user(workspace.database, "first", "admin", None)
    assert client.get("/patients").status_code == 401


@pytest.mark.parametrize(
    "request_",
    [
        {"headers": {"X-Forwarded-For": "127.0.0.1"}},
        {"headers": {"Forwarded": "for=192.0.2.1"}},
        {"headers": {"Via": "1.1 proxy"}},
        {"environ_overrides": {"SERVER_PROTOCOL": "HTTP/1.0"}},
        {"environ_overrides": {"REMOTE_ADDR": "192.0.2.1"}},
    ],
)
def test_through_a_proxy_or_from_afar_sign_in_is_always_needed(tmp_path, request_):
    assert client_of(Workspace(tmp_path / "home")).get("/patients", **request_).status_code == 401


def test_a_revoked_token_stops_at_once(guarded):
    headers = bearer(guarded.workspace, "screen", "East")
    assert guarded.client.get("/_dash-layout", headers=headers).status_code == 200
    revoke_token(guarded.workspace.database, "screen of East")
    assert guarded.client.get("/_dash-layout", headers=headers).status_code == 401


@pytest.mark.parametrize("host", ["other.example", "localhost.other.example", "192.0.2.1", "["])
def test_another_host_name_is_refused(guarded, host):
    answer = guarded.client.get("/sign-in", environ_overrides={"HTTP_HOST": host})
    assert answer.status_code == 400


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "same-origin"}, 200),
        ({"Origin": "http://localhost"}, 200),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "http://localhost:9999"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_another_site_cannot_make_a_browser_act(guarded, headers, status):
    sent = draw(guarded.client, "/patients", headers=guarded.tokens["admin"] | headers)
    assert sent.status_code == status


def test_pages_carry_a_strict_policy_and_are_not_stored(guarded):
    headers = guarded.client.get("/patients", headers=guarded.tokens["admin"]).headers
    policy = dict(rule.split(" ", 1) for rule in headers["Content-Security-Policy"].split("; "))
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert "unsafe" not in policy["script-src"]
    assert len(str(headers)) < 2048  # nginx has room for 4 KB
    assert headers["Cache-Control"] == "no-store"


def test_a_look_is_recorded_once_and_each_export_names_its_patients(tmp_path):
    workspace = stocked(tmp_path / "home")
    client, headers = client_of(workspace), bearer(workspace, "clinician")
    for _ in range(2):
        draw(client, PATIENT, headers=headers)
    shown = {"label": "Family", "page": "", "columns": [["stay_id", "Stay"]]}
    shown["rows"] = [{"stay_id": "SECRET-7"}, {"stay_id": "=1+1"}]
    sent = call(
        client,
        "download.data",
        ("download-request.data", shown),
        states=[("view-cohort.data", "unit")],
        headers=headers,
    )
    assert sent.json["response"]["download"]["data"]["content"] == "Stay\nSECRET-7\n'=1+1\n"
    trail = audit.trail(workspace.database, search="SECRET-7")
    assert trail[["who", "action", "source"]].to_numpy().tolist() == [
        ["clinician of None", "exported family", "unit"],
        ["clinician of None", "saw a patient", "unit"],
    ]
    visiting = ("download-request.data", shown | {"page": "?stay=GUEST-1&from=other"})
    call(client, "download.data", visiting, states=[("view-cohort.data", "unit")], headers=headers)
    assert audit.trail(workspace.database, search="GUEST-1").source.tolist() == ["other"]


def test_an_unexpected_error_logs_its_place_but_no_patient(tmp_path, monkeypatch, caplog):
    workspace = stocked(tmp_path / "home")

    def broken(name, stay_id):
        raise KeyError(stay_id)

    monkeypatch.delenv("ATLAS_DEBUG", raising=False)
    monkeypatch.setattr(workspace.cohorts, "load_stay", broken)
    assert "Something went wrong" in text_of(draw(client_of(workspace), PATIENT))
    assert "KeyError" in caplog.text and "in broken" in caplog.text
    assert "SECRET" not in caplog.text
