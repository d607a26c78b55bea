"""Fitting a live map: the reference, its geometry, the unit of distance and the zone."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ...errors import MissingDataError
from ...features.batches import Limit, sample_patients
from ...features.case_mix import FEWEST_PATIENTS
from ...features.catalogue import GCS_PARTS, Feature
from ...features.own import OwnFeature, own_features
from ...progress import Progress, quiet
from ...records import Cohort, Stays
from ...scores.hourly import as_known
from ...scores.sofa import sofa
from ...stats.splits import each_fold
from ..evidence import Training
from .encoding import TargetEncoding
from .features import feature, feature_values, is_built_in, kind, log_skewed, usual_ranges
from .geometry import Geometry, patient_weights
from .model import Model, as_states, enough_measured
from .prediction import states as states_of
from .reference import choose_reference, least_ill
from .settings import Settings

LIMIT = Limit(6000)
"""More patients would cost time and move nothing."""
ZONE_SHARE = 0.9
SPREAD_FLOORS = {"continuous": 1 / 3, "discrete": 2 / 3, "pathogen": 2 / 3}
"""Shares of the cohort's SD. GCS barely varies at SOFA 1, and would drown every other organ.

A yes or no is always at one extreme, so it needs the higher floor.
"""
_SPREAD_ROWS = 50_000
_EDGE_ROWS = 6000
_PAIRS = 2000
_LEAST_CORRELATION = 0.2
"""Of ranks. It must also be three standard errors from none."""
_SOFA_SOURCES = {"pao2", "platelets", "bilirubin", "map", "gcs", "gcs_motor", "creatinine", "urine"}


def lacks(data: Stays) -> list[str]:
    scored = data.variables & _SOFA_SOURCES
    return (
        [] if scored else ["something that SOFA scores, such as platelets, MAP, GCS or creatinine"]
    )


def patient_numbers(cohort: Cohort) -> np.ndarray:
    return pd.factorize(cohort.stays.patient_id, sort=True)[0]


def fit(cohort: Cohort, settings: Settings, progress: Progress = quiet) -> Model:
    """Choose the reference, fit its geometry, and draw the zone. Death plays no part."""
    progress(0, "Finding the reference")
    own = own_features(cohort, settings.own_features)
    asked = [*map(feature, settings.features), *(one.feature for one in own)]
    hourly = as_known(cohort)
    patient = patient_numbers(cohort)[hourly.stay]
    rows, rule = choose_reference(hourly, patient, settings)

    progress(0.4, "Reading the features")
    random = np.random.default_rng(settings.seed)
    total = sofa(hourly).sofa.to_numpy()
    anywhere = np.sort(random.permutation(np.flatnonzero(np.isfinite(total)))[:_SPREAD_ROWS])
    everyone = feature_values(hourly, asked, anywhere)
    recorded = feature_values(hourly, asked, rows)
    encodings = {
        one.name: TargetEncoding.of_common_levels(
            everyone[:, column], total[anywhere], patient[anywhere], falling=one.name in GCS_PARTS
        )
        for column, one in enumerate(asked)
        if one.discrete
    }
    spread = pd.DataFrame(as_states(everyone, asked, encodings)).std().to_numpy()
    patients = patient[rows]
    seen_in = pd.DataFrame(np.isfinite(recorded)).groupby(patients).any().sum().to_numpy()
    usable, borrowed = (spread > 1e-9) & (seen_in >= FEWEST_PATIENTS), []
    for column in np.flatnonzero((spread > 1e-9) & ~usable):
        lent = least_ill(np.isfinite(everyone[:, column]), total[anywhere], patient[anywhere])
        if len(lent):
            only_this = np.where(np.arange(len(usable)) == column, everyone[lent], np.nan)
            recorded = np.r_[recorded, only_this]
            patients = np.r_[patients, patient[anywhere[lent]]]
            usable[column] = True
            borrowed.append(asked[column].label)
    if borrowed:
        rule += f" Too few have {', '.join(borrowed)}, so the least ill who do stand in."
    used = [one for one, kept in zip(asked, usable, strict=True) if kept]
    names = tuple(one.name for one in used)
    if len(names) < 2:
        raise MissingDataError(
            f"The live map needs two features that vary and were measured in {FEWEST_PATIENTS} "
            f"reference patients, and this cohort has {len(names)}. {rule}"
        )

    progress(0.8, "Drawing the reference zone")
    states = as_states(recorded[:, usable], used, encodings)
    # An encoded level is the SOFA seen with it, so there higher is always worse.
    sides = {one.name: 1 if one.name in encodings else one.harmful for one in used}
    for mine, values in zip(own, everyone.T[len(settings.features) :], strict=True):
        if sides.get(mine.name) == 0:
            sides[mine.name] = _harmful_side(values, total[anywhere], patient[anywhere])
            rule += _side_words(mine, sides[mine.name])
    harmful = np.array(list(sides.values()))
    fit_geometry = partial(
        Geometry.fit,
        least_spread=spread[usable] * [SPREAD_FLOORS[kind(one)] for one in used],
        harmful=harmful,
        shrinkage=settings.shrinkage,
        usual=np.where(harmful == 0, log_skewed(usual_ranges(used), used), np.nan),
    )
    geometry = fit_geometry(states, patients)
    unit = _mean_pairwise_length(geometry, states[: len(rows)], patients[: len(rows)], random)
    some = np.sort(random.permutation(len(states))[:_EDGE_ROWS])
    edge = _held_out_edge(fit_geometry, states[some], patients[some], used, settings.seed)
    return Model(
        settings=settings,
        training=Training.on(cohort, rule),
        features=names,
        left_out=tuple(one.name for one in asked if one.name not in names),
        encodings=encodings,
        geometry=geometry,
        typical=_typical(recorded[:, usable], patients, used),
        unit=unit,
        healthy_edge=round(edge / unit, 6),
        own=own,
    )


def fit_on_sample(data: Stays, settings: Settings) -> Model:
    """For a map that is a step of other work, which `Analysis.fit` does not sample for."""
    return fit(sample_patients(data, LIMIT, settings.seed), settings)


def recalibrate(model: Model, data: Stays) -> Model:
    """Draw the zone around this cohort's own reference patients. The distances stay."""
    cohort = sample_patients(data, LIMIT, model.settings.seed)
    stay, length = reference_lengths(model, cohort)
    edge = _edge(length, patient_numbers(cohort)[stay])
    return replace(model, healthy_edge=round(edge / model.unit, 6))


