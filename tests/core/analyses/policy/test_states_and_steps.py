import numpy as np
import pytest

from core.analyses.policy.infection import infection_rule
from core.analyses.policy.regimens import Regimens
from core.analyses.policy.signs import Framing
from core.analyses.policy.states import STATES, state_names
from core.analyses.policy.steps import decision_steps, hindsight_states
from core.errors import AtlasError
from core.records import Cohort
from tests.charts import at, chart

DRUGS = Regimens(("vancomycin", "meropenem"))
CALM = ("temperature 37", "heart_rate 80", "resp_rate 14", "wbc 8")
FEVERED = ("temperature 39", "heart_rate 120", "resp_rate 14", "wbc 8")
UNTOLD = ("heart_rate 120",)
LOW = ("1.5 map 55", "2 map 58")
GROWN = "0 blood_culture Staphylococcus known=50"


def framing(rule="treated", step=24):
    return Framing(DRUGS, rule, step)


def daily(days, signs=CALM):
    return [f"{24 * day} {sign}" for day in range(days + 1) for sign in signs]


def actions(*notes, step=24, **facts):
    steps = decision_steps(chart(*notes, **facts), framing(step=step))
    return [DRUGS.names[action] for action in steps.action]


@pytest.mark.parametrize(
    ("signs", "more", "state"),
    [
        (CALM, (), "No SIRS"),
        (CALM[:3], (), "No SIRS"),
        (UNTOLD, (), "Probable SIRS"),
        (FEVERED, LOW, "SIRS"),
        (CALM, (GROWN, *LOW), "Infection"),
        (UNTOLD, (GROWN,), "Infection, probable SIRS"),
        (UNTOLD, (GROWN, *LOW), "Probable septic shock"),
        (FEVERED, (GROWN,), "Sepsis"),
        (FEVERED, (GROWN, "1.5 map 85", "2 map 58"), "Sepsis"),
        (FEVERED, (GROWN, *LOW), "Septic shock"),
        (FEVERED, (GROWN, "1 norepinephrine 0.1"), "Septic shock"),
        (FEVERED, ("0 other_culture MRSA detail=MRSA_screen",), "SIRS"),
    ],
)
def test_each_state_follows_its_rule(signs, more, state):
    stay = chart(*(f"2 {sign}" for sign in signs), *more)
    assert STATES[hindsight_states(stay, framing())[2]] == state


@pytest.mark.parametrize(
    ("rule", "days_treated", "culture", "state"),
    [
        ("treated", 4, True, "Sepsis"),
        ("treated", 2, True, "SIRS"),
        ("treated", 4, False, "SIRS"),
        ("antibiotics", 4, False, "Sepsis"),
        ("cultures", 4, True, "SIRS"),
    ],
)
def test_a_culture_negative_infection_counts_if_treatment_went_on(
    rule, days_treated, culture, state
):
    doses = [f"{1 + 24 * day} antibiotic meropenem" for day in range(days_treated)]
    stay = chart(*daily(7, FEVERED), *doses, *["0 blood_culture negative"] * culture)
    assert STATES[hindsight_states(stay, framing(rule))[24]] == state


def test_treatment_to_the_end_of_a_short_stay_counts():
    stay = chart(*daily(1, FEVERED), "3 blood_culture negative", "4 antibiotic meropenem end=30")
    assert [STATES[s] for s in hindsight_states(stay, framing())[[2, 3]]] == ["SIRS", "Sepsis"]


def test_cultures_alone_bring_back_the_papers_names():
    assert state_names("cultures")[4:6] == ("Bacteremia", "Bacteremia, probable SIRS")


def test_a_cohort_without_cultures_goes_by_its_antibiotics():
    assert infection_rule(chart("1 antibiotic meropenem"), "auto") == "antibiotics"
    assert infection_rule(chart("1 antibiotic meropenem", GROWN), "auto") == "treated"


def test_a_state_is_paired_with_the_action_that_follows_it():
    given = (
        "24 antibiotic vancomycin",
        "25 antibiotic meropenem end=48",
        "60 antibiotic cefazolin",
    )
    steps = decision_steps(chart(*daily(3), *given), framing())
    assert [DRUGS.names[a] for a in steps.action] == ["vancomycin", "meropenem", "other", "none"]
    assert steps.previous.tolist() == [0, *steps.action[:-1]]


def test_another_drug_counts_only_alone():
    given = [f"5 antibiotic {drug}" for drug in ("vancomycin", "meropenem", "cefazolin")]
    assert actions(*daily(1), *given)[0] == "vancomycin + meropenem"


def test_a_daily_drug_shows_in_every_short_step():
    assert actions(*daily(1), "1 antibiotic meropenem", step=8) == ["meropenem"] * 3 + ["none"]


def test_dying_before_the_next_dose_is_not_going_untreated():
    ending = {"ended": at(26), "outcome": "died"}
    assert actions(*daily(1), "10 antibiotic meropenem", **ending) == ["meropenem"] * 2


@pytest.mark.parametrize(
    ("facts", "last"),
    [
        ({"ended": at(60), "outcome": "died"}, ["Death"]),
        ({"ended": at(60), "outcome": "discharged"}, ["Left alive"]),
        ({}, []),
    ],
)
def test_a_stay_ends_in_its_outcome_or_is_left_open(facts, last):
    steps = decision_steps(chart(*daily(2), **facts), framing())
    assert [STATES[s] for s in steps.next_state[steps.decided]] == ["No SIRS"] * 2 + last


def test_comfort_care_is_no_decision_yet_its_death_counts():
    stay = chart(*daily(3), "30 comfort_care yes", ended=at(80), outcome="died")
    steps = decision_steps(stay, framing())
    assert steps.decided.tolist() == [True, True, False, False]
    assert STATES[steps.next_state[1]] == "Death"


def test_a_word_that_is_no_known_drug_needs_ten_stays_to_become_an_action():
    def drugs(stays):
        charts = [chart("1 antibiotic newmycin", stay=f"S{at}") for at in range(stays)]
        return Regimens.of(Cohort.joined([*charts, chart("1 antibiotic cefepime", stay="T")])).drugs

    assert (drugs(9), drugs(10)) == (("cefepime",), ("newmycin", "cefepime"))


def test_the_five_commonest_drugs_give_33_actions():
    drugs = ["linezolid", "cefepime", "vancomycin", "meropenem", "cefazolin", "colistin"]
    stays = [
        chart(*(f"1 antibiotic {drug}" for drug in drugs[:count]), stay=f"S{count}")
        for count in range(1, 7)
    ]
    cohort = Cohort.joined(stays)
    found = Regimens.of(cohort)
    assert found.drugs == tuple(drugs[:5])
    assert len(np.unique(found.names)) == 33
    assert Regimens.of(cohort, ("colistin",)).names == ("none", "colistin", "other")
    with pytest.raises(AtlasError, match="Nobody in this cohort had 'amikacin'"):
        Regimens.of(cohort, ("amikacin",))
