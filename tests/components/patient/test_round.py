"""The first screen: what changed, what is outstanding, the cover and the supports."""

import pytest

from components.patient.bedside import Item
from components.patient.brief import brief, sections
from components.patient.steps import steps
from components.patient.subject import Subject
from components.patient.ticks import ticks
from components.patient.vitals import vitals
from core.bedside.listing import same_patient
from core.bedside.record import Present
from core.concepts.variables import VARIABLES
from core.records import Cohort
from core.report import ImportReport
from core.scores.hourly import final
from core.scores.summary import stay_summary
from core.store.workspace import Workspace
from tests.charts import at, chart, random_cohort
from tests.components.patient.sights import CHANGED, INFECTION, look_at, read

END = "60 heart_rate 80"
UNTREATED = "30 temperature 39.6", "30 heart_rate 138", "30 map 58", "30 lactate 5.8"


def with_every_record(stay):
    return Subject(stay, {}, {}, recorded=frozenset(VARIABLES))


@pytest.mark.parametrize("seed", range(3))
def test_nothing_that_came_later_reaches_the_first_screen(seed):
    subject = with_every_record(random_cohort(seed, stays=1))
    for hour in (3, 25, 50):
        whole, cut = (look_at(subject, hour, record).bedside for record in ("final", "known"))
        assert (sections(whole), vitals(whole)) == (sections(cut), vitals(cut))


def test_a_late_result_is_on_the_chart_but_not_yet_in_the_headline():
    page = read(chart("1 map 80", "2 platelets 10 known=5", END), 3)
    assert page["headline"].startswith("SOFA at least 0") and page["total"] == "≥ 4"
    assert page["headline"].endswith("SOFA 4 with what came later")


def test_the_night_is_told_with_its_times():
    stay = chart(
        *("2 creatinine 1.0", "30 creatinine 2.4", "2 sodium 136", "30 sodium 144", "3 map 40"),
        *("18.5 map 48", "19 map 55", "30 map 75", "19.2 norepinephrine 0.1 end=40"),
        *("0 ventilation invasive end=25.5", "20 antibiotic meropenem end=50", END),
    )
    assert read(stay, 31)[CHANGED].split(" | ") == [
        "Critical earlier: MAP 48 mmHg (02:30, worst of 2)",
        "Norepinephrine began by 04:00",
        "Invasive ventilation ended by 10:00",
        "SOFA worse: circulation 1 → 3, kidney 0 → 2",
        "Meropenem began",
        "Creatinine 1.0 → 2.4 mg/dL",
    ]


@pytest.mark.parametrize(
    ("now", "said"), [(4.8, "rising"), (4.6, "steady"), (4.2, "barely falling"), (4.0, "falling")]
)
def test_a_high_lactate_is_steady_only_if_it_has_not_moved(now, said):
    cell = read(chart("1 lactate 4.5", f"5 lactate {now}"), 5)["Lactate"]
    assert f" ago {said}; was 4.5" in cell or f" now {said}; was 4.5" in cell


def test_a_late_dose_is_told_alike_in_every_list():
    stay = chart("0 antibiotic meropenem", "1 blood_culture Pseudomonas", END)
    given, late, gone = (read(with_every_record(stay), hour) for hour in (20, 27, 31))
    assert "late, or stopped" not in given[INFECTION] + gone[INFECTION]
    assert "Meropenem (late, or stopped):" in late[INFECTION]
    assert "no longer running" not in late[CHANGED] and "no longer running" in gone[CHANGED]


def test_an_order_that_awaits_its_first_dose_has_not_ended_and_the_gut_is_no_cover():
    given = ("0 antibiotic_order metronidazole end=60", "3 antibiotic cefepime")
    stay = chart(*given, "3 antibiotic rifaximin", "1 blood_culture Mrsa", END)
    page = read(with_every_record(stay), 5)
    assert "no longer running" not in page[CHANGED]
    assert "oral rifaximin" in page[INFECTION]
    assert "MRSA" in page[INFECTION] and "Mrsa" not in "".join(page.values())