def reference_lengths(model: Model, cohort: Cohort) -> tuple[np.ndarray, np.ndarray]:
    """For each of this cohort's reference hours, its stay and its length on the model's map."""
    hourly = as_known(cohort)
    rows, _ = choose_reference(hourly, patient_numbers(cohort)[hourly.stay], model.settings)
    deviations = model.geometry.deviations(states_of(model, hourly, rows))
    return hourly.stay[rows], _lengths(model.geometry, deviations, model.described)


def _harmful_side(values: np.ndarray, total: np.ndarray, patients: np.ndarray) -> int:
    """Nobody has said which end of a study's own feature is ill, so the patients' SOFA does."""
    means = (
        pd.DataFrame({"value": values, "sofa": total}, patients).dropna().groupby(level=0).mean()
    )
    together = means.corr("spearman").iloc[0, 1:].item()
    clear = abs(together) >= max(_LEAST_CORRELATION, 3 / np.sqrt(len(means)))
    return int(np.sign(together)) if clear else 0


def _side_words(one: OwnFeature, side: int) -> str:
    when = ("both ways, as it does not clearly follow", "when high, as it rises with")
    return f" {one.label} counts {(*when, 'when low, as it falls with')[side]} SOFA."


def _typical(recorded: np.ndarray, patients: np.ndarray, features: Sequence[Feature]) -> np.ndarray:
    """The mean of the ten middle patients, since a median is one patient's own value."""
    found = []
    for one, column in zip(
        features, pd.DataFrame(recorded).groupby(patients).median().T.to_numpy(), strict=True
    ):
        known = np.sort(column[np.isfinite(column)])
        middle = known[(len(known) - FEWEST_PATIENTS) // 2 :][:FEWEST_PATIENTS].mean()
        if one.levels and not is_built_in(one.name):  # a study's own words have no order
            middle = np.bincount(known.astype(int)).argmax() * 1.0
        found.append(np.round(middle) if one.discrete else middle)
    return np.array(found)


def _mean_pairwise_length(
    geometry: Geometry, states: np.ndarray, patients: np.ndarray, random: np.random.Generator
) -> float:
    weight = patient_weights(patients)
    one, other = random.choice(len(states), (2, _PAIRS), p=weight / weight.sum())
    apart = geometry.changes(states[one], states[other])
    usable = (patients[one] != patients[other]) & np.isfinite(apart).any(axis=1)
    length = geometry.length(apart[usable]).mean()
    if not length > 0:
        raise MissingDataError(
            "The reference patients are all alike in these features. Add others."
        )
    return float(length)


def _held_out_edge(
    fit_geometry: Callable[[np.ndarray, np.ndarray], Geometry],
    states: np.ndarray,
    patients: np.ndarray,
    features: Sequence[Feature],
    seed: int,
) -> float:
    """Patients look closer to a reference that they are part of, so each fold is left out of it."""
    length = np.full(len(states), np.nan)
    for fold in each_fold(patients, seed):
        geometry = fit_geometry(states[fold.train], patients[fold.train])
        deviations = geometry.deviations(states[fold.test])
        deviations[:, np.isnan(states[fold.train]).all(axis=0)] = np.nan
        length[fold.test] = _lengths(geometry, deviations, features)
    return _edge(length, patients)


def _lengths(geometry: Geometry, deviations: np.ndarray, features: Sequence[Feature]) -> np.ndarray:
    return np.where(enough_measured(deviations, features), geometry.length(deviations), np.nan)


def _edge(length: np.ndarray, patients: np.ndarray) -> float:
    placed = np.isfinite(length)
    if len(np.unique(patients[placed])) < FEWEST_PATIENTS:
        raise MissingDataError("Too few reference patients have enough measured at one time.")
    weights = patient_weights(patients[placed])
    return float(np.quantile(length[placed], ZONE_SHARE, weights=weights, method="inverted_cdf"))
