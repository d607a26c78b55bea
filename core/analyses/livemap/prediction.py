"""Each hour's place on the map, and what put it there."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ...features.batches import stay_batches
from ...records import Cohort, Stays
from ...scores.critical import DEFAULT_LIMITS, Limits, critical_count, endangered
from ...scores.hourly import Hourly, as_known
from ...scores.treatment import on_vasopressor
from ..risk_claims import rows_at
from .features import SECTOR, SYSTEMS, feature_values, system_membership
from .headline import headlines
from .model import Model, as_states, coverage, enough_measured, needs_measuring
from .threats import lifted, threats
from .unused import as_lists, unused

_DIGITS = 6


def place(
    model: Model, cohort: Cohort, last_only: bool = False, limits: Limits = DEFAULT_LIMITS
) -> pd.DataFrame:
    """Place each hour of some stays on the map. For a large cohort, use `ANALYSIS.predict`.

    Parameters
    ----------
    model, cohort, last_only
        As for `ANALYSIS.predict`.
    limits
        What counts as a critical value, where a ward has its own.

    Returns
    -------
    A row an hour. A critical value or life support puts `distance` beyond `healthy_edge`. Without
    either it is `mahalanobis`, and empty when too few features were measured. `angle` is in
    degrees, clockwise from the top. `organ_<system>` and `share_<feature>` are shares of the
    squared distance, each set summing to 1, and empty where nothing was measured.

    Examples
    --------
    >>> now = place(ANALYSIS.fit(cohort), ward, last_only=True)
    >>> now[now.distance > now.healthy_edge][["stay_id", "driver"]]
    """
    hourly = as_known(cohort)
    rows = hourly.last_rows if last_only else slice(None)
    deviation = deviations(model, hourly, rows)
    measured, terms = np.isfinite(deviation), model.geometry.terms(deviation)
    length = np.sqrt(terms.sum(axis=1) * coverage(deviation, model.described)) / model.unit
    length = length.round(_DIGITS)
    critical = critical_count(hourly, limits)[rows]
    in_danger, enough = (
        endangered(hourly, limits)[rows],
        enough_measured(deviation, model.described),
    )
    placed, mahalanobis = enough | in_danger, np.where(enough, length, np.nan)
    steps = critical + on_vasopressor(hourly)[rows]
    distance = np.where(placed, lifted(length, model.healthy_edge, in_danger, steps), np.nan)
    shares, membership = _shares(terms), system_membership(model.described)
    organ_shares = (shares @ membership).round(_DIGITS)
    found = threats(hourly, limits)
    words, driver, leading = headlines(model, hourly, rows, found, deviation, shares)
    threatened = np.any([threat.present[rows] for threat in found], axis=0)
    shown, counted = measured & placed[:, None], needs_measuring(model.described)
    lists, listed, count = as_lists(unused(model, hourly, found), rows, len(distance))
    columns = {
        "stay_id": hourly.cohort.stays.stay_id.array.take(hourly.stay[rows]),
        "hour": hourly.hour[rows],
        "distance": distance.round(_DIGITS),
        "angle": np.where(placed, _angle(organ_shares, leading).round(2), np.nan),
        "healthy_edge": np.full(len(distance), model.healthy_edge),
        "driver": _words(words, np.where(placed, driver, -1)),
        "driver_organ": _words(
            list(SYSTEMS), np.where((distance > 0) | placed & threatened, leading, -1)
        ),
        "measured": measured[:, counted].sum(axis=1),
        "features": counted.sum() + count,
        "unused": _words(lists, listed),
        "mahalanobis": mahalanobis,
        "critical_values": critical,
        "threatened": threatened,
    }
    organ_shares[shown @ membership == 0] = np.nan
    shares[~shown] = np.nan
    columns |= {f"organ_{name}": organ_shares[:, at].round(4) for at, name in enumerate(SYSTEMS)}
    columns |= {f"share_{name}": shares[:, at].round(4) for at, name in enumerate(model.features)}
    return pd.DataFrame(columns, copy=False)


def notes(model: Model, cohort: Stays) -> list[str]:
    """What the user should know about these records as a whole."""
    parts = map(as_known, stay_batches(cohort))
    held = dict.fromkeys(label for hourly in parts for label in unused(model, hourly))
    return [f"These records hold what this map cannot use: {', '.join(held)}."] if held else []


def without_treatment(placed: pd.DataFrame) -> pd.DataFrame:
    """The rows of `place`, with distances that only critical values lift."""
    own, edge, count = placed[["mahalanobis", "healthy_edge", "critical_values"]].to_numpy().T
    return placed.assign(distance=lifted(own, edge, count > 0, count))


def deviations(model: Model, hourly: Hourly, rows: np.ndarray | slice) -> np.ndarray:
    """How far each feature lies from the model's reference, in softened SD."""
    if model.settings.reference != "own":
        return model.geometry.deviations(states(model, hourly, rows))
    every = states(model, hourly, slice(None))
    earlier = own_baseline(every, hourly, model.settings.baseline_hour)
    return model.geometry.changes(every[rows], earlier[rows])


