from functools import cache

import numpy as np
import pandas as pd
import pytest

from core.analyses import timelines
from core.records import Cohort
from core.simulation import simulate
from tests.repeats import fewer_repeats

START = pd.Timestamp("2024-03-01")
STATES = {
    "calm": {"heart_rate": 70, "map": 90, "resp_rate": 14, "temperature": 36.6, "lactate": 1.0},
    "shock": {"heart_rate": 130, "map": 52, "resp_rate": 22, "temperature": 36.0, "lactate": 6.0},
    "fever": {"heart_rate": 100, "map": 72, "resp_rate": 32, "temperature": 39.6, "lactate": 3.0},
}
NOISE = {"heart_rate": 5, "map": 3.5, "resp_rate": 1.5, "temperature": 0.3, "lactate": 0.4}


def cohort_of(rows):
    """From (stay, hour, variable, value or text) rows."""
    events = pd.DataFrame(
        {
            "stay_id": stay,
            "time": START + pd.Timedelta(hours=hour),
            "variable": variable,
            "text" if isinstance(value, str) else "value": value,
        }
        for stay, hour, variable, value in rows
    )
    return Cohort.of(pd.DataFrame({"stay_id": events.stay_id.unique(), "admitted": START}), events)


def hours_in(stay, states, noise=0.0, seed=0):
    """Rows for one stay, which is in the named state at each hour."""
    generator = np.random.default_rng(seed)
    return [
        (stay, hour, name, centre + noise * generator.normal(0, NOISE[name]))
        for hour, state in enumerate(states)
        for name, centre in STATES[state].items()
    ]


@pytest.fixture(name="cohort_of", scope="session")
def cohort_of_fixture():
    return cohort_of


@pytest.fixture(name="hours_in", scope="session")
def hours_in_fixture():
    return hours_in


@pytest.fixture(scope="session")
def planted():
    """45 stays in three states, each named after its own, and their model."""
    states = [state for state in STATES for _ in range(15)]
    rows = [r for n, s in enumerate(states) for r in hours_in(f"{s}-{n}", [s] * 30, 1, seed=n)]
    cohort = cohort_of(rows)
    return cohort, timelines.fit(cohort)


@pytest.fixture(scope="session")
@fewer_repeats()
def simulated():
    cohort = simulate(80, 0).cohort
    return cohort, timelines.fit(cohort)


@pytest.fixture(scope="session")
def predicted_for(real_cohort):
    """A data set's predictions by its own model."""

    @cache
    @fewer_repeats()
    def predicted(name):
        return timelines.predict(timelines.fit(real_cohort(name)), real_cohort(name))

    return predicted
