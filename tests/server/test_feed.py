import json

import pytest
import sqlalchemy as sa

from core.access import audit
from core.export import csv_text
from core.scores.table import score_table
from core.sources.reading import read
from core.ward import allowance, intake
from tests.feeding import FedServer, admission, at, encounter, observation, row
from tests.web import bearer, client_of

HEADER = "stay_id,time,variable,value,unit\n"


class Site(FedServer):
    def __init__(self):
        super().__init__()
        self.client = client_of(self.workspace, wards=self.wards)
        self.feed = bearer(self.workspace, "feed")

    def post(self, body, route="/api/events", kind="application/json", token=None):
        text = body if isinstance(body, str) else json.dumps(body)
        return self.client.post(route, data=text, content_type=kind, headers=token or self.feed)

    def screen(self, token=None, **query):
        self.wards.refresh()
        return self.client.get("/api/wards/screen", query_string=query, headers=token)


@pytest.fixture
def site():
    return Site()


def test_good_rows_are_kept_and_bad_ones_come_back_with_reasons(site, tmp_path):
    good = f"{HEADER}A/1,{at(1)},platelets,<20,10^3/uL\nA/1,{at(3)},creatinine,177,umol/L\n"
    bad = f"A/1,{at(13)},map,60,\nA/1,{at(2)},map,900,\nA/1,{at(2)},mood,3,\n"
    answer = site.post(good + bad, kind="text/csv; charset=utf-8").json
    assert (answer["accepted"], [one["row"] for one in answer["rejected"]]) == (2, [4, 5, 6])
    assert "future" in answer["rejected"][0]["reason"]

    (tmp_path / "same.csv").write_text(good)
    clinician = bearer(site.workspace, "clinician")
    scores = site.client.get("/api/stays/A/1/scores", headers=clinician)
    assert scores.text == csv_text(score_table(read(tmp_path / "same.csv")))
    assert audit.trail(site.workspace.database).stay_id.tolist() == ["A/1"]
    assert site.client.get("/api/stays/B/scores", headers=clinician).status_code == 404


def test_scores_are_for_those_who_care_for_the_stay(site):
    site.send(*admission(), row("map", 60, 1))
    asked = [("clinician", "North"), ("clinician", "South"), ("researcher", None), ("screen", None)]
    tokens = [bearer(site.workspace, *who) for who in asked] + [site.feed, None]
    statuses = [site.client.get("/api/stays/A/scores", headers=t).status_code for t in tokens]
    assert statuses == [200, 403, 403, 403, 403, 401]


def test_a_bundle_may_refer_to_a_location_sent_before(site):
    place = {"resourceType": "Location", "id": "w", "name": "North"}
    place["physicalType"] = {"coding": [{"code": "wa"}]}
    stay = encounter(location=[{"location": {"reference": "Location/w"}}])
    for resources in ([place], [stay, observation("o", 55, 11)]):
        site.send_fhir(*resources)
    assert site.beds()["A"].sofa == 1


@pytest.mark.parametrize(
    ("route", "kind", "body", "status"),
    [
        ("/api/events", "application/json", "[{", 400),
        ("/api/events", "application/json", "{}", 400),
        ("/api/events", "text/csv", "a,b\n1,2\n", 400),
        ("/api/events", "application/xml", "<a/>", 415),
        pytest.param("/api/events", "text/csv", " " * (intake.MOST_BYTES + 1), 413, id="bytes"),
        pytest.param("/api/events", "text/csv", HEADER + "A\n" * 50_001, 413, id="rows"),
    ],
)
def test_a_bad_body_is_refused_whole(site, route, kind, body, status):
    response = site.post(body, route, kind)
    assert (response.status_code, site.wards.journal.head().position) == (status, 0)
    assert response.json["error"]


def test_past_the_rate_it_says_how_long_to_wait(site):
    for _ in range(allowance.REQUESTS_IN_A_BURST):
        site.wards.intake.gate._requests.spend("feed of None", 1, site.wards._clock())
    refused = site.post(admission())
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
    assert site.post(admission(), token=bearer(site.workspace, "feed", "North")).status_code == 200
    site.hours += 1 / 3600
    assert site.post(admission()).status_code == 200


def test_a_wards_token_feeds_only_that_ward(site):
    south = bearer(site.workspace, "feed", "South")
    site.send(*admission())
    for rows in ([row("map", 60)], admission(ward="South", hours=1), admission("B")):
        assert site.post(rows, token=south).status_code == 403
    assert site.post([row("map", 60, 1, "C")], token=south).json == {"accepted": 1, "rejected": []}
    assert list(site.beds("South")) == ["C"]
    for rows in (admission("C", hours=3), [row("lactate", 2, 2, "C")]):  # a transfer, a late lab
        assert site.post(rows, token=south).status_code == 200
        assert site.beds().keys() == {"A", "C"}


