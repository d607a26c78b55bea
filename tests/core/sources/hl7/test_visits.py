import random

import pytest

from tests.core.sources.hl7.sending import (
    adt,
    as_stays,
    at,
    merge,
    obr,
    obx,
    oru,
    pid,
    pv1,
    rxa,
    said,
)
from tests.hl7_writer import message

ADMISSION = adt("A01", 8, f44=at(8))
TRANSFER = adt("A02", 9, place="South^12^B")
DISCHARGE = adt("A03", 11, f45=at(10))
DEAD = pid(f29=at(10), f30="Y")
OPEN = ("North", "1", "08:00", "", "")
STORIES = {
    "transfer": ([ADMISSION, TRANSFER], ("South", "12 B", "08:00", "", "")),
    "transfer to no bed": (
        [ADMISSION, adt("A02", 9, place="South")],
        ("South", "", "08:00", "", ""),
    ),
    "transfer cancelled": ([ADMISSION, TRANSFER, adt("A12", 10, occurred=9)], OPEN),
    "cancelled in the same minute": ([ADMISSION, TRANSFER, adt("A12", 9, place="")], OPEN),
    "transfer recorded late": (
        [ADMISSION, adt("A08", 10), adt("A02", 11, occurred=9, place="South^^2")],
        ("South", "2", "08:00", "", ""),
    ),
    "admission time corrected": (
        [ADMISSION, adt("A08", 9, f44=at(7)), oru(f44=at(8))],
        ("North", "1", "07:00", "", ""),
    ),
    "discharge, then an update": (
        [ADMISSION, DISCHARGE, adt("A08", 12, place="Records")],
        ("North", "1", "08:00", "10:00", "discharged"),
    ),
    "death": ([ADMISSION, adt("A03", 10, f36="20")], ("North", "1", "08:00", "10:00", "died")),
    "death in an update": (
        [ADMISSION, adt("A08", 11, who=DEAD)],
        ("North", "1", "08:00", "10:00", "died"),
    ),
    "death cancelled": ([ADMISSION, adt("A03", 10, who=DEAD), adt("A13", 11, f45=at(10))], OPEN),
    "discharged anew": (
        [ADMISSION, DISCHARGE, adt("A13", 12), adt("A03", 13, f45=at(9.5))],
        ("North", "1", "08:00", "09:30", "discharged"),
    ),
    "a stale discharge time": ([ADMISSION, adt("A08", 11, f45=at(10)), oru(f45=at(10))], OPEN),
    "discharged before the feed began": (
        [adt("A08", 11, f44=at(8), f45=at(10))],
        ("North", "1", "08:00", "10:00", "discharged"),
    ),
    "admitted before the feed began": ([oru(obr(), obx(1), f44=at(8))], OPEN),
    "admission cancelled": ([ADMISSION, oru(obr(), obx(1)), adt("A11", 9), adt("A08", 10)], None),
    "cancelled and admitted again": (
        [adt("A01", 6, place="South^^2"), adt("A11", 7), ADMISSION],
        OPEN,
    ),
    "outpatient": ([adt("A04", 6, kind="O"), adt("A03", 7, kind="O"), adt("A05", 8)], None),
    "from the emergency room": ([adt("A04", 6, kind="E", place="ED"), adt("A06", 8)], OPEN),
    "becomes an outpatient": (
        [ADMISSION, adt("A07", 10, kind="O", place="Clinic")],
        ("North", "1", "08:00", "10:00", "discharged"),
    ),
}


def outline(cohort, stay="V1"):
    for one in cohort.stays[cohort.stays.stay_id == stay].itertuples():
        times = (f"{time:%H:%M}" if time == time else "" for time in (one.admitted, one.ended))
        words = (word if word == word else "" for word in (one.ward, one.bed, *times, one.outcome))
        return tuple(words)
    return None


@pytest.mark.parametrize("mixed", [False, True])
def test_a_visit_comes_out_right_whatever_the_order_and_repetition(read_file, mixed):
    messages = as_stays({name: story for name, (story, _) in STORIES.items()})
    if mixed:
        messages = messages[::-1] + random.Random(1).sample(messages, len(messages))
    cohort = read_file(*messages)
    assert {name: outline(cohort, name) for name in STORIES} == {
        name: expected for name, (_, expected) in STORIES.items()
    }


def test_a_swap_moves_both(read_file):
    other = pid("P2")
    swap = message("ADT^A17", at(9), pid(), pv1(place="South^^2"), other, pv1("V2"))
    cohort = read_file(swap, ADMISSION, adt("A01", 8, who=other, visit="V2", place="South^^2"))
    assert (outline(cohort)[:2], outline(cohort, "V2")) == (("South", "2"), OPEN)


@pytest.mark.parametrize("step", [1, -1])
def test_after_merges_a_result_under_any_number_joins_the_stay(read_file, step):
    messages = [
        adt("A01", 8, who=pid("A", f7="19900101")),
        oru(obr(), obx(1), who=pid("B"), visit=""),
        merge(10, "A", "B", "A34"),
        merge(11, "B", "C"),
        oru(obr(order="O2"), obx(2), who=pid("C"), visit=""),
        oru(obr(reported=12), obx(3, status="C"), who=pid("A"), visit=""),
        oru(obr(), obx(4), who=pid("D"), visit=""),
    ]
    cohort = read_file(*messages[::step])
    assert said(cohort) == [("creatinine", 2), ("creatinine", 3)]
    assert cohort.stays.age.tolist() == [73]