def states(model: Model, hourly: Hourly, rows: np.ndarray | slice) -> np.ndarray:
    features = model.described
    return as_states(feature_values(hourly, features, rows), features, model.encodings)


def own_baseline(values: np.ndarray, hourly: Hourly, hour: int) -> np.ndarray:
    """For each row, the stay's values at that hour; NaN before it, and where unknown then."""
    at_baseline = rows_at(hourly, hour)[hourly.stay]
    return np.where((hourly.hour >= hour)[:, None], values[at_baseline], np.nan)


def explain(model: Model, stay: Cohort, hour: int) -> pd.DataFrame:
    """Say what each feature adds to one stay's distance.

    Parameters
    ----------
    model
        From `ANALYSIS.fit`.
    stay
        A cohort of one stay.
    hour
        From admission or the anchor. One past the record's end gives its last.

    Returns
    -------
    A row a feature, largest share first: `feature`, `label`, `system`, `value` and `reference` (in
    standard units), `deviation` (in SD) and `share` (of the squared distance).
    """
    hourly = as_known(stay)
    row = np.clip([hour], 0, len(hourly) - 1)
    deviation = deviations(model, hourly, row)
    values = feature_values(hourly, model.described, slice(None))
    own = model.settings.reference == "own"
    baseline = own_baseline(values, hourly, model.settings.baseline_hour)
    share = _shares(model.geometry.terms(deviation))[0]
    table = {
        "feature": model.features,
        "label": [one.label for one in model.described],
        "system": [one.organ for one in model.described],
        "value": values[row[0]],
        "reference": baseline[row[0]] if own else model.typical,
        "deviation": deviation[0],
        "share": np.where(np.isfinite(deviation[0]), share, np.nan),
    }
    return pd.DataFrame(table).sort_values("share", ascending=False, kind="stable")


def _shares(terms: np.ndarray) -> np.ndarray:
    return terms / np.maximum(terms.sum(axis=1, keepdims=True), 1e-12)


def _angle(organ_shares: np.ndarray, leading: np.ndarray) -> np.ndarray:
    """Within the leading system's sector, leaning toward the others.

    The mean direction of two opposite organs would point at a third that is well.
    """
    steps = np.arange(len(SYSTEMS))
    sideways = np.sin(np.radians(SECTOR) * (steps[:, None] - steps))
    pull = np.take_along_axis(organ_shares @ sideways, leading[:, None], axis=1)[:, 0]
    # It leans by under half a sector, so that a mark never crosses a border.
    lean = np.tanh(1.5 * pull / np.maximum(organ_shares.max(axis=1), 1e-12))
    return (SECTOR * (leading + 0.47 * lean)) % 360


def _words(words: list[str], codes: np.ndarray) -> pd.api.extensions.ExtensionArray:
    return pd.array(words, dtype="str").take(codes, allow_fill=True)
