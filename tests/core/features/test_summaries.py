import numpy as np
import pandas as pd
import pytest

from core.features.summaries import feature_label, feature_unit, stay_features
from core.records import Cohort
from core.scores.hourly import as_known
from core.simulation import simulate

START = pd.Timestamp("2024-01-01")


def lactates():
    events = pd.DataFrame(
        {
            "stay_id": "A",
            "variable": "lactate",
            "time": START + pd.to_timedelta([1, 2, 26], "h"),
            "known_at": START + pd.to_timedelta([1, 5, 26], "h"),
            "value": [2.0, 6.0, 3.0],
        }
    )
    return as_known(Cohort.of(pd.DataFrame({"stay_id": ["A"], "admitted": [START]}), events))


def test_summaries_wait_for_a_late_result():
    table = stay_features(lactates(), np.array([0, 4, 5, 26]))
    np.testing.assert_equal(table["lactate:highest"].to_numpy(), [np.nan, 2, 6, 6])
    np.testing.assert_equal(table["lactate:change"].to_numpy(), [np.nan, 0, 4, 1])
    assert table["lactate:change_24h"].iloc[-1] == 1


def test_a_variable_that_the_cohort_lacks_is_missing_not_normal():
    table = stay_features(lactates(), names=["map:now", "map:count_24h", "sofa:highest"])
    assert table.isna().all().tolist() == [True, False, True]


def test_no_feature_depends_on_later_hours_or_other_stays():
    cohort = simulate(8, 0).cohort
    hourly = as_known(cohort)
    number = int(cohort.stays.stay_days.argmax())
    whole = stay_features(hourly, hourly.first_rows[[number]] + 30)
    stay = cohort.select([cohort.stays.stay_id[number]])
    then = as_known(stay.known_by(stay.stays.admitted.dt.ceil("h") + pd.Timedelta(hours=30)))
    pd.testing.assert_frame_equal(stay_features(then, then.last_rows, whole.columns), whole)


@pytest.mark.parametrize(
    ("name", "label", "unit"),
    [("lactate:highest", "Lactate, highest", "mmol/L"), ("ward:MICU: east", "In MICU: east", "")],
)
def test_features_have_words(name, label, unit):
    assert (feature_label(name), feature_unit(name)) == (label, unit)
