"""MLLP on loopback addresses, with python-hl7's client and with bare sockets."""

import socket
import ssl
import subprocess
from contextlib import contextmanager, suppress

import pytest
from hl7.client import MLLPClient

from benchmarks.hl7 import scored_as_the_database
from core.errors import AtlasError
from core.ward.intake import MOST_BYTES
from server import mllp
from server.mllp import END, START
from server.mllp_access import Admission
from tests.feeding import FedServer
from tests.messaging import admit, codes, result, urine
from tests.web import bearer, client_of


@pytest.fixture
def site():
    return FedServer()


@contextmanager
def line(site):
    with mllp.listening(site.wards.messages, Admission.from_environment("127.0.0.1"), 0) as port:
        yield lambda source="127.0.0.1": socket.create_connection(
            ("127.0.0.1", port), 20, (source, 0)
        )


def answers(connection, *parts, count=1):
    """The codes that come back, until there are that many or the server hangs up."""
    heard = b""
    with suppress(ConnectionError, ssl.SSLError):
        for part in parts:
            connection.sendall(part)
        while heard.count(END) < count and (more := connection.recv(1 << 16)):
            heard += more
    return codes(heard)


def framed(message):
    return START + message + END


def test_an_outside_client_feeds_the_ward_and_its_scores_are_there_at_once(site):
    clinician = bearer(site.workspace, "clinician")
    with (
        mllp.listening(site.wards.messages, Admission(), 0) as port,
        MLLPClient("127.0.0.1", port) as client,
    ):
        heard = [client.send_message(one) for one in (admit(), b"Hello", result(40, id="7"))]
    assert (codes(b"".join(heard)), b"MSA|AA|7" in heard[2]) == (["AA", "AR", "AA"], True)
    web = client_of(site.workspace, wards=site.wards)
    assert (
        web.get("/api/stays/A/scores", headers=clinician).text.splitlines()[-1].split(",")[3] == "3"
    )


def test_frames_may_come_in_any_pieces_and_a_bad_one_does_not_stop_the_line(site):
    with line(site) as connect, connect() as connection:
        assert answers(connection, *(bytes([one]) for one in b"\n" + framed(admit()))) == ["AA"]
        abandoned, huge = START + result(15)[:-20], framed(result(10) + b"x" * 2 * MOST_BYTES)
        sent = (b"noise", abandoned, framed(urine(1)), huge, framed(b""), framed(urine(2)))
        assert answers(connection, b"".join(sent), count=4) == ["AA", "AE", "AR", "AA"]
    site.wards.refresh()
    assert site.wards.final_record("A").events.variable.tolist() == ["urine", "urine"]


def test_a_web_pages_request_is_no_message(site):
    request = b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/plain\r\n\r\n"
    with line(site) as connect, connect() as connection:
        assert answers(connection, request, framed(admit())) == []
    assert site.beds() == {}


@pytest.mark.parametrize(("limit", "sent"), [("IDLE_SECONDS", b""), ("MESSAGE_SECONDS", START)])
def test_a_silent_connection_is_closed(site, monkeypatch, limit, sent):
    monkeypatch.setattr(mllp, limit, 0.05)
    with line(site) as connect, connect() as connection:
        assert answers(connection, sent) == []


def test_connections_are_limited_for_each_sender_and_in_all(site, monkeypatch):
    monkeypatch.setattr(mllp, "MOST_FROM_ONE", 1)
    monkeypatch.setattr(mllp, "MOST_CONNECTIONS", 2)
    with line(site) as connect:
        connections = [connect(f"127.0.0.{n}") for n in (1, 1, 2, 3)]
        assert [answers(one, framed(admit())) for one in connections] == [["AA"], [], ["AA"], []]
        for one in connections:
            one.close()


def test_it_leaves_loopback_only_behind_a_guard(site, monkeypatch):
    assert Admission.from_environment("0.0.0.0").host == "127.0.0.1"
    for name, value in (("HOST", "0.0.0.0"), ("SENDERS", "0.0.0.0/0"), ("CERT", "server.pem")):
        with monkeypatch.context() as patch, pytest.raises(AtlasError, match=f"MLLP_{name}"):
            patch.setenv(f"ATLAS_MLLP_{name}", value)
            Admission.from_environment("127.0.0.1")
    monkeypatch.setenv("ATLAS_MLLP_SENDERS", "127.0.0.2, 127.0.1.0/24")
    assert Admission.from_environment("0.0.0.0").host == "0.0.0.0"
    with line(site) as connect:
        for source, heard in (("127.0.0.1", []), ("127.0.0.2", ["AA"]), ("127.0.1.9", ["AA"])):
            with connect(source) as connection:
                assert answers(connection, framed(admit())) == heard


def test_with_tls_only_a_trusted_certificate_is_heard(site, monkeypatch, tmp_path):
    for name in ("server", "engine", "stranger"):
        command = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
        files = f"-subj /CN={name} -keyout {name}.key -out {name}.pem"
        subprocess.run(f"{command} {files}".split(), cwd=tmp_path, check=True, capture_output=True)
    for name, file in (("CERT", "server.pem"), ("KEY", "server.key"), ("CLIENT_CA", "engine.pem")):
        monkeypatch.setenv(f"ATLAS_MLLP_{name}", str(tmp_path / file))
    with line(site) as connect:
        with connect() as plain:
            assert answers(plain, framed(admit(stay="plain"))) == []
        for name, heard in (("", []), ("stranger", []), ("engine", ["AA"])):
            context = ssl.create_default_context(cafile=tmp_path / "server.pem")
            if name:
                context.load_cert_chain(tmp_path / f"{name}.pem", tmp_path / f"{name}.key")
            with context.wrap_socket(connect(), server_hostname="server") as connection:
                assert answers(connection, framed(admit(stay=name or "none"))) == heard
    assert list(site.beds()) == ["engine"]


def test_a_post_is_acknowledged_once_it_is_in_the_journal(site):
    def post(body, token):
        return web.post("/hl7", data=body, content_type="x-application/hl7-v2+er7", headers=token)

    web, feed = client_of(site.workspace, wards=site.wards), bearer(site.workspace, "feed")
    assert codes(post(admit() + result(40), feed).data) == ["AA", "AA"]
    assert "platelets" in {row.variable for row in site.wards.journal.of_stay("A").values()}
    assert (post(b"a,b", feed).status_code, codes(post(b"", feed).data)) == (400, ["AR"])
    south = bearer(site.workspace, "feed", "South")
    assert [post(result(30), token).status_code for token in (None, south)] == [401, 403]
    assert site.beds()["A"].sofa == 3


def test_mimic_sent_by_an_outside_client_scores_as_the_database(site, real_cohort):
    """Two stays, and a patient who is readmitted. The benchmark sends them all."""
    mimic = real_cohort("mimic-iv-demo")
    readmitted = mimic.stays.stay_id[mimic.stays.patient_id == "10017492"]
    cohort = mimic.select(["32119961", "39553978", *readmitted])
    _, agree = scored_as_the_database(cohort, site.workspace)
    assert len(agree) > 100 and agree.all()
