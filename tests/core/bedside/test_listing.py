import pytest

from core.bedside.listing import known_columns, list_rows, listed, stay_choices
from core.records import Cohort
from core.scores.summary import stay_summary
from tests.charts import at, chart


@pytest.fixture(scope="module")
def summary():
    stays = [
        chart("1 platelets 40", stay="10", diagnosis="Pneumonia (left)", age=70, sex="male"),
        chart("1 heart_rate 80", stay="9", outcome="died", ended=at(2)),
        chart("1 platelets 120", stay="1", diagnosis="Urosepsis", hospital_death=0),
    ]
    return stay_summary(Cohort.joined(stays))


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        (("", "all", "stay_id"), ["1", "9", "10"]),
        (("", "all", "peak_sofa", True), ["10", "1", "9"]),
        (("", "all", "peak_sofa"), ["1", "10", "9"]),
        (("", "all", "outcome", True), ["9", "1", "10"]),
        (("", "all", "no such column"), ["10", "9", "1"]),
        (("(LEFT 10", "all", None), ["10"]),
        (("", "died", "outcome"), ["9"]),
        ((".*", "all", "stay_id"), []),
    ],
)
def test_search_group_and_order(summary, asked, expected):
    assert list_rows(summary, listed(summary, *asked)).stay_id.tolist() == expected


def test_an_unknown_outcome_is_not_survival(summary):
    outcomes = list_rows(summary, [0, 1, 2]).outcome.fillna("")
    assert outcomes.tolist() == ["", "Died in the ICU", "Survived"]


def test_columns_that_the_source_lacks_are_left_out(summary):
    assert {"ward", "onset_hour", "diagnosis"} & set(known_columns(summary)) == {"diagnosis"}


def test_the_picker_puts_the_exact_match_first_and_keeps_the_chosen_stay(summary):
    choices = stay_choices(summary, "1", chosen="9")
    assert list(choices.items()) == [("9", "9"), ("1", "1"), ("10", "10 · 70 y male")]
