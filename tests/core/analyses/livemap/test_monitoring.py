import numpy as np
import pandas as pd
import pytest

from core.analyses.livemap import Settings
from core.analyses.livemap.monitoring import MonitoredDrug, target_places, time_in_target

PIPERACILLIN = {"text": "piperacillin"}
INFUSION = (0, "drug_rate", 500, {"text": "piperacillin-tazobactam"})


def drug_levels(stay, drug, settings):
    return MonitoredDrug(drug, stay, settings).levels()


def level(hour, value=80, drug="piperacillin"):
    return hour, "drug_level", value, {"text": drug}


def test_the_window_is_four_times_the_mic_known_then_as_a_total_level(one_stay):
    reports = [(2, "mic", mic, PIPERACILLIN | {"known_at": 30}) for mic in (4, 2)]
    other_drug = (1, "mic", 1, {"text": "meropenem"})
    stay = one_stay(INFUSION, *reports, other_drug, level(24), level(48))
    levels = drug_levels(stay, "piperacillin", Settings(free_fraction=0.8))
    assert levels.low.tolist() == pytest.approx([64, 16])
    assert levels.high.tolist() == pytest.approx([96, 24])
    assert levels.mic_assumed.tolist() == [True, False]


@pytest.mark.parametrize(
    "given",
    [
        [(hour, "antibiotic", 4000, PIPERACILLIN) for hour in (0, 8, 16, 22)],
        [(hour, "drug_rate", 1000, PIPERACILLIN | {"end": hour + 4}) for hour in (6, 14, 22)],
        [INFUSION, (20, "drug_rate", 0, PIPERACILLIN)],
    ],
    ids=["boluses", "extended infusions", "stopped"],
)
def test_piperacillin_has_no_window_unless_it_runs_continuously(one_stay, given):
    levels = drug_levels(one_stay(*given, level(24), (40, "map", 70)), "piperacillin", Settings())
    assert levels.low.isna().tolist() == [True]


def test_another_drug_has_a_target_only_when_one_is_set(one_stay):
    vancomycin = {"text": "vancomycin"}
    stay = one_stay(
        (0, "drug_rate", 80, vancomycin), (1, "mic", 1, vancomycin), level(24, 18, "vancomycin")
    )
    assert drug_levels(stay, "vancomycin", Settings()).low.isna().tolist() == [True]
    levels = drug_levels(stay, "vancomycin", Settings(drug_targets=(("vancomycin", 15, 20),)))
    assert (levels.low[0], levels.high[0]) == (15, 20)


def test_time_in_target_follows_straight_lines_within_one_stay():
    levels = pd.DataFrame(
        {
            "stay_id": list("aaaabb"),
            "hour": [0, 30, 40, 140, 150, 160],
            "level": [0, 30, 30, 15, 15, 15],
            "comparator": 0,
            "low": 10.0,
            "high": 20.0,
        }
    )
    np.testing.assert_allclose(time_in_target(levels), [[40, 10], [10, 10]])


@pytest.mark.parametrize(
    ("low", "comparator", "value", "place", "hours"),
    [
        (10, 0, 20, "inside", [[8, 8]]),
        (10, 1, 20, "above", [[8, 0]]),
        (10, -1, 10, "below", [[8, 0]]),
        (0, -1, 5, "inside", [[8, 8]]),
        (10, 1, 15, "unclear", []),
        (10, 1, 5, "unclear", []),
        (10, -1, 15, "unclear", []),
        (0, -1, 25, "unclear", []),
    ],
)
def test_a_bound_counts_only_where_its_place_is_sure(
    one_stay, low, comparator, value, place, hours
):
    told = {"text": "vancomycin", "comparator": comparator}
    stay = one_stay(*((hour, "drug_level", value, told) for hour in (0, 8)))
    levels = drug_levels(stay, "vancomycin", Settings(drug_targets=(("vancomycin", low, 20),)))
    assert target_places(levels).tolist() == [place] * 2
    assert time_in_target(levels).to_numpy().tolist() == hours


def test_no_line_is_drawn_to_a_bound():
    levels = pd.DataFrame({"level": [80, 120, 100, 110], "comparator": [-1, 1, 0, 0]}).assign(
        stay_id="a", hour=[0, 10, 20, 30], low=80.0, high=120.0
    )
    assert time_in_target(levels).to_numpy().tolist() == [[10, 10]]
