"""Stays of the MIMIC-IV demo, each read against its source tables."""

import numpy as np
import pytest

from components.patient.story import CHAPTERS, panel_of
from core.analyses import livemap, timelines
from core.bedside.antibiotics import running
from core.scores.antibiotics import antibiotic_days
from core.scores.hourly import final
from tests.components.patient.sights import INFECTION, look_at, read
from tests.repeats import fewer_repeats


@pytest.fixture(scope="module")
def stay(real_cohort):
    return lambda number: real_cohort("mimic-iv-demo").select([str(number)])


def lane_named(sight, title):
    return next(lane for lane in sight.record_lanes() if lane.title == title)


def test_a_stain_stands_until_its_organism_is_named(stay):
    early, late = (read(stay(34100191), hour, "known") for hour in (28, 70))
    assert early[INFECTION].count("Gram-negative rods in blood culture") == 1
    assert early["cultures"].count("Gram-negative rods blood culture") == 2
    assert "Negative blood" not in early["cultures"]
    assert late["cultures"].count("Escherichia coli blood culture") == 2
    assert "Gram-negative rods blood culture" not in late["cultures"]


def test_a_late_dose_that_covers_a_culture_is_not_called_stopped(stay):
    page = read(stay(34100191), 28, "known")
    assert "efepime (late, or stopped)" in page[INFECTION]
    assert "no longer running" not in page["Changed in 24 h"]


def test_the_balance_counts_dialysis_and_the_brain_says_what_it_rests_on(stay):
    page = read(stay(34100191), 61)
    assert page["Support"].endswith("−1.3 L in 24 h (+5.2 L since admission)")
    marks = "GCS 15 Estimated from the motor score, with a tube; from before sedation"
    assert marks in page["scores"]


def test_bacteraemia_comes_first_and_every_culture_is_listed(stay):
    page = read(stay(32359580), 235, span=24)
    assert "Escherichia coli in blood culture" in page[INFECTION]
    assert page["cultures"].startswith("Cultures Escherichia coli blood culture")
    assert "Serratia" in page["cultures"] and "Negative peritoneal fluid" in page["cultures"]


@pytest.mark.parametrize("record", ["final", "known"])
def test_vancomycin_by_levels_is_in_both_bar_and_box(stay, record):
    patient = stay(32359580)
    box = read(patient, 235, record)[INFECTION]
    assert "ancomycin day 3" in box and "y levels; last dose 40 h ago" in box
    bars = lane_named(look_at(patient, 235, record, span=24), "Vancomycin").spans
    assert any(bar.start <= 235 <= bar.end for bar in bars)


@pytest.mark.parametrize("number", [32359580, 35479615])
def test_the_page_and_the_models_see_the_same_antibiotics(stay, number):
    hourly = final(stay(number))
    for hour, days in antibiotic_days(hourly).iterrows():
        shown = {one.drug: one.day for one in running(hourly, hour) if not one.local_route}
        assert shown == days[days > 0].to_dict(), hour


def test_oral_vancomycin_an_old_lactate_and_a_bare_date(stay):
    page = read(stay(35479615), 230)
    assert "| Piperacillin-tazobactam day 6 | Not systemic: oral vancomycin |" in page[INFECTION]
    assert page["Lactate"] == "0.9 mmol/L 19 h ago was 0.5, 8 days ago"
    assert "Cultures on 11 May (no time recorded)" in page[INFECTION]


@pytest.mark.parametrize("analysis", [livemap, timelines])
@fewer_repeats()
def test_white_cells_within_their_range_are_not_low(real_cohort, stay, analysis):
    name, patient = analysis.__name__.rpartition(".")[2], stay(35479615)
    cohort = real_cohort("mimic-iv-demo")
    model = analysis.fit(cohort.select(cohort.stays.stay_id[:20]))
    hours = np.flatnonzero(np.abs(final(patient).last("wbc") - 5.3) < 0.3)[::12]
    assert name in CHAPTERS and len(hours)
    for hour in hours.tolist():
        said = panel_of(name, model, patient, look_at(patient, hour).bedside).summary.lower()
        assert "white cells low" not in said and "health" not in said


def test_cultures_came_before_the_first_dose(stay):
    onset = read(stay(32128372), 28)[INFECTION]
    assert "Cultures at onset; antibiotic given 1.1 h after" in onset


def test_as_known_nothing_is_later_than_the_cursor(stay):
    patient = stay(38430513)
    page, sight = read(patient, 6, "known"), look_at(patient, 6, "known")
    assert "died" in read(patient, 6)["description"] and "died" not in page["description"]
    assert "As known at hour 6" in page["view"]
    assert "Pending blood culture" in page["cultures"] and "sputum" not in page["cultures"]
    assert "SOFA 20" in page["headline"] and "No rise" not in page[INFECTION]
    lanes = (sight.derived_lanes(), sight.record_lanes())
    traces = [t for f in (sight.sofa_figure(), *map(sight.figure, lanes)) for t in f["data"]]
    assert max(np.nanmax(trace["x"] + trace.get("base", 0)) for trace in traces) == 6


def test_respiration_names_its_gas_support_and_limit(stay):
    said = "PaO2 95 mmHg on FiO2 100%, oxygen then; at most 2: not ventilated at that gas"
    assert f"Respiration 2 PaO2/FiO2 95 mmHg {said}" in read(stay(38875437), 20)["scores"]


def test_a_doubtful_height_and_line_flushes_mislead_no_one(stay):
    patient = stay(34617352)
    assert "Height" not in read(patient, 32)["results"]
    sight = look_at(patient, 32)
    figure = sight.figure([lane_named(sight, "MAP")])
    assert figure["layout"]["yaxis"]["range"][1] < 110
    assert "▲244" in [note["text"] for note in figure["layout"]["annotations"]]
    assert np.nanmax(figure["data"][0]["y"]) == 244
