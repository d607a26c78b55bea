"""Stays of the MIMIC-IV demo, model-labelled from its source tables without the readers."""

import pandas as pd
import pytest

from core.scores.bundle import bundle_measures

MET, MISSED, NO, UNKNOWN = "met", "missed", "not_eligible", "cannot_be_judged"
WORKED_OUT = {
    # Lactate 2.8 at 22:00, breathing 28, pulse 110 at 22:05; MAP 59 only at 22:11. The next
    # lactate is 17 h on. Two days on: erythromycin at 06:43, cefepime at 14:18 and blood at 14:28.
    "37093652": ("2177-03-24 22:05", [NO, MISSED, MISSED, MET, MISSED, MISSED], 10, 59.5),
    # White cells 18.9 and lactate 2.8 at 17:30, pulse 93 at 20:44; norepinephrine only at 20:54.
    # Lactate again at 00:15. The next day, blood at 19:58 and vancomycin at 20:11.
    "32119961": ("2155-12-02 20:44", [NO, MISSED, MET, MET, MET, NO], None, None),
    # Lactate 11.9 at 23:55, pulse 120 and breathing 29 at 00:19. Ceftriaxone at 02:00, lactate
    # again at 02:03, blood at 07:25. Another 3,277 mL are blood products.
    "34617352": ("2111-11-14 00:19", [MISSED, MET, MISSED, MET, MET, MISSED], 735.6, 97),
    # MAP 55 at 04:59, lactate 2.7 at 05:30, pulse 98 and breathing 30 at 05:33. Doses the evening
    # before, of courses begun the day before that. The next lactate is at 12:36.
    "36107367": ("2148-01-24 05:33", [MET, MET, NO, MET, MISSED, MISSED], 163.4, 77.4),
    # Ventilated and breathing 21 at 19:12, pulse 145 at 19:13; norepinephrine only at 19:30.
    # Lactate 2.5 at 19:30 and again at 21:25, with blood. Azithromycin at 22:00.
    "39061571": ("2185-01-17 19:13", [NO, MET, MET, MET, MET, NO], None, None),
    # Lactate 5.8 at 14:00, pulse 103 at 17:00, breathing 21 at 17:04. Blood at 12:20, the first
    # dose at 20:00. Theatre's 4,500 mL are charted as totals.
    "37293400": ("2133-12-18 17:04", [MISSED, MET, MET, MET, MET, UNKNOWN], 1978.4, 90.7),
    # White cells 0.4, platelets 9 and blood at 13:30, breathing 42 at 19:11. Ceftriaxone at 22:53.
    "35727289": ("2155-07-10 19:11", [NO, MISSED, MET, MISSED, NO, NO], None, None),
    # White cells 14.7 at 15:41, a tube at 20:00, breathing 21 at 20:47; a vasopressor only at
    # 21:00. Lactate 1.6 at 21:26. Cefazolin at 02:00, and blood at 04:51.
    "34531557": ("2117-03-14 20:47", [NO, MISSED, MISSED, MET, NO, NO], None, None),
    # Platelets 24 at 12:15, but the second criterion only at 18:52.
    "30932571": (None, ["no_time_zero"] * 6, None, None),
}


def test_a_bowel_preparation_is_no_treatment(real_cohort):
    """Erythromycin and neomycin by mouth the night before; piperacillin only at 03:48."""
    first = bundle_measures(real_cohort("mimic-iv-demo").select(["32128372"])).iloc[:2]
    assert first.status.tolist() == [MISSED, MISSED]
    assert first.done.tolist() == [pd.Timestamp("2137-02-26 03:48")] * 2


@pytest.fixture(scope="module")
def measures(real_cohort):
    return bundle_measures(real_cohort("mimic-iv-demo").select(WORKED_OUT))


@pytest.mark.parametrize("stay_id", WORKED_OUT)
def test_the_measures_agree_with_the_source_tables(measures, stay_id):
    zero, statuses, fluid, kilograms = WORKED_OUT[stay_id]
    own = measures[measures.stay_id == stay_id]
    assert own.time_zero.tolist() == [pd.Timestamp(zero)] * 6
    assert own.status.tolist() == statuses
    if fluid:
        assert own.value.iloc[-1] == pytest.approx(fluid, abs=0.5)
        assert own.target.iloc[-1] == pytest.approx(30 * kilograms)
