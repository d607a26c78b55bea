import json
import random
from datetime import datetime
from zoneinfo import ZoneInfo

import pandas as pd
import pytest

from core.errors import AtlasError
from core.report import ImportReport
from core.sources.plain.feed import check_csv, check_json
from core.sources.plain.live import cohort_of
from core.sources.reading import read

NOW = datetime(2024, 3, 20, 12, tzinfo=ZoneInfo("Europe/Oslo"))
T = "2024-03-14 08:00"


def row(variable="map", value=60, **more):
    return {"stay_id": "A", "time": T, "variable": variable, "value": value, **more}


def send(*rows):
    return check_json(json.dumps(rows).encode(), NOW)


def random_row(draw, number):
    """With nothing that only the order of arrival could settle."""
    variable, values, unit = draw.choice(
        [
            ("MAP", [60, 70, 900], ""),
            ("creatinine", [90, "<40"], "umol/L"),
            ("norepinephrine", [0, 7, 20], "mcg/min"),
            ("urine", [0, 50], draw.choice(["mL", "ml", ""])),
            ("ventilation", ["invasive", "none"], ""),
            ("antibiotic", ["meropenem", "Zosyn"], ""),
            ("bed", [1], ""),
            ("outcome", ["died", "discharged"], ""),
        ]
    )
    status = draw.choice([""] * 6 + ["corrected", "retracted", "preliminary"])
    known_at = draw.choice(["", "2024-03-14 09:00", "2024-03-14 10:00"])
    return {
        "stay_id": draw.choice(["007", "7"]),
        "time": f"2024-03-14 0{draw.randrange(4) + 4 * (variable == 'outcome')}:00",
        "variable": variable,
        "value": draw.choice(values),
        "unit": unit,
        "known_at": f"2024-03-14 09:{number // 60:02}:{number % 60:02}" if status else known_at,
        "status": status,
        "event_id": draw.choice([""] * 12 + ["x", "y"]),
    }


@pytest.mark.parametrize("seed", range(12))
def test_rows_fed_in_any_order_with_repeats_equal_the_file(read_text, seed):
    draw = random.Random(seed)
    rows = [random_row(draw, number) for number in draw.sample(range(80), 80)]
    filed = read_text(pd.DataFrame(rows).to_csv(index=False))
    sent = draw.sample(rows + draw.choices(rows, k=30), 110)
    fed = []
    for first in range(0, len(sent), 10):
        part = sent[first : first + 10]
        as_csv = pd.DataFrame(part).to_csv(index=False).encode()
        fed += (send(*part) if first % 20 else check_csv(as_csv, NOW)).rows
    cohort = cohort_of(json.loads(json.dumps(fed)))
    pd.testing.assert_frame_equal(cohort.events, filed.events)
    pd.testing.assert_frame_equal(cohort.stays, filed.stays)


LATER, LATEST = "2024-03-14 09:00", "2024-03-14 10:00"


@pytest.mark.parametrize(
    ("rows", "final"),
    [
        ([row(), row(value=70)], [60, 70]),
        ([row(), row(known_at=LATER)], [60]),
        ([row(), row(value=70, status="corrected")], [70]),
        ([row(status="preliminary"), row(value=70)], [70]),
        (
            [
                row(status="corrected", known_at=LATEST),
                row(value=70, status="amended", known_at=LATER),
            ],
            [60],
        ),
        ([row(), row(value=70), row(value=None, status="retracted")], []),
        ([row(), row(value=70), row(status="retracted")], [70]),
        (
            [
                row(value=None, status="retracted", known_at=LATER),
                row(status="corrected", known_at=LATEST),
            ],
            [60],
        ),
        ([row(event_id="1"), row(value=70, time=LATER, event_id="1", status="corrected")], [70]),
        (
            [
                row(event_id="1"),
                row(value=70),
                {"stay_id": "A", "event_id": "1", "status": "retracted"},
            ],
            [70],
        ),
        ([row(event_id="1"), row(event_id="2")], [60, 60]),
        ([row(event_id="1"), {"stay_id": "B", "event_id": "1", "status": "retracted"}], [60]),
    ],
)
def test_the_final_record_follows_corrections_and_retractions(rows, final):
    for ordered in (rows, rows[::-1]):
        batch = send(*ordered)
        assert batch.rejected == []
        assert cohort_of(batch.rows).events.value.tolist() == final


@pytest.mark.parametrize(("last", "fed", "filed"), [(200, [200], [120, 200]), (None, [], [])])
def test_a_file_says_when_it_cannot_tell_which_came_last(tmp_path, last, fed, filed):
    rows = [row("platelets", 45), row("platelets", 120, status="corrected")]
    rows.append(row("platelets", last, status="corrected" if last else "retracted"))
    assert cohort_of(send(*rows).rows).events.value.tolist() == fed
    for sent, values, doubted in ((rows, filed, True), (rows[:2], [120], False)):
        pd.DataFrame([row("bed", 1), *sent]).to_csv(tmp_path / "a.csv", index=False)
        assert (
            read(tmp_path / "a.csv", report=(report := ImportReport())).events.value.tolist()
            == values
        )
        assert ("which correction or retraction came last" in report.describe()) == doubted


def test_a_retraction_of_one_antibiotic_spares_the_other(said):
    given = [row("antibiotic", "Meropenem"), row("antibiotic", "vancomycin")]
    rows = send(*given, row("antibiotic", "meropenem", status="retracted")).rows
    assert said(cohort_of(rows)) == [("antibiotic", "vancomycin")]


def test_a_discharge_can_be_taken_back():
    rows = [row(), row("outcome", "discharged", time=LATER)]
    assert str(cohort_of(send(*rows).rows).stays.ended[0]) == f"{LATER}:00"
    undone = send(*rows, row("outcome", None, time=LATER, status="retracted"))
    assert pd.isna(cohort_of(undone.rows).stays.ended[0])


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (row(time="2024-03-20 12:10"), "time in the future"),
        (row(time="2024-03-20T11:10Z"), "time in the future"),
        (row(time="03/04/2024 08:00"), "day and month could be either way"),
        (row("urine", "1,234"), "decimal mark unclear"),
        (row("creatinine", 150), "implausible value"),
        (row(stay_id=None), "no stay id"),
        (row(stay_id="A\0"), "text of over 300 characters, or with a NUL"),
        (row(status="maybe"), "unknown status"),
        (row(value=[60]), "a row must be an object"),
        (row("outcome", "home soon"), "no usable value"),
        (7, "a row must be an object"),
    ],
)
def test_a_bad_row_comes_back_with_its_reason_and_the_good_one_is_kept(bad, reason):
    batch = send(row(time="2024-03-20 11:59"), bad)
    assert (batch.accepted, len(batch.rows), batch.rejected[0]["row"]) == (1, 1, 2)
    assert batch.rejected[0]["reason"].startswith(reason)


@pytest.mark.parametrize(
    ("check", "body"), [(check_json, b"{}"), (check_json, b"[1,"), (check_csv, b"a,b\n1,2")]
)
def test_a_body_that_is_no_table_is_refused_whole(check, body):
    with pytest.raises(AtlasError):
        check(body, NOW)


def test_a_mistyped_year_does_not_stop_a_live_stay():
    cohort = cohort_of(send(row(), row(value=70, time="2004-03-14 08:00")).rows)
    assert cohort.events.value.tolist() == [60]