def test_a_check_that_holds_is_never_spare():
    lists = sections(look_at(with_every_record(chart(*UNTREATED)), 30).bedside)
    assert lists["Outstanding"][0] == Item(
        "Possible untreated sepsis.",
        "Temperature 39.6 °C, 2 SIRS criteria, MAP 58 mmHg and lactate 5.8 mmol/L, "
        "with no antibiotic running.",
        "worse",
    )


def test_a_hospital_without_a_drug_chart_is_not_said_to_withhold_antibiotics(tmp_path):
    blind = chart(*UNTREATED, site="east")
    other = chart("1 antibiotic cefepime", "1 blood_culture negative", stay="B", site="west")
    seen = chart(*UNTREATED, stay="C", site="west")
    workspace = Workspace(tmp_path / "home")
    workspace.cohorts.save("two", [Cohort.joined([blind, other]), seen], ImportReport())
    east, west = (
        read(Subject.stored(workspace, "two", workspace.cohorts.load_stay("two", stay)), 30)
        for stay in "AC"
    )
    assert "Not checked: “possible untreated sepsis”" in east["Outstanding"]
    assert "Sepsis-3 cannot be judged" in east[INFECTION]
    assert "No systemic antibiotic" not in east[INFECTION]
    assert west["Outstanding"].startswith("Possible untreated sepsis.")


def test_a_culture_is_awaited_and_then_judged_against_what_runs():
    grown = "3 blood_culture x text=Klebsiella known=30"
    stay = with_every_record(
        chart("3 blood_culture pending", grown, "4 antibiotic vancomycin end=60")
    )
    assert "No result yet: blood (17 h ago)" in read(stay, 20)["Outstanding"]
    later = read(stay, 31)
    assert later["Outstanding"].startswith("Blood culture not covered. Klebsiella, drawn 28 h ago.")
    assert later[INFECTION].endswith("taken 1 Mar 11:00. Vancomycin: resistant by nature")
    assert "New growth: Klebsiella (blood)" in later[CHANGED]


def test_a_failing_patient_with_no_lactate_has_it_outstanding():
    stay = with_every_record(chart("1 norepinephrine 0.2", "3 lactate 1.5"))
    assert "No value yet: lactate," in read(stay, 2)["Outstanding"]
    assert "lactate" not in read(stay, 3)["Outstanding"]


def test_old_and_missing_values_are_outstanding():
    said = read(with_every_record(chart("1 map 80", "1 urine 50", "10 heart_rate 80")), 10)
    assert "Old: MAP (9 h), urine (9 h) | No value yet: breathing rate," in said["Outstanding"]
    assert said["MAP"] == "– 9 h ago last 80 mmHg"


def test_supports_have_a_direction():
    drug = "0 norepinephrine 0.1 end=9", "9 norepinephrine 0.3 end=20"
    stay = chart(*drug, "0 ventilation invasive", "2 fio2 0.6", "9 fio2 0.4", END)
    assert read(stay, 10)["Support"].split(" | ")[:3] == [
        "▲ Vasopressors rising over 2 h",
        "Norepinephrine 0.3 µg/kg/min; was 0.1, 6 h ago",
        "Invasive ventilation FiO2 40% (▼ down from 60%)",
    ]


def test_urine_is_a_rate_for_the_weight():
    stay = chart("0 weight 80", *(f"{hour} urine 20" for hour in range(1, 31)))
    assert read(stay, 30)["Urine, 6 h"] == "20 ↓ mL/h now 0.25 mL/kg/h; 480 mL/day"


def test_old_data_give_no_direction_and_no_all_clear():
    stay = chart(*(f"{hour} norepinephrine 0.4" for hour in range(7)), "0 lactate 1", "6 map 80")
    live, old = (read(Subject(stay, {}, {}, present=Present(lag)), 6) for lag in (0, 7))
    assert "steady" in live["Support"] and "find nothing" in live["Outstanding"]
    assert "direction is not known" in old["Support"] and "no recent data" in old["Outstanding"]


