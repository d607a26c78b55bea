"""Invented patients at the edge of each rule. Hour 0 is 1 March 2024, 08:00; 16 is midnight."""

import json
import re
import time

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import core
from cli import atlas
from core.concepts.antibiotics import ANTIBIOTICS
from core.concepts.organisms import drugs_of
from core.concepts.species import species_of
from core.quality import Figure, Ledger, exhibits, ledger_of, report_of
from core.quality.deaths import expected_deaths
from core.quality.narrowing import RANKS, narrowings
from core.quality.therapy import days_of_therapy, days_present
from core.records import OFFSET_ORIGIN, Cohort
from core.report import ImportReport
from core.scores.anchoring import anchored
from core.sources.cleaning import clean
from core.store.workspace import Workspace
from tests.charts import START, _row, at

S = 1 / 3600
APRIL = 16 + 30 * 24
MARCH_1 = (START - pd.Timestamp(0)).days


def unit(*stays):
    """From each stay's notes, parted by semicolons, and its facts. Times are in hours."""
    rows, listed = [], []
    for number, (notes, facts) in enumerate(stays):
        rows += [_row(note, f"stay{number}") for note in notes.split(";")]
        times = {n: at(facts[n]) for n in ("admitted", "ended", "watched_until") if n in facts}
        listed.append({"stay_id": f"stay{number}", "admitted": START} | facts | times)
    frame = pd.DataFrame(rows).assign(text=lambda f: f.text.str.replace("_", " "))
    return clean(pd.DataFrame(listed), frame, ImportReport())


def septic(zero, dose_after, **facts):
    signs = [f"{zero} {sign}" for sign in ("gcs 9", "heart_rate 120", "resp_rate 28", "inr 2")]
    care = [f"{zero} blood_culture negative", f"{zero + dose_after} antibiotic cefepime"]
    return ";".join(signs + care), {"admitted": zero - 2, "ended": zero + 30} | facts


def grown(hour, organism, *results, specimen="blood"):
    tests = [f"{hour} {one} detail={organism}" for one in results]
    return ";".join([f"{hour} other_culture {organism} detail={specimen}", *tests])


def ledger(cohort):
    return Ledger.joined([ledger_of(cohort)])


def counts(tallies):
    return {name: (one.count, one.total) for name, one in tallies.items()}


def test_a_day_of_therapy_is_a_drug_and_a_calendar_day():
    cases = [
        ("1 antibiotic cefepime; 9 antibiotic cefepime", [0]),
        ("1 antibiotic cefepime; 1 antibiotic vancomycin", [0, 0]),
        (f"{16 - S} antibiotic cefepime; 16 antibiotic cefepime", [0, 1]),
        ("15 antibiotic cefepime end=18", [0]),
        ("15 antibiotic cefepime end=40", [0, 1]),
        (f"15 antibiotic cefepime end={40 + S}", [0, 1, 2]),
        ("1 antibiotic vancomycin; 49 antibiotic vancomycin", [0, 2]),
        (f"{-S} antibiotic cefepime", []),
        ("-30 antibiotic_order cefepime end=500", [0, 1, 2]),
        ("1 antibiotic_order cefepime end=60; 2 antibiotic cefepime", [0]),
        ("1 antibiotic vancomycin detail=oral", []),
        ("64 antibiotic cefepime", [2]),
    ]
    cohort = unit(*((notes, {"ended": 64}) for notes, _ in cases))
    found = days_of_therapy(cohort)
    for stay, (notes, days) in enumerate(cases):
        assert (found.day[found.stay == stay] - MARCH_1).tolist() == days, notes
    assert found.stay[found.ordered].unique().tolist() == [8]


def test_any_part_of_a_day_is_a_day_present():
    ends = [{"ended": 0}, {"ended": 16}, {"ended": 16 + S}, {"watched_until": 41}]
    found = days_present(unit(*(("0 map 70", end) for end in ends)))
    assert found.groupby("stay").size().tolist() == [1, 1, 2, 3]


def test_an_instant_falls_on_the_day_of_our_own_zone(monkeypatch):
    cohort = unit(("17 antibiotic cefepime", {"ended": 30, "clock": "utc"}))
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "EST5")
        time.tzset()
        day = days_of_therapy(cohort).day.item()
    time.tzset()
    assert day == MARCH_1


