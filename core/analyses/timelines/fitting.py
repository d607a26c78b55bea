"""From a cohort to a model."""

from dataclasses import replace

import numpy as np

from ...features.batches import Limit
from ...progress import Progress, part_of
from ...records import Cohort, Stays
from ...scores.hourly import as_known
from ..evidence import Training
from .death_rates import death_rates
from .learning import learn_monitoring, learn_therapy
from .model import Model
from .overview import overview
from .parameters import monitored
from .settings import Settings

LIMIT = Limit(10_000)
RULE = (
    "Monitoring uses every hour with a measurement; therapy uses every day on an antibiotic, "
    "outside comfort care."
)


def lacks(data: Stays) -> list[str]:
    return [] if monitored(data.variables) else ["vital signs, blood gases or laboratory results"]


def fit(data: Cohort, settings: Settings, progress: Progress) -> Model:
    hourly = as_known(replace(data))  # a memo of its own, which is freed with the fit
    every_hour = np.ones(len(hourly), bool)
    monitoring = learn_monitoring(hourly, settings, every_hour, part_of(progress, 0, 0.65))
    therapy = learn_therapy(hourly, settings, every_hour, part_of(progress, 0.65, 0.7))
    no_therapy = ("The cohort records no day on an antibiotic, so it has no therapy ribbon.",)
    used = np.union1d(hourly.stay[monitoring.records], hourly.stay[(therapy or monitoring).records])
    return Model(
        settings,
        Training.on(data, RULE, data.stays.take(used)),
        monitoring.clustering,
        therapy.clustering if therapy else None,
        monitoring.notes + (therapy.notes if therapy else no_therapy),
        tuple(death_rates(hourly, monitoring, np.ones(len(data), bool))[0].tolist()),
        overview(hourly, monitoring, therapy, settings, part_of(progress, 0.7, 1)),
    )