def test_an_identifier_includes_its_authority(read_file):
    north, south = pid("7^^^NORTH^MR"), pid("7^^^SOUTH^MR")
    cohort = read_file(
        oru(obr(), obx(1), who=pid("7"), visit="V1"),
        adt("A01", 8, who=north, visit="V1^^^NORTH^VN"),
        adt("A01", 8, who=south, visit="V1^^^SOUTH^VN"),
        oru(obr(order="O2"), obx(2), who=north, visit=""),
        oru(obr(), obx(3), who=south, visit="V1"),
        oru(obr(order="O2"), obx(4), who=south, visit=""),
    )
    assert cohort.stays.stay_id.tolist() == ["V1", "V1~SOUTH"]
    assert [value for _, value in said(cohort) + said(cohort, "V1~SOUTH")] == [1, 2, 3, 4]
    assert cohort.stays.patient_id.tolist() == ["patient 1", "patient 2"]


def test_an_emergency_result_joins_the_admission_that_follows(read_file):
    cohort = read_file(oru(obr(6), obx(2), visit="E9", kind="E", place="ED"), ADMISSION)
    assert (len(cohort), outline(cohort), said(cohort)) == (1, OPEN, [("creatinine", 2)])


def test_a_readmission_under_the_same_number_is_a_stay_of_its_own(read_file):
    cohort = read_file(adt("A01", 12, place="South^^2"), DISCHARGE, oru(obr(), obx(1)), ADMISSION)
    assert outline(cohort) == ("South", "2", "12:00", "", "")
    assert outline(cohort, "V1 (episode 1)") == ("North", "1", "08:00", "10:00", "discharged")
    assert said(cohort, "V1 (episode 1)") == [("creatinine", 1)]


def test_whoever_lies_in_a_wards_bed_is_there_whatever_the_class(read_file):
    stories = {
        "observed": [adt("A01", 8, kind="O"), adt("A02", 9, kind="O", place="South^^2")],
        "rebilled": [ADMISSION, adt("A07", 9, kind="O")],
        "boarder": [adt("A04", 6, kind="E", place="ED^^4"), adt("A02", 8, kind="E", place="MICU")],
        "waiting": [adt("A01", 6, kind="E", place="ED^^4"), adt("A02", 8, kind="E", place="CT^^1")],
        "sent home": [adt("A01", 8, kind="O"), adt("A03", 10, kind="O")],
    }
    cohort = read_file(*as_stays(stories))
    assert {name: outline(cohort, name) for name in stories} == {
        "observed": ("South", "2", "08:00", "", ""),
        "rebilled": OPEN,
        "boarder": ("MICU", "", "08:00", "", ""),
        "waiting": None,
        "sent home": ("North", "1", "08:00", "10:00", "discharged"),
    }


def test_a_renumbered_or_merged_visit_leaves_no_stay_open(read_file):
    def renumbered(event, former, visit):
        return message(f"ADT^{event}", at(10), pid(), f"MRG|P1||||{former}", pv1(visit))

    before, after = oru(obr(), obx(1)), oru(obr(11, order="O2"), obx(2), visit="V2")
    cohort = read_file(ADMISSION, before, renumbered("A50", "V1", "V2"), after)
    assert (len(cohort), [value for _, value in said(cohort)]) == (1, [1, 2])
    cohort = read_file(ADMISSION, adt("A01", 9, visit="V2"), renumbered("A42", "V1", "V2"))
    assert [outline(cohort, stay)[3] for stay in ("V1", "V2")] == ["10:00", ""]


def test_a_result_goes_to_its_patient_whatever_its_visit(read_file, report):
    other = pid("P2^^^GEN^MR")
    cohort = read_file(
        adt("A01", 8, who=pid("P1^^^GEN^MR~E1^^^CHAIN^EPI~9^^^INSURER^MB~0^^^OLD^MR")),
        adt("A01", 8, who=pid("P2^^^GEN^MR~0^^^OLD^MR"), visit="V2"),
        oru(obr(order="O5"), obx(5), who=pid("0^^^OLD^MR"), visit=""),
        oru(obr(order="O1"), obx(1), visit="account 7"),
        oru(obr(order="O2"), obx(2), who=pid("E1^^^CHAIN"), visit=""),
        oru(obr(order="O3"), obx(3), who=other),
        oru(obr(order="O4"), obx(4), who=pid("9^^^INSURER"), visit=""),
    )
    assert cohort.stays.stay_id.tolist() == ["V1", "V2"]
    assert [[value for _, value in said(cohort, one)] for one in ("V1", "V2")] == [[1, 2], [3]]
    assert "is of another patient" in report.describe()


def test_a_mistyped_year_costs_only_its_own_row(read_file, report):
    typo = oru(obr(order="O2").replace("2024", "2042"), obx(2))
    assert said(read_file(ADMISSION, oru(obr(), obx(1)), typo)) == [("creatinine", 1)]
    assert "days from the rest of its stay" in report.describe()


def test_results_and_antibiotics_from_just_before_a_readmission_count_for_both_stays(read_file):
    pulse = obx(80, code="8867-4^Heart rate^LN")
    cohort = read_file(
        ADMISSION,
        oru(obr(hour=9), obx(3), pulse, visit=""),
        oru("ORC|RE||D1", rxa("^vancomycin", 1, "g"), type="RAS^O17", visit=""),
        DISCHARGE,
        adt("A01", 12, visit="V2", f44=at(12)),
    )
    carried = [("antibiotic", "vancomycin"), ("creatinine", 3)]
    assert (said(cohort, "V1"), said(cohort, "V2")) == ([*carried, ("heart_rate", 80)], carried)