@pytest.fixture(scope="module")
def two_months():
    return unit(
        septic(APRIL - S, 4, ward="North"),
        septic(APRIL, 3, ward="north "),
        septic(APRIL + 48, 5, ward="South <b>"),
        ("0 map 70", {"ended": 5, "ward": "North"}),
    )


def test_each_count_falls_in_its_own_month_and_ward(two_months):
    whole = ledger(two_months)
    figures = report_of(whole).figures
    assert counts(figures["episodes"].by_month) == {"2024-03": (1, 3), "2024-04": (2, 1)}
    assert counts(figures["antibiotic_3h"].by_month) == {"2024-03": (0, 1), "2024-04": (1, 2)}
    assert counts(figures["antibiotic_3h"].by_ward) == {"North": (1, 2), "South <b>": (0, 1)}
    assert counts(figures["therapy"].by_month) == {"2024-03": (0, 3), "2024-04": (3, 7)}
    for start, end, ward, eligible in [
        (None, "2024-03-31", None, 1),
        (None, "2024-03", None, 1),
        ("2024-04-01", "2024-04-01", None, 1),
        ("2024-04", None, "NORTH", 1),
        ("2024-05", None, None, 0),
    ]:
        found = report_of(whole, start, end, ward)
        assert found.figures["antibiotic_3h"].whole.total == eligible
    assert found.figures["antibiotic_3h"].text == "no cases"
    assert "0 sepsis episodes" in exhibits.report_html(found)


def test_the_file_shows_the_episodes_of_a_month_with_no_admission():
    report = core.quality_report(unit(septic(APRIL + 1, 1)))
    assert ">1 in 0<" in exhibits.report_html(report)


def test_a_missed_case_names_its_hour_and_reason_on_any_clock(two_months):
    for cohort, hour in ((two_months, 5), (anchored(two_months, "sepsis onset"), 3)):
        cases = core.quality_report(cohort, ward="South <b>").cases.set_index("key")
        assert cases.stay_id["antibiotic_3h"] == "stay2"
        assert cases.hour["antibiotic_3h"] >= hour
        assert "5 h after time zero" in cases.reason["antibiotic_3h"]


def test_what_is_carried_into_a_readmission_counts_once():
    notes = f"{septic(2, 4)[0]};{grown(2, 'E._coli', 'susceptible_to cefepime')}"
    first = unit((notes, {"patient_id": "p", "ended": 10, "ward": "North"}))
    again = unit((notes, {"patient_id": "p", "admitted": 20, "ended": 30, "ward": "South"}))
    assert report_of(ledger(again)).figures["episodes"].whole.count == 1
    report = report_of(Ledger.joined([ledger_of(again), ledger_of(first)]))
    assert counts(report.figures["episodes"].by_ward) == {"North": (1, 1), "South": (0, 1)}
    assert report.cases.query("key == 'antibiotic_3h'").ward.tolist() == ["North"]
    assert report.figures["therapy"].whole.count == 1
    assert report.isolates == {"Escherichia coli": 1}


def test_what_a_source_lacks_is_never_zero(two_months):
    report = core.quality_report(two_months)
    assert report.figures["lactate_3h"].text == "cannot be judged"
    lactate = next(one for one in report.as_json()["measures"] if one["key"] == "lactate_3h")
    assert (lactate["eligible"], lactate["value"], lactate["cannot_be_judged"]) == (0, None, 3)
    unscored = core.quality_report(unit(("0 antibiotic cefepime; 0 blood_culture negative", {})))
    assert unscored.figures["episodes"].text == "cannot be judged"
    untimed = unit(("0 gcs 9; 0 antibiotic cefepime; 0 blood_culture negative", {"ended": 9}))
    figures = core.quality_report(untimed).figures
    assert (figures["episodes"].whole.count, figures["antibiotic_3h"].text) == (
        1,
        "cannot be judged",
    )
    bare = core.quality_report(unit(("0 map 70", {"ended": 5})))
    assert {one.text for one in bare.figures.values()} == {"cannot be judged"}
    assert "0%" not in re.sub("(?s)<style>.*?</style>", "", exhibits.report_html(bare))


