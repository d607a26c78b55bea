"""A cohort as decisions: each review's state, the action that followed it, and the next state."""

import numpy as np
import pandas as pd

from ...features.batches import stay_batches
from ...outcomes import deaths_in
from ...records import Cohort
from ...scores.hourly import Hourly, as_known, final
from ...scores.sofa import sofa
from ...scores.treatment import comfort_care
from .infection import INFECTION_HOURS, infected
from .signs import Framing, review_rows, signs_at
from .states import DEATH, LEFT_ALIVE, STATE_OF, UNKNOWN, low_pressure, presentation


def decision_steps(cohort: Cohort, framing: Framing) -> pd.DataFrame:
    """One row a review: its signs and context as known, and its state in hindsight.

    `decided` marks the rows that count as a choice of antibiotic with a known result.
    """
    parts, done = [], 0
    for batch in stay_batches(cohort):
        parts.append(_steps_of(batch, framing))
        parts[-1]["stay"] += done
        done += len(batch)
    steps = pd.concat(parts, ignore_index=True)
    return steps.assign(patient=pd.factorize(cohort.stays.patient_id, sort=True)[0][steps.stay])


def _steps_of(cohort: Cohort, framing: Framing) -> pd.DataFrame:
    known, looking_back = as_known(cohort), final(cohort)
    rows = review_rows(known, framing)
    stay = known.stay[rows]
    ending = endings(cohort)[stay]
    steps = signs_at(known, rows, framing).assign(
        review=known.hour[rows] // framing.step_hours,
        state=hindsight_states(cohort, framing)[rows],
        action=framing.regimens.after(cohort, framing.step_hours),
        ending=ending,
        comfort=comfort_care(looking_back)[rows],
        **_context(known, rows, framing),
    )
    # A review that falls in the hour in which the stay ended decides nothing.
    over = (rows == known.last_rows[stay]) & (ending != UNKNOWN) & (steps.review > 0)
    steps = steps[~over].reset_index(drop=True)
    reviews = steps.groupby("stay").review.transform("size")
    # Comfort care is no antibiotic choice, so the step into it leads straight to the ending.
    goes_on = (steps.review + 1 < reviews) & ~steps.comfort.shift(-1, fill_value=False)
    following = np.where(goes_on, np.roll(steps.state, -1), steps.ending)
    decided = (following != UNKNOWN) & ~steps.comfort
    return steps.assign(reviews=reviews, next_state=following, decided=decided)


def hindsight_states(cohort: Cohort, framing: Framing) -> np.ndarray:
    """For each hourly row: the signs of that hour, and the infection as it later turned out."""
    return STATE_OF[presentation(as_known(cohort)), infected(cohort, framing.infection_rule) * 1]


def endings(cohort: Cohort) -> np.ndarray:
    """Each stay's final state; unknown while it goes on, or when the record stops short."""
    stays = cohort.stays
    in_unit, in_hospital = (deaths_in(stays, place).died for place in ("icu", "hospital"))
    died = np.where(np.isnan(in_unit) & stays.ended.notna(), in_hospital, in_unit)
    return np.select([died == 1, died == 0], [DEATH, LEFT_ALIVE], UNKNOWN)


def _context(hourly: Hourly, rows: np.ndarray, framing: Framing) -> dict[str, np.ndarray]:
    """What else may have guided the clinicians. Test results have one bit for each drug."""
    context = {
        "low_pressure": low_pressure(hourly)[rows],
        "sofa": sofa(hourly).sofa.to_numpy()[rows],
        "lactate": hourly.last("lactate")[rows],
        "age": hourly.cohort.stays.age.to_numpy()[hourly.stay[rows]],
    }
    for result in ("resistant_to", "susceptible_to"):
        tests, context[result] = hourly.readings(result), np.zeros(len(rows), "int8")
        for bit, drug in enumerate(framing.regimens.drugs):
            of_drug = tests[hourly.says(tests.text, [drug])]
            context[result][hourly.largest(of_drug, None, INFECTION_HOURS)[rows] >= 0] |= 1 << bit
    return context
