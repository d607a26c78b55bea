from dataclasses import replace

import numpy as np
import pytest

from core.analyses import policy
from core.analyses.policy.dynamics import learn_dynamics
from core.analyses.policy.fitting import framed
from core.analyses.policy.states import DEATH, LEFT_ALIVE, PROBABLE_SHOCK
from core.errors import MissingDataError
from core.features.scaling import Scaler
from core.model_files import card_for, pack, unpack
from core.simulation import simulate

pytestmark = pytest.mark.xdist_group("policy")

ANALYSIS = policy.ANALYSIS


@pytest.fixture(scope="module")
def cohort():
    return simulate(150, 3).cohort


@pytest.fixture(scope="module")
def model(cohort):
    fitted = policy.fit(cohort, policy.Settings(forecast_hours=(12,)))
    return unpack(pack(ANALYSIS.shareable(fitted, card_for("a unit", cohort))))


def test_a_file_holds_no_small_count_and_no_neighbour(model, cohort):
    patients = model.dynamics.patients
    assert set(patients[patients < 10]) == {0, model.settings.fewest_patients}
    with pytest.raises(MissingDataError, match="holds none of the stays"):
        policy.track_stay(model, cohort.select(cohort.stays.stay_id[:1])).similar(0)


def test_a_patient_alone_in_a_state_or_on_a_regimen_barely_moves_its_estimates(cohort):
    framing, steps = framed(cohort, policy.Settings())
    regimen = next(action for action in range(31, 0, -1) if action not in set(steps.action))
    steps = steps[steps.state != PROBABLE_SHOCK].copy()
    row = steps.index[steps.decided][0]

    def learned(ending, pressure):
        columns = ["state", "action", "next_state", "map"]
        steps.loc[row, columns] = PROBABLE_SHOCK, regimen, ending, pressure
        return learn_dynamics(steps, framing, 5, resamples=1)

    died, lived = learned(DEATH, 0), learned(LEFT_ALIVE, 4)
    assert died.transition == pytest.approx(lived.transition, abs=0.01)
    assert died.vitals == pytest.approx(lived.vitals, abs=0.01)


def test_a_scale_is_no_patients_value():
    values = np.random.default_rng(0).normal(size=(51, 2))
    values[19:, 1] = np.nan
    scaler = Scaler.robust(values)
    assert scaler.columns.tolist() == [0]
    assert scaler.high == pytest.approx(np.sort(values[:, 0])[-10:].mean())
    assert not np.isin([scaler.low, scaler.centre, scaler.high], values).any()


def test_claims_are_what_predict_prints_and_recalibrating_levels_them(model):
    other = simulate(150, 4).cohort
    other = replace(other, stays=other.stays.assign(hospital_death=np.arange(150) % 2 == 0))
    levelled = ANALYSIS.recalibrate(model, other)
    before, after = (ANALYSIS.claims(one, other)[0].rows for one in (model, levelled))
    assert before.predicted.mean() < 0.3
    assert after.predicted.mean() == pytest.approx(after.observed.mean())
    printed = policy.predict(levelled, other.known_after(13)).query("hour == 12")
    assert printed.set_index("stay_id").death[after.stay_id].tolist() == pytest.approx(
        after.predicted.tolist()
    )
    died = other.stays.hospital_death.fillna(False).astype(bool)
    nine_deaths = other.select(other.stays.stay_id[~died | (died.cumsum() < 10)])
    with pytest.raises(MissingDataError, match="10 deaths"):  # though the long stays are enough
        ANALYSIS.recalibrate(model, nine_deaths)


def test_damaged_transitions_are_refused(model):
    with pytest.raises(ValueError, match="add up"):
        replace(model.dynamics, transition=model.dynamics.transition / 2)
