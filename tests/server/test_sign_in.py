import pytest

from commands import dashboard
from core.access import audit
from core.access.accounts import add_user
from core.access.tokens import add_token, revoke_token
from core.errors import AtlasError
from core.store.workspace import Workspace
from server.network import Network
from tests.feeding import FedServer, admission
from tests.web import client_of, draw, text_of

PASSWORD = "a long enough password"
PROXY = {"REMOTE_ADDR": "10.0.0.5"}

pytestmark = pytest.mark.usefixtures("cheap_passwords")


@pytest.fixture
def cheap_passwords(monkeypatch):
    monkeypatch.setattr("core.access.passwords.COSTS", (16, 8, 1))


@pytest.fixture
def workspace(cheap_passwords):
    made = Workspace()
    add_user(made.database, "nurse", "clinician", PASSWORD)
    return made


def sign_in(client, password=PASSWORD, address="/sign-in", **request):
    return client.post(address, data={"name": "Nurse", "password": password}, **request)


def behind_proxy(monkeypatch, workspace):
    monkeypatch.setenv("ATLAS_PUBLIC_URL", "https://atlas.example.org")
    monkeypatch.setenv("ATLAS_TRUSTED_PROXY", "10.0.0.0/29")
    monkeypatch.setenv("ATLAS_IDENTITY_HEADER", "X-Remote-User")
    return client_of(workspace, Network.from_environment("127.0.0.1"))


def test_signing_in_opens_pages_and_signing_out_kills_the_cookie(workspace):
    client = client_of(workspace)
    assert sign_in(client, "the wrong password").status_code == 401
    assert sign_in(client).status_code == 303
    cookie = client.get_cookie("atlas-session")
    assert cookie.http_only and cookie.same_site == "Lax"
    assert (client.get("/patients").status_code, client.get("/admin").status_code) == (200, 403)
    client.post("/sign-out")
    client.set_cookie("atlas-session", cookie.value)
    assert client.get("/patients").status_code == 401


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [
        ("/map%3Fcohort=a", "/map?cohort=a"),
        ("//other.example", "/"),
        ("/%5Cother.example", "/"),
        ("https://other.example", "/"),
    ],
)
def test_sign_in_leads_only_to_our_own_pages(workspace, wanted, reached):
    assert sign_in(client_of(workspace), address=f"/sign-in?next={wanted}").location == reached


def test_guessing_gets_429_even_with_the_right_password(workspace):
    client = client_of(workspace)
    assert [sign_in(client, "guess").status_code for _ in range(6)] == [401] * 5 + [429]
    assert sign_in(client).headers["Retry-After"] == "900"


def test_a_screen_signs_in_with_its_token_until_that_is_revoked():
    workspace = Workspace()
    client, token = client_of(workspace), add_token(workspace.database, "wall", "screen", "ICU 2")
    assert client.post("/sign-in", data={"token": token}).location == "/kiosk?ward=ICU+2"
    assert client.get("/_dash-layout").status_code == 200
    assert client.get("/patients").status_code == 403
    revoke_token(workspace.database, "wall")
    assert client.get("/patients").status_code == 401


def test_the_identity_header_counts_only_from_the_trusted_proxy(workspace, monkeypatch):
    client = behind_proxy(monkeypatch, workspace)

    def status(user, peer):
        headers = {"X-Remote-User": user}
        return client.get("/patients", headers=headers, environ_overrides=peer).status_code

    assert status("NURSE", PROXY) == 200
    assert status("stranger", PROXY) == 403
    assert status("nurse", {"REMOTE_ADDR": "10.0.0.9"}) == 401
    assert status("nurse", {}) == 401


def test_behind_tls_the_cookie_is_secure_and_each_client_is_throttled_apart(workspace, monkeypatch):
    client = behind_proxy(monkeypatch, workspace)

    def attempt(password, forwarded):
        headers = {"X-Forwarded-For": forwarded, "Host": "atlas.example.org"}
        return sign_in(client, password, headers=headers, environ_overrides=PROXY)

    for made_up in range(5):
        attempt("guess", f"198.51.100.{made_up}, 192.0.2.1")
    assert attempt(PASSWORD, "192.0.2.1").status_code == 429
    headers = attempt(PASSWORD, "192.0.2.2").headers
    assert headers["Set-Cookie"].startswith("__Host-") and "; Secure" in headers["Set-Cookie"]
    assert "Strict-Transport-Security" in headers


def test_a_server_set_up_for_a_proxy_never_lets_anyone_in_unsigned(monkeypatch):
    assert behind_proxy(monkeypatch, Workspace()).get("/patients").status_code == 401


def test_another_address_is_refused_before_anyone_can_sign_in(monkeypatch):
    monkeypatch.setattr("waitress.create_server", None)  # so that a failure listens nowhere
    with pytest.raises(AtlasError, match="user add"):
        dashboard.serve("0.0.0.0")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ATLAS_IDENTITY_HEADER", "X-Remote-User"),
        ("ATLAS_TRUSTED_PROXY", "the proxy"),
        ("ATLAS_PUBLIC_URL", "atlas.example.org"),
    ],
)
def test_an_unsafe_or_mistyped_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(AtlasError, match=name):
        Network.from_environment("127.0.0.1")


def test_a_wall_s_address_carries_its_order():
    workspace = Workspace()
    form = {"token": add_token(workspace.database, "wall", "screen", "North")}
    for asked in ("order=deterioration", "next=/kiosk%3Fward=South%26order=deterioration"):
        landing = client_of(workspace).post(f"/sign-in?{asked}", data=form).location
        assert landing == "/kiosk?ward=North&order=deterioration"


def test_nobody_lands_on_a_page_that_they_may_not_see(workspace):
    server = FedServer(workspace)
    server.send(*admission())
    client = client_of(workspace, wards=server.wards)
    assert (
        sign_in(client, address="/sign-in?next=/admin", follow_redirects=True).request.path == "/"
    )
    add_user(workspace.database, "analyst", "researcher", PASSWORD)
    form = {"name": "analyst", "password": PASSWORD}
    assert client.post("/sign-in", data=form, follow_redirects=True).request.path == "/patients"
    assert '"Ward"' not in text_of(draw(client, "/patients"))


def test_the_trail_names_the_account_tried_but_nothing_else_that_was_typed(workspace):
    client = client_of(workspace)
    sign_in(client, "guess")
    client.post("/sign-in", data={"name": PASSWORD, "password": ""})
    client.post("/sign-in", data={"token": "atlas_wrong"})
    assert audit.trail(workspace.database)[["who", "action"]].to_numpy().tolist() == [
        ["nobody", "sent a wrong or revoked token"],
        ["nobody", "failed to sign in, with an unknown name"],
        ["nurse", "failed to sign in"],
    ]