@pytest.mark.parametrize(
    ("shift", "clock", "why"),
    [
        (pd.Timedelta(days=150 * 365), "utc", "shifted"),
        (OFFSET_ORIGIN - at(-2), "none", "no dates"),
        (OFFSET_ORIGIN - at(-2), "utc", "no dates"),
    ],
)
def test_without_real_dates_the_whole_period_is_reported(shift, clock, why):
    real = unit(septic(0, 1))
    stays = real.stays.assign(
        clock=clock, **{n: real.stays[n] + shift for n in ("admitted", "ended")}
    )
    whole = ledger(Cohort.of(stays, real.events.assign(time=real.events.time + shift)))
    report = report_of(whole)
    assert why in report.no_months and report.scope == "All stays, the whole period"
    assert report.figures["antibiotic_3h"].whole.count == 1
    assert not any(one.by_month for one in report.figures.values())
    assert "<svg" not in exhibits.report_html(report)
    with pytest.raises(core.AtlasError, match=f"{why}.*no period can be chosen"):
        report_of(whole, "2024-01-01")


def test_narrowing_is_judged_72_hours_after_the_result():
    def daily(drug, first, last):
        return ";".join(f"{hour} antibiotic {drug}" for hour in [*range(first, last, 12), last])

    result, mero = "0 blood_culture negative known=48", daily("meropenem", 0, 199)
    early, over = daily("meropenem", 0, 60), {"ended": 200}
    cases = [
        (f"{result};{daily('meropenem', 0, 120)}", over, "met"),
        (f"{result};{daily('meropenem', 0, 120)};{120 + S} antibiotic meropenem", over, "missed"),
        (f"{result};{early};{daily('ceftriaxone', 119, 199)}", over, "met"),
        (f"{result};{early};{daily('linezolid', 70, 199)}", over, "missed"),
        (f"{result};{mero};{daily('vancomycin', 0, 60)}", over, "met"),
        (f"{result};{mero};{daily('fluconazole', 0, 60)}", over, "missed"),
        (
            f"{result};{early};{daily('cefazolin', 70, 199)};{daily('flagyl', 70, 199)}",
            over,
            "missed",
        ),
        (f"{result};0 antibiotic_order meropenem end=120", over, "met"),
        (f"{result};0 antibiotic_order meropenem end=121", over, "missed"),
        (f"{result};{early}", {"ended": 120}, "met"),
        (f"{result};{early}", {"ended": 120 - S}, "cannot_be_judged"),
        (f"{result};{early}", {"watched_until": 119}, "due"),
        (f"{result};{daily('meropenem', 0, 110)}", {"watched_until": 125}, "due"),
        (f"48 blood_culture negative;{mero}", over, "cannot_be_judged"),
        (f"{result};0 antibiotic cefazolin", over, None),
        (f"0 other_culture negative detail=MRSA_screen known=48;{mero}", over, None),
        (f"0 blood_culture Gram-negative_rods known=48;{mero}", over, None),
        (
            "0 blood_culture E._coli known=24;0 susceptible_to cefazolin known=72;"
            + daily("meropenem", 0, 140),
            over,
            "met",
        ),
    ]
    found = narrowings(unit(*(case[:2] for case in cases))).set_index("stay")
    assert [found.status.get(stay) for stay in range(len(cases))] == [case[2] for case in cases]
    assert found.reason[3] == "Meropenem at the culture's result, and linezolid 72 h later."
    assert RANKS.keys() == ANTIBIOTICS.keys() - drugs_of(["antifungals"])


def test_a_species_has_one_name_and_no_free_text():
    for name, spellings in {
        "Escherichia coli": ["E. coli", "ESBL E.coli", "Escherichia coli rung through for Ida"],
        "Staphylococcus aureus": ["Staph aureus coag +", "MRSA", "S. aureus, not MRSA"],
        "Streptococcus pneumoniae": ["S. pneumoniae", "Pneumococcus"],
        "Klebsiella pneumoniae": ["K. pneumoniae", "Kleb pneumo"],
        "Enterococcus faecium": ["E. faecium (VRE)"],
        "Klebsiella spp.": ["Klebsiella Ida"],
        None: ["Gram-negative rods", "Non-fermenter, not Pseudomonas aeruginosa"],
    }.items():
        assert {species_of(one) for one in spellings} == {name}


