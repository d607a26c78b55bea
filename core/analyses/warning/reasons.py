"""The two or three values that raise a patient's risk."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import compress

import numpy as np

from ...scores.hourly import Hourly
from ...stats.logistic import sigmoid
from .events import EVENTS, open_shares
from .model import Model
from .signs import (
    CORE_VITALS,
    SIGNS,
    assessable,
    measured_severities,
    present_value,
    severities,
    worst_value,
)

WORDS = tuple(dict.fromkeys(sign.words for sign in SIGNS if sign.subject != "age"))
"""Age raises the risk, but is no reason to look at a patient."""
_MOST_REASONS = 3
_LEAST_LOG_ODDS = 0.1
_NAMED_PAST = {
    "map": 70,
    "sbp": 100,
    "dbp": 45,
    "shock_index": 0.9,
    "fast pulse": 100,
    "fast breathing": 22,
    "spo2": 93,
    "fever": 38,
    "low temperature": 36,
    "pf_ratio": 300,
    "urine_6h": 30,
    "urine_24h": 700,
    "fio2": 0.3,
    "creatinine": 2,
    "bun": 40,
    "bilirubin": 2,
    "ast": 120,
    "inr": 1.5,
}
"""By subject, or by words. A MAP of 80 adds a little to the risk, yet nobody would call it low."""
_ABNORMAL_ABOVE = np.array(
    [
        one.severity(np.array(_NAMED_PAST.get(one.subject, _NAMED_PAST.get(one.words, one.usual))))
        for one in SIGNS
    ],
    "float32",
)


@dataclass(frozen=True)
class Reason:
    words: str
    """Such as "low blood pressure"."""
    subject: str
    """The feature that shows it best, or `breathing_support` or `on_vasopressor`."""
    value: float
    within_hours: int = 0
    """Above 0 when the value is the worst of that many hours, and the latest is better."""


@dataclass(frozen=True)
class Explanation:
    reasons: tuple[Reason, ...]
    """The weightiest first."""
    events: tuple[str, ...]
    """The keys of `EVENTS` that the risk is of. A support that runs cannot be begun."""
    unmeasured: tuple[str, ...]
    """The main vital signs that have no recent value, and so count as typical."""
    scarce: tuple[str, ...] = ()
    """The kinds of event of which the model learnt from too few."""


def explain(model: Model, hourly: Hourly, rows: np.ndarray) -> list[Explanation]:
    """Why the risk is what it is, at each of those row numbers of the view as known."""
    ranked, shares = ranked_words(model, hourly, rows), open_shares(hourly)
    return [
        Explanation(
            tuple(_reason(hourly, row, WORDS[at]) for at in places if at >= 0),
            tuple(kind for kind, share in zip(EVENTS, shares[row], strict=True) if share),
            tuple(name for name in CORE_VITALS if np.isnan(hourly.last(name)[row])),
            model.scarce_events,
        )
        for row, places in zip(rows, ranked, strict=True)
    ]


def ranked_words(model: Model, hourly: Hourly, rows: np.ndarray) -> np.ndarray:
    """For each row, the places in `WORDS` of its weightiest reasons, filled out with -1."""
    found = severities(hourly)[rows]
    chances = sigmoid(model.curves.log_odds(found)) * open_shares(hourly)[rows]
    weights = chances / chances.sum(axis=1, keepdims=True).clip(1e-12)
    added = np.zeros((len(rows), len(WORDS)))
    plain, abnormal = (
        np.zeros(added.shape, bool),
        measured_severities(hourly)[rows] > _ABNORMAL_ABOVE,
    )
    for at, sign in enumerate(SIGNS):
        if sign.words in WORDS and found[:, at].any():
            column = WORDS.index(sign.words)
            added[:, column] += (model.curves.terms(found, at) * weights).sum(axis=1)
            plain[:, column] |= abnormal[:, at]
    added *= plain & assessable(hourly)[rows, None]
    order = np.argsort(-added, axis=1, kind="stable")[:, :_MOST_REASONS]
    return np.where(np.take_along_axis(added, order, axis=1) >= _LEAST_LOG_ODDS, order, -1)


def _reason(hourly: Hourly, row: int, words: str) -> Reason:
    """By the first of its signs that is abnormal, a present value before a past one."""
    abnormal = compress(SIGNS, measured_severities(hourly)[row] > _ABNORMAL_ABOVE)
    sign = min((one for one in abnormal if one.words == words), key=lambda one: one.hours)
    values = worst_value(hourly, sign) if sign.hours else present_value(hourly, sign.subject)
    return Reason(words, sign.subject, float(values[row]), sign.hours)
