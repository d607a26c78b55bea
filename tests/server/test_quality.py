"""The report of fed wards: who may see which cases, and that it follows the feed."""

import re
from urllib.parse import unquote_plus

import pytest

from core.access import audit
from core.quality import report_of
from core.ward.archive import keep_ended_stays
from core.ward.quality import FeedLedger, StillReadingError
from tests.feeding import FedServer, admission, row
from tests.web import bearer, call, client_of, draw, text_of


def septic(stay, ward, hours):
    signs = {"gcs": 9, "heart_rate": 120, "resp_rate": 28, "inr": 2, "blood_culture": "pending"}
    return [*admission(stay, stay, ward, hours), *(row(*one, hours, stay) for one in signs.items())]


@pytest.fixture
def fed():
    server = FedServer(hours=12)
    for stay, ward in (("north-1", "North"), ("south-1", "South")):
        server.send(*septic(stay, ward, 0), row("antibiotic", "cefepime", 5, stay))
    server.send(row("outcome", "discharged", 8, "north-1"), row("lactate", 1, 1, "south-1"))
    return server


def missed(server, key="antibiotic_3h"):
    cases = report_of(server.wards.ledger()).cases
    return sorted(cases[cases.key == key][["stay_id", "ward"]].itertuples(index=False, name=None))


def test_the_report_follows_the_feed(fed):
    fed.send(*septic("new", "North", 11), row("antibiotic", "cefepime", 11.5, "new"))
    assert report_of(fed.wards.ledger()).figures["lactate_3h"].due == 1
    assert missed(fed, "lactate_3h") == [("north-1", "North")]
    fed.hours = 15
    fed.send(row("map", 70, 15, "new"), row("ward", "South", 15, "new"))
    assert missed(fed, "lactate_3h") == [("new", "South"), ("north-1", "North")]

    fed.send(row("antibiotic", "meropenem", 1, "south-1"), *admission("north-1", hours=14))
    assert missed(fed) == [(earlier := "north-1 (episode 1) ", "North")]
    assert fed.wards.stay("North", earlier).stay.stays.outcome.item() == "discharged"
    keep_ended_stays(fed.workspace, "kept", remove=True, now=fed.now)
    assert missed(fed) == [] and len(fed.wards.ledger().stays) == 3


def test_a_long_first_read_comes_in_parts_and_never_gives_a_partial_report(fed, monkeypatch):
    for stay in "abc":
        fed.send(*septic(stay, "North", 0), row("outcome", "discharged", 8, stay))
    fed.wards.refresh()
    monkeypatch.setattr("core.ward.quality._STAYS_AT_ONCE", 1)
    ledger, said = FeedLedger(fed.wards.journal, fed.workspace.saved), []
    for _ in range(10):
        try:
            found = ledger.current(fed.now, seconds=0)
            break
        except StillReadingError as error:
            said.append(str(error))
    assert said[0] == "Reading the feed: 1 of 5 stays so far."
    assert report_of(found).as_json() == report_of(fed.wards.ledger()).as_json()


def test_each_role_sees_only_its_own_wards(fed):
    client = client_of(fed.workspace, wards=fed.wards)
    tokens = {role: bearer(fed.workspace, role) for role in ("clinician", "researcher", "screen")}
    tokens["south"] = bearer(fed.workspace, "clinician", "South")
    callbacks = client.get("/_dash-dependencies", headers=tokens["clinician"]).json
    show = next(one for one in callbacks if "quality-answer" in one["output"])

    def page(who, ward=None):
        known = {"quality-live.data": True, "quality-ward.value": ward}
        inputs, states = (
            [(name := f"{one['id']}.{one['property']}", known.get(name)) for one in show[key]]
            for key in ("inputs", "state")
        )
        return text_of(call(client, show["output"], *inputs, states=states, headers=tokens[who]))

    def stays(who, ward=None):
        return set(
            re.findall(r"/patient\?ward=(\w+)&stay=([\w-]+)&hour=", unquote_plus(page(who, ward)))
        )

    assert stays("clinician") == {("North", "north-1"), ("South", "south-1")}
    assert stays("south") == stays("clinician", "south") == {("South", "south-1")}
    assert "North" not in page("south") and "may not see" in page("south", "North")
    assert stays("researcher") == stays("screen") == set()
    assert "quality-overview" in text_of(draw(client, "/quality", headers=tokens["south"]))

    files = {who: client.get("/quality/report", headers=one) for who, one in tokens.items()}
    assert [one.status_code for one in files.values()] == [200, 403, 403, 200]
    assert "North" not in files["south"].text and "south-1" not in files["south"].text
    assert client.get("/quality/report?ward=North", headers=tokens["south"]).status_code == 403
    trail = audit.trail(fed.workspace.database).to_csv()
    assert "saw a ward's quality report,South" in trail and "exported a quality report" in trail