def test_a_full_disk_gives_an_error_and_keeps_no_part_of_the_batch(site):
    site.send(*admission(), row("map", 60, 11))
    database = site.workspace.database

    def fill(connection, *_):
        connection.execute("PRAGMA max_page_count = 1")  # SQLite then reports a full disk

    sa.event.listen(database, "checkout", fill)
    rows = [row("platelets", 15, n / 100) for n in range(1000)]
    refused = site.post(rows)
    assert (refused.status_code, "disk is full" in refused.json["error"]) == (503, True)
    health, shown = site.client.get("/healthz"), site.screen(ward="North").json
    assert (health.status_code, health.json["status"]) == (503, "cannot store")
    assert "disk is full" in shown["notice"] and len(shown["content"]["tiles"]) == 1
    sa.event.remove(database, "checkout", fill)
    database.dispose()
    assert (site.post(rows).json["accepted"], site.beds()["A"].sofa) == (1000, 5)


def test_health_gives_the_age_of_the_feed(site):
    def health():
        response = site.client.get("/healthz")
        return response.status_code, response.json["feed"], response.json["feed_age_seconds"]

    site.wards.refresh()
    assert health() == (200, "none", None)
    site.post([])
    assert health() == (200, "live", 0)
    site.hours += 1
    assert health() == (503, "silent", 3600)
    site.wards.refresh()
    assert health() == (200, "silent", 3600)


def test_health_names_the_silent_ward(site):
    site.send(*admission(), *admission("B", ward="South"))
    site.hours += 1
    site.send(row("map", 60, 13))
    health = site.client.get("/healthz").json
    assert (health["feed"], health["feed_age_seconds"]) == ("silent", 0)
    assert health["wards"] == {
        "North": {"feed": "live", "feed_age_seconds": 0},
        "South": {"feed": "silent", "feed_age_seconds": 3600},
    }


def test_a_sender_declares_its_units_in_the_address(site):
    route, rows = "/api/events?unit=creatinine=umol/L", [row("creatinine", 177)]
    assert [site.post(rows, to).json["accepted"] for to in ("/api/events", route)] == [0, 1]
    assert "no unit of" in site.post(rows, "/api/events?unit=creatinine=kg").json["error"]


def test_a_tile_shows_critical_and_old_values_and_a_shared_bed(site):
    site.send(*admission(bed="MICU-East-01"), *admission("B", "micu-east-01"))
    site.send(row("map", 40, 8.5), row("potassium", 7.5, 12))
    shown = site.screen(bearer(site.workspace, "screen", "north")).json["content"]
    tile = next(html for _, html in shown["tiles"] if "bed-critical" in html)
    assert all(text in tile for text in ("MAP 40 (3.5 h)", "K 7.5<", "vitals 3.5 h", "Shared"))
    assert shown["ward"] == "North" and "More than one patient in" in shown["heading"]


def test_a_screen_gets_its_own_ward_and_nothing_that_identifies(site):
    site.send(row("ward", "North", stay="MRN4711"), row("map", 60, 11, "MRN4711"))
    site.send(*admission("B", ward="South"))
    token = bearer(site.workspace, "screen", "North")
    shown = site.screen(token)
    assert len(shown.json["content"]["tiles"]) == 1
    assert not any(word in shown.text for word in ("MRN4711", "South", "<button", "href"))
    assert "MRN4711" in site.screen(ward="North").text
    assert "MRN4711" not in site.screen(ward="North", kiosk=1).text
    assert site.screen(token, shown=shown.json["version"]).json["content"] is None
    assert site.screen(token, ward="South").status_code == 403
    assert site.screen(bearer(site.workspace, "researcher"), ward="North").status_code == 403


def test_names_from_the_feed_stay_text(site):
    site.send(*admission("<i>a", "<u>1", "<s>W"), row("antibiotic", "<q>x", 11, "<i>a"))
    site.send(row("blood_culture", "<q>Candida", 11, "<i>a"))
    shown = site.screen().json["content"]
    markup = shown["heading"] + shown["marked"] + shown["tiles"][0][1]
    assert "&lt;u&gt;1" in markup and not any(
        tag in markup for tag in ("<i>a", "<u>", "<s>", "<q>")
    )


def test_a_crowded_ward_shows_the_newest_and_says_so(site):
    site.send(*(row("map", 60, 12 - n / 100, f"S{n}") for n in range(260)))
    shown = site.screen().json["content"]
    assert len(shown["tiles"]) == 250 and "Only the 250" in shown["heading"]
    assert "S249" in str(shown["tiles"]) and "S250" not in str(shown["tiles"])


def test_acknowledging_is_audited(site):
    site.send(*admission(), row("potassium", 7, 12))
    body = {"ward": "North", "key": site.beds()["A"].key, "seen": site.beds()["A"].marks}
    route = "/api/wards/acknowledge"
    assert (
        site.post(body, route, token=bearer(site.workspace, "clinician", "South")).status_code
        == 403
    )
    assert site.client.post(route, json=body | {"seen": {"sofa": "x"}}).status_code == 400
    assert site.client.post(route, json=body).status_code == 204
    assert site.beds()["A"].acknowledged.by == "local user"
    entry = audit.trail(site.workspace.database).iloc[0]
    assert (entry.action, entry.stay_id) == ("acknowledged a deterioration", "A")
