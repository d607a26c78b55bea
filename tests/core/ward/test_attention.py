"""What marks a bed on a ward with no models, and how its tile reads."""

from functools import partial

import pytest

from components.notices import stay_notice
from components.ward import reasons, screen, words
from core.errors import AtlasError
from core.ward.beds import TileModels, read_beds
from core.ward.record import final_record
from core.ward.setup import set_limits
from tests.feeding import admission, at, row

SEPTIC = {"heart_rate": 138, "map": 58, "temperature": 39.6, "lactate": 5.8}


def treated_neighbour():
    """Shows that the feed carries drugs and cultures."""
    given = row("antibiotic", "cefazolin", 9, "N"), row("blood_culture", "negative", 8, "N")
    return *admission("N", "9"), *given


def acknowledge(server, seen=None):
    bed = server.beds()["A"]
    server.wards.acknowledge("North", bed.key, seen or bed.marks, "nurse")
    return server.beds()["A"].acknowledged


def texts(phrases):
    return [one.text for one in phrases]


def test_a_septic_patient_whom_nobody_has_treated_is_marked(server):
    server.send(*treated_neighbour(), *admission(), *(row(*one, 11.9) for one in SEPTIC.items()))
    bed = server.beds()["A"]
    assert texts(reasons.marks(bed)) == ["Untreated sepsis?", "Newly critical", "Early warning"]
    assert "39.6 °C" in reasons.marks(bed)[0].meaning
    server.send(row("antibiotic", "meropenem", 12))
    assert set(server.beds()["A"].marks) == {"low map", "high lactate", "warning"}


def test_growth_in_blood_marks_once_the_feed_is_known_to_carry_drugs(server):
    grown = row("blood_culture", "Staphylococcus aureus", 1, known_at=at(11))
    server.send(*admission(), row("heart_rate", 80, 12), grown)
    assert not server.beds()["A"].marks
    assert texts(reasons.notes(server.beds()["A"]))[0].startswith("Blood: Staph")
    assert "no antibiotics" in screen.blind_spots(server.wards.board("North"))

    server.send(*treated_neighbour())
    assert texts(reasons.marks(server.beds()["A"])) == ["Culture not covered"]
    server.send(row("outcome", "discharged", 12, "N"))
    later = server.restarted()
    assert "culture_not_covered" in later.beds()["A"].marks
    assert "antibiotic" in later.wards.stay("North", "A").recorded
    assert "no antibiotics" not in screen.blind_spots(later.wards.board("North"))


def test_a_stopped_order_no_longer_counts_as_treatment(server):
    server.send(
        *admission(), row("map", 80, 12), row("antibiotic_order", "meropenem", 1, end=at(60))
    )
    assert server.beds()["A"].care.antibiotics == {"meropenem": 1}
    server.send(row("antibiotic_order", "meropenem", 6, status="stopped"))
    assert not server.beds()["A"].care.antibiotics


def line_after(server, hours, *rows):
    server.hours = hours
    server.send(*rows)
    server.wards.intake.desk.tallies.write()
    server.hours += 0.02  # the counts are read once a minute
    server.wards.refresh()
    return screen.blind_spots(server.wards.board("North"))


def test_one_wards_antibiotics_do_not_speak_for_another_and_a_small_ward_gets_longer(server):
    def overdue(hours, *treated):
        doses = (row("antibiotic", "cefazolin", hours, stay) for stay in treated)
        line_after(server, hours, *doses, *(row("map", 80, hours, stay[0]) for stay in stays))
        return [ward for ward in sizes if server.wards.board(ward).overdue == ("Antibiotics",)]

    sizes = {"North": 8, "Small": 4, "Never": 8, "South": 8}
    stays = [(f"{ward}{n}", str(n), ward) for ward, size in sizes.items() for n in range(size)]
    server.send(*(one for stay in stays for one in admission(*stay)))
    assert overdue(12, "North0", "Small0", "South0") == overdue(41, "South0") == []
    assert overdue(43, "South0") == ["North", "Never"]
    assert "no antibiotics for over 30 h" in stay_notice(server.wards.stay("North", "North1"))
    server = server.restarted()
    assert overdue(73, "North0", "South0") == ["Small", "Never"]


def test_the_ward_says_when_antibiotics_or_cultures_have_stopped_coming(server):
    line_at = partial(line_after, server)
    assert line_at(12, *treated_neighbour(), row("lactate", 1, 11, "N")) == line_at(41) == ""
    said = line_at(43, row("resistant_to", "cefazolin", 8, "N"))
    assert "no antibiotics for over 30 h" in said and "cultures" not in said
    said = line_at(85, row("antibiotic", "cefazolin", 85, "N"))
    assert "no cultures for over 72 h" in said and "antibiotics" not in said
    assert said in stay_notice(server.wards.stay("North", "N"))


def test_having_seen_one_uncovered_organism_does_not_quiet_the_next(server):
    server.send(*treated_neighbour(), *admission(), row("map", 80, 12))
    server.send(row("blood_culture", "MRSA", 1))
    assert acknowledge(server)
    server.send(row("antibiotic", "vancomycin", 12), row("blood_culture", "Gram -ve rods", 2))
    assert server.beds()["A"].marks and not server.beds()["A"].acknowledged