GROWN = "0 blood_culture {0} known=3; 0 resistant_to {1} detail={0} known=3; 0 antibiotic {1} end=9"
KLEBSIELLA = GROWN.format("Klebsiella", "ceftriaxone")
IN_URINE = KLEBSIELLA.replace("blood_culture Klebsiella", "other_culture Klebsiella detail=urine")


@pytest.mark.parametrize(
    ("notes", "checked", "resists"),
    [
        (KLEBSIELLA, True, True),
        (f"{KLEBSIELLA}; 4 antibiotic meropenem", False, False),
        (f"{KLEBSIELLA}; 4 antibiotic vancomycin", True, True),
        (GROWN.format("Staphylococcus_epidermidis", "oxacillin"), False, False),
        (IN_URINE, False, True),
        (f"{IN_URINE}; 4 antibiotic meropenem", False, False),
        (f"{IN_URINE}; 4 antibiotic vancomycin", False, True),
    ],
)
def test_the_resistance_mark_agrees_with_the_check(notes, checked, resists):
    page = read(chart(*notes.split(";")), 8)
    assert ("Blood culture not covered." in page["Outstanding"]) == checked
    assert ("resists the present" in page["marks"]) == resists


def test_a_stain_that_no_organism_explains_is_still_listed():
    stained = ("0 blood_culture Yeast known=2", "0 antibiotic vancomycin end=9")
    page = read(chart(*stained, "0 blood_culture Staphylococcus_aureus known=5"), 8)
    assert "not covered. Yeast" in page["Outstanding"]
    assert "Yeast in blood" in page[INFECTION]
    named = read(chart(*stained, "0 blood_culture Candida known=5"), 8)
    assert "Yeast" not in named[INFECTION] + named["Outstanding"]


def test_a_source_with_no_antibiotics_does_not_say_that_none_runs():
    said = read(chart("0 blood_culture Klebsiella", "2 map 80"), 2)[INFECTION]
    assert "Its cover is not known" in said and "No antibiotic is running" not in said


def test_a_late_dose_that_still_counts_as_cover_is_listed():
    stay = chart("0 blood_culture Klebsiella", "0 antibiotic meropenem", "30 map 80")
    assert "Meropenem has had no dose" in read(stay, 26)[INFECTION]
    assert "No systemic antibiotic" in read(stay, 30)[INFECTION]


def test_the_source_s_words_stay_text():
    stay = chart("1 blood_culture x text=<b>coli", infection_source="<img src=x>", bed="<i>")
    sight = look_at(stay, 1)
    for markup in (brief(sight.bedside), sight.sheet(Item("<u>"))):
        assert "&lt;img" in markup and not any(tag in markup for tag in ("<img", "<i>", "<u>"))


def test_the_axis_has_clock_times_where_the_source_has_a_clock():
    stay = chart(END)
    labels = ticks(final(stay), (6, 34))
    assert (labels[12], labels[16], labels[20]) == ("20:00", "2 Mar", "04:00")
    offsets = Cohort(stay.stays.assign(clock="none"), stay.events)
    assert ticks(final(offsets), (6, 34))[12] == "12 h"


def test_steps_end_at_the_last_bed_and_follow_a_patient_s_stays():
    beds = {"A": "1", "B": "2"}
    assert [one.children for one in steps(beds, "A", "bed", ward="N")] == ["Next bed: 2 →"]
    assert [one.href for one in steps(beds, "B", "bed", ward="N")] == ["/patient?ward=N&stay=A"]
    stays = [
        chart("99 map 80", stay=stay, patient_id=patient, admitted=at(hour))
        for stay, patient, hour in (("A", "p", 50), ("B", "q", 0), ("C", "p", 0))
    ]
    assert same_patient(stay_summary(Cohort.joined(stays)), "A") == ["C", "A"]
