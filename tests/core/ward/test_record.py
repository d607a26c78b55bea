"""However rows arrive, a fed stay scores as the same rows in a file."""

import numpy as np
import pandas as pd
import pytest

from core.scores.hourly import as_known
from core.scores.sofa import sofa
from core.scores.table import score_table
from core.sources.reading import read
from core.ward import record
from core.ward.record import LiveRecord
from tests.feeding import admission, at, encounter, observation, row

pytestmark = pytest.mark.usefixtures("no_models")


def random_rows(random):
    def hours():
        return int(random.integers(0, 11 * 12)) / 12  # few enough that times collide

    ranges = {"platelets": (10, 200), "creatinine": (1, 6), "gcs": (3, 16), "urine": (0, 90)}
    rows = [*admission(), row("ventilation", "invasive", hours()), row("fio2", 0.6, 0)]
    rows += [row("pao2", int(random.integers(55, 300)), hours()) for _ in range(3)]
    rows += [row("norepinephrine", rate, hours()) for rate in (0.05, 0.2, 0)]
    for name, (low, high) in ranges.items():
        for when in (hours() for _ in range(4)):
            rows.append(row(name, int(random.integers(low, high)), when, known_at=at(when + 0.9)))
    pressures = [row("map", int(random.integers(40, 110)), 9 + n / 60) for n in range(150)]
    lowest = sorted(pressures, key=lambda one: one["value"])
    rows += [one | {"status": "retracted"} for one in (*lowest[:4], rows[-1])]
    rows += [one | {"status": "corrected", "value": 90} for one in lowest[4:8]]
    return rows + pressures


@pytest.mark.parametrize("seed", range(8))
def test_any_order_with_repeats_scores_as_the_file(server, tmp_path, monkeypatch, seed):
    monkeypatch.setattr(record, "_THIN_EVERY", 1)
    monkeypatch.setattr(record, "_SHORTCUT_EVERY", 10)
    random = np.random.default_rng(seed)
    rows = random_rows(random)
    pd.DataFrame(rows).to_csv(tmp_path / "stay.csv", index=False)
    filed = read(tmp_path / "stay.csv")
    sent = np.array(rows + list(random.choice(rows, 60)))
    for number, batch in enumerate(np.array_split(random.permutation(sent), 8)):
        server = server.restarted() if number == seed else server
        server.send(*batch)

    fed = server.wards.final_record("A")
    pd.testing.assert_frame_equal(score_table(fed), score_table(filed))
    expected = as_known(filed.known_after(12))
    live = as_known(server.wards.stay("North", "A").stay)
    assert len(live.cohort.events) < len(filed.events) - 100
    pd.testing.assert_frame_equal(sofa(live), sofa(expected))
    for hourly in (live, as_known(server.wards._fed._follower.cohort(["A"], server.now))):
        np.testing.assert_array_equal(hourly.lowest("map", 1), expected.lowest("map", 1))
        np.testing.assert_array_equal(hourly.last("map"), expected.last("map"))
    assert server.beds()["A"].sofa == sofa(expected).sofa.iloc[-1]


@pytest.mark.parametrize("newest_first", [False, True])
def test_versions_of_a_dropped_fhir_reading_still_settle(server, monkeypatch, newest_first):
    monkeypatch.setattr(record, "_THIN_EVERY", 1)
    steady = [observation(f"o{n}", 75 + n % 9, 11.01 + n / 100) for n in range(60)]
    versions = [
        observation("x", value, 11.105, meta={"versionId": number})
        for number, value in (("1", 40), ("2", 78))
    ]
    first, second = reversed(versions) if newest_first else versions
    server.send_fhir(encounter(), first, *steady)
    assert server.beds()["A"].sofa == (0 if newest_first else 1)
    server.send_fhir(second)
    assert server.beds()["A"].sofa == 0
    assert (
        as_known(server.wards._fed._follower.cohort(["A"], server.now)).lowest("map", 24)[-1] == 75
    )


def test_a_restart_reads_only_the_shortcut(server, monkeypatch):
    server.hours = 10
    server.send(*admission(), *(row("map", 70 + n % 17, n / 720) for n in range(7200)))
    server.send(row("map", 50, 10))
    journal, read_rows = server.wards.journal, []
    entries = journal._entries
    monkeypatch.setattr(
        journal, "_entries", lambda *where: read_rows.extend(found := entries(*where)) or found
    )
    assert LiveRecord(journal, "A").rows["value"][-1] == 50
    assert len(read_rows) < 80
    assert len(server.wards.final_record("A").events) == 7201