def test_the_antibiogram_takes_a_patients_first_isolate_of_the_period_across_batches():
    sensitive, resistant = "susceptible_to cefepime", "resistant_to cefepime"
    later = unit((grown(APRIL, "E._coli", sensitive), {"patient_id": "p", "admitted": APRIL}))
    earlier = unit(
        (
            f"{grown(1, 'Escherichia_coli', resistant)};{grown(30, 'E._coli', sensitive)}",
            {"patient_id": "p"},
        ),
        (grown(1, "E._coli", sensitive, "intermediate_to cefepime"), {}),
        (grown(1, "E._coli", sensitive, specimen="CRE_screen"), {}),
        (grown(-24 - S, "E._coli", sensitive), {}),
        (f"1 blood_culture K._pneumoniae;50 {sensitive}", {}),
        (f"1 blood_culture K._pneumoniae_and_E._coli;50 {sensitive}", {}),
    )
    whole = Ledger.joined([ledger_of(later), ledger_of(earlier)])

    def shares(start=None):
        found = report_of(whole, start).antibiogram
        return counts({species: drugs[0].whole for species, drugs in found.items()})

    assert shares() == {"Escherichia coli": (0, 2), "Klebsiella pneumoniae": (1, 1)}
    assert shares("2024-04") == {"Escherichia coli": (1, 1)}
    only_resistances = unit((grown(1, "E._coli", resistant), {}))
    assert core.quality_report(only_resistances).antibiogram == {}


def test_under_30_isolates_are_too_few():
    both = grown(1, "E._coli", "susceptible_to cefepime", "susceptible_to meropenem")
    stays = [(both, {})] * 29 + [(grown(1, "E._coli", "resistant_to cefepime"), {})]
    report = core.quality_report(unit(*stays))
    assert exhibits.antibiogram(report).content.to_numpy()[:, 1:].tolist() == [
        ["cefepime", "29 of 30", "97% (83 to 99%)"],
        ["meropenem", "29 of 29", "too few"],
    ]
    assert [one["value"] for one in report.as_json()["antibiogram"]] == [0.9667, None]


def test_expected_deaths_never_rest_on_the_patient_and_show_a_worse_ward():
    random, count = np.random.default_rng(0), 2000
    sofa, worse = random.integers(0, 16, count), np.arange(count) % 4 == 0
    died = random.random(count) < sofa / 40 * (1 + worse)
    stays = pd.DataFrame({"first_sofa": sofa, "age": np.nan, "septic": False, "admitted": START})
    stays = stays.assign(patient_id=stays.index, outcome=np.where(died, "died", "discharged"))
    found = expected_deaths(stays)[0]
    ratios = found.groupby(worse).sum().eval("died / expected")
    assert ratios[False] < 0.9 and ratios[True] > 1.4
    flipped = stays.assign(outcome=["discharged" if died[0] else "died", *stays.outcome[1:]])
    changed = expected_deaths(flipped)[0].expected != found.expected
    assert not changed[0] and changed.any()
    twice = expected_deaths(stays.assign(patient_id=stays.index % 1000))[0]
    assert twice.died.sum() == (died[:1000] | died[1000:]).sum()
    assert expected_deaths(stays[:20])[0].expected.isna().all()


def test_intervals_match_the_exact_one_and_widen_for_clustered_days():
    def interval(kind, count, total):
        rows = pd.DataFrame({"count": count, "total": total}).reset_index(names="stay")
        return Figure("", "", kind, rows).whole.scaled[1:]

    assert interval("deaths", [10], [10]) == pytest.approx((0.4795, 1.8390), abs=1e-4)
    spread, together = (interval("days", days * 10, 10) for days in ([4, 6], [0, 10]))
    assert together[0] < spread[0] < 500 < spread[1] < together[1]


def test_the_command_prints_measures_and_writes_a_file_that_names_nobody(two_months, tmp_path):
    Workspace().cohorts.save("unit", [two_months], ImportReport())
    file, run = tmp_path / "report.html", CliRunner().invoke
    printed = run(atlas, ["quality", "unit", "--from", "2024-04-01", "--report", str(file)]).stdout
    measure = json.loads(printed)["measures"][1]
    assert (measure["key"], measure["met"], measure["eligible"]) == ("antibiotic_3h", 1, 2)
    html = file.read_text()
    assert "no official submission" in html and "<svg" in html and "South &lt;b&gt;" in html
    assert not re.search(
        r"stay\d|2024-0\d-\d|<script|https?:|<b>", html + printed.replace("<b>", "")
    )
    for words, mistake in {
        "is no date": ["--to", "2024-02-30"],
        "before it begins": ["--from", "2024-04", "--to", "2024-03"],
        "There are: North and South": ["--ward", "West"],
        "not both": ["--feed"],
    }.items():
        assert words in str(run(atlas, ["quality", "unit", *mistake]).exception)
