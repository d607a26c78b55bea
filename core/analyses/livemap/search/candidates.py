"""The table that a search works on: a row a patient-day, a column a candidate feature."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ....errors import AtlasError
from ....features.batches import sample_patients
from ....features.own import OwnFeatures, on_offer, own_features
from ....features.scaling import Scaler
from ....records import Stays
from ....scores.hourly import as_known
from ....scores.sofa import sofa
from ....scores.treatment import comfort_care
from ..encoding import TargetEncoding, ordered_target_encoding
from ..features import MAP_FEATURES, feature, feature_values, kind, log_skewed
from ..fitting import patient_numbers
from ..pathogens import FLAGS, organisms
from .settings import SearchSettings

MOST_PATIENTS = 1000
FIRST_DAYS = 14
"""Later days are left out, so that a few long stays do not outweigh the rest."""
LEAST_MEASURED = 0.05


@dataclass(frozen=True, eq=False)
class Candidates:
    names: tuple[str, ...]
    kinds: tuple[str, ...]
    """Each is continuous, discrete or pathogen."""
    values: np.ndarray
    sofa: np.ndarray
    patients: np.ndarray
    own: OwnFeatures = ()
    sampled_from: int | None = None
    """The cohort's patients, where these are a random sample of them."""

    def allowed_by(self, settings: SearchSettings) -> Candidates:
        """Without treatments, if the settings say so, and without facts that they do not name."""
        facts = [one.name for one in self.own if one.kind != "variable"]
        if unknown := [name for name in settings.own_facts if name not in facts]:
            there = ", ".join(facts) or "none"
            raise AtlasError(f"The cohort has no fact named {unknown[0]!r}. It has: {there}.")
        barred = set(facts) - set(settings.own_facts)
        if not settings.treatments:
            barred |= {name for name in self.names if feature(name, self.own).treatment}
        kept = [at for at, name in enumerate(self.names) if name not in barred]
        names, kinds = (tuple(each[at] for at in kept) for each in (self.names, self.kinds))
        return replace(self, names=names, kinds=kinds, values=self.values[:, kept])

    def prepared(self, training: np.ndarray, encode: bool, seed: int) -> np.ndarray:
        """Every row, filled in, and if asked encoded and standardised, from training rows only."""
        values = np.array(self.values, float)
        if encode:
            patient = np.unique(self.patients[training], return_inverse=True)[1]
            order = np.random.default_rng(seed).permutation(patient.max() + 1)[patient]
            for column in np.flatnonzero(np.array(self.kinds) != "continuous"):
                known = values[training, column]
                encoding = TargetEncoding.fit(known, self.sofa[training])
                values[:, column] = encoding(values[:, column])
                # Two levels are only rescaled, which leaks nothing; ordering would just add noise.
                if len(encoding.levels) > 2:
                    values[training, column] = ordered_target_encoding(
                        known, self.sofa[training], order
                    )
        values[:, np.isnan(values[training]).all(axis=0)] = 0
        values = np.where(np.isnan(values), np.nanmedian(values[training], axis=0), values)
        if encode:
            scaler, scaled = Scaler.standard(values[training], np.inf), np.zeros_like(values)
            scaled[:, scaler.columns] = scaler(values)
            return scaled
        return values


def patient_days(data: Stays, seed: int = 0) -> Candidates:
    """Lay out the table that `search_features` works on.

    Parameters
    ----------
    data
        A larger cohort than `MOST_PATIENTS` is sampled, by `seed`.

    Returns
    -------
    The state and the SOFA at the end of each day, and of each stay shorter than a day.
    """
    cohort = sample_patients(data, MOST_PATIENTS, seed)
    hourly = as_known(cohort)
    total = sofa(hourly).sofa.to_numpy()
    wanted = (hourly.hour % 24 == 0) & (hourly.hour > 0) & (hourly.hour <= 24 * FIRST_DAYS)
    wanted[hourly.last_rows] |= hourly.hour[hourly.last_rows] < 24
    rows = np.flatnonzero(wanted & np.isfinite(total) & ~comfort_care(hourly))
    names = list(MAP_FEATURES)
    names += [f"{flag}:{organism}" for organism in organisms(cohort) for flag in FLAGS]
    own = own_features(cohort, (name for name in on_offer(cohort.own) if name not in names))
    features = [*map(feature, names), *(one.feature for one in own)]
    values = log_skewed(feature_values(hourly, features, rows), features)
    highest = np.fmax.reduce(values, initial=-np.inf)
    varies = highest > np.fmin.reduce(values, initial=np.inf)
    usable = varies & (np.isfinite(values).sum(axis=0) >= LEAST_MEASURED * len(rows))
    kept = [features[column] for column in np.flatnonzero(usable)]
    return Candidates(
        names=tuple(one.name for one in kept),
        kinds=tuple(map(kind, kept)),
        values=values[:, usable],
        sofa=total[rows],
        patients=patient_numbers(cohort)[hourly.stay[rows]],
        own=own,
        sampled_from=data.stays.patient_id.nunique() if len(cohort) < len(data) else None,
    )