def test_a_crash_in_the_first_hour_is_marked_and_one_odd_reading_is_only_shown(server):
    server.send(*admission(hours=11.5), row("map", 45, 11.9), row("spo2", 80, 11.9))
    server.send(*admission("B", "2"), row("map", 80, 11.8, "B"), row("map", 45, 11.9, "B"))
    assert set(server.beds()["A"].marks) == {"low map", "low spo2", "warning"}
    assert (server.beds()["B"].marks, texts(words.critical(server.beds()["B"]))) == ({}, ["MAP 45"])


def test_a_monitor_marks_as_its_whole_record_does_and_the_mark_does_not_flicker(server):
    readings = (row("map", 62 if n % 10 == 3 else 56, 10.5 + n / 240) for n in range(361))
    server.send(*admission(hours=10.5), *readings)
    whole = read_beds(final_record(server.wards.journal, "A", server.now), TileModels())[0]
    assert server.beds()["A"].marks == whole.marks != {}
    for minutes, said in ((1, ["MAP minutes ago"]), (3, ["MAP minutes ago"]), (2, [])):
        server.hours += minutes / 60
        server.send(row("map", 70, server.hours))
        bed = server.beds()["A"]
        assert (texts(reasons.notes(bed)), bool(bed.marks)) == (said, bool(said))


def test_a_wards_own_limit_marks(server):
    server.send(*admission(), row("lactate", 3.2, 12))
    assert not server.beds()["A"].marks
    set_limits(server.workspace.saved, "North", {"lactate": (None, 3)})
    assert set(server.beds()["A"].marks) == {"high lactate"}


def test_a_rise_in_sofa_and_a_new_support_are_shown_and_mark_nothing(server):
    server.send(*admission(), row("platelets", 160, 1), row("platelets", 40, 11))
    server.send(row("bilirubin", 13, 11, unit="mg/dL"), row("ventilation", "invasive", 10))
    bed = server.beds()["A"]
    assert (bed.sofa, bed.sofa_change, bed.marks) == (7, 3, {})  # a first result is no change
    assert texts(reasons.notes(bed)) == ["Ventilation begun"]
    server.hours += 9
    assert texts(reasons.notes(server.beds()["A"])) == ["Old data: 10 h ago"]


def test_under_comfort_care_a_critical_value_is_shown_and_marks_nothing(server):
    server.send(*admission(), row("potassium", 7, 12), row("comfort_care", "yes", 11))
    assert (server.beds()["A"].marks, texts(words.critical(server.beds()["A"]))) == ({}, ["K 7.0"])


def test_an_acknowledgement_is_shared_and_lapses_on_further_worsening(server):
    server.send(*admission(), *admission("B", "0"), row("potassium", 6.3, 11))
    assert [bed.stay_id for bed in server.wards.board("North").in_order("deterioration")] == [*"AB"]
    first = server.beds()["A"].marks
    assert acknowledge(server).by == "nurse"
    assert server.restarted().beds()["A"].acknowledged.by == "nurse"
    server.send(row("potassium", 6.5, 11.2))
    assert server.beds()["A"].acknowledged
    server.send(row("potassium", 6.9, 11.5))
    assert server.beds()["A"].acknowledged is None
    assert acknowledge(server, first) is None  # pressed on a screen that was behind
    assert acknowledge(server)
    server.send(row("potassium", 2.5, 12))
    assert server.beds()["A"].acknowledged is None
    with pytest.raises(AtlasError, match="no longer in this ward"):
        server.wards.acknowledge("South", server.beds()["A"].key, {}, "nurse")


def test_with_no_model_the_gravest_states_show_and_come_before_the_steady(server):
    server.send(*admission("A"), row("platelets", 45, 1), row("mechanical_support", "yes", 1))
    server.send(*admission("B", "2"), row("acvpu", "U", 12, "B"))
    server.send(*admission("C", "3"), row("potassium", 7.5, 12, "C"))
    beds = server.wards.board("North").in_order("deterioration")
    shown = [texts(words.critical(bed) + words.supports(bed.care)) for bed in beds]
    assert shown == [["Unrousable"], ["K 7.5"], ["MCS"]]


@pytest.mark.parametrize(
    ("name", "value", "tone"),
    [
        ("map", 52, "bed-value-critical"),
        ("map", 62, "bed-value-abnormal"),
        ("map", 85, ""),
        ("heart_rate", 103, ""),
        ("lactate", 0.4, ""),
        ("temperature", 38.6, "bed-value-abnormal"),
    ],
)
def test_a_value_looks_as_bad_as_it_is(server, name, value, tone):
    server.send(*admission(), row(name, value, 12))
    assert words.value(server.beds()["A"], name)[::2] == (str(value), tone)
    assert words.value(server.beds()["A"], "spo2")[::2] == ("–", "bed-absent")


def test_urine_is_an_hourly_rate_over_six_hours(server):
    server.send(*admission(), *(row("urine", 200 if h < 7 else 20, h) for h in range(1, 13)))
    assert words.value(server.beds()["A"], "urine_6h")[::2] == ("20", "bed-value-abnormal")


@pytest.mark.parametrize(("now", "text"), [(2, "0.20▲"), (1.1, "0.11"), (0.5, "0.05▼")])
def test_phenylephrine_shows_with_its_direction_though_sofa_ignores_it(server, now, text):
    rates = (row("phenylephrine", rate, h, unit="mcg/kg/min") for rate, h in ((1, 2), (now, 11.5)))
    server.send(*admission(), row("map", 80, 12), *rates)
    bed = server.beds()["A"]
    assert texts(words.supports(bed.care)) == [f"Pressor {text}"]
    assert bed.organs["cardiovascular"] == 0 and words.uncounted(bed, "cardiovascular")
