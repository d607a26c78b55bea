"""The patient page's headline: what threatens the patient most comes first."""

import math
from typing import NamedTuple

import pandas as pd

from core.bedside.first_look import FirstLook
from core.bedside.threats import Threat, threats, unrousable_for
from core.concepts.variables import VARIABLES
from core.scores.critical import DEFAULT_LIMITS, Limits
from core.scores.hourly import Hourly
from core.scores.sofa import sofa
from core.wording import listed

from ..numbers import measurement
from ..theme import ORGAN_LABELS
from .bedside import Bedside
from .check_words import WORTH_AN_AGE
from .words import ago, in_sentence, life_support, sofa_words

_ACVPU = {"pain": "responds only to pain", "unresponsive": "unresponsive"}


class Headline(NamedTuple):
    critical: str
    supports: str
    sofa: str


def headline(bedside: Bedside) -> Headline:
    hourly, hour, supports = bedside.hourly, bedside.hour, listed(life_support(bedside.look))
    return Headline(
        critical_sentence(hourly, hour, bedside.si, bedside.limits, bedside.present.lag),
        supports and f"On {supports}.",
        _sofa_sentence(bedside.look, sofa(hourly).iloc[hour]),
    )


def critical_sentence(
    hourly: Hourly, hour: int, si: bool, limits: Limits = DEFAULT_LIMITS, lag: float = 0
) -> str:
    """Empty when no value is critical. `lag` is how many hours ago that hour ended."""
    found = [_threat_words(threat, si, lag) for threat in threats(hourly, hour, limits)]
    if level := unrousable_for(hourly, hour):
        found.append(f"{_ACVPU[level[0]]} ({ago(level[1] + lag)})")
    return f"Critical: {', '.join(found)}." if found else ""


def _threat_words(threat: Threat, si: bool, lag: float) -> str:
    value = measurement(threat.variable, threat.value, si, threat.comparator)
    age = threat.age + lag
    notes = "; ".join(["estimated"] * threat.estimated + [ago(age)] * (age >= WORTH_AN_AGE))
    return f"{in_sentence(VARIABLES[threat.variable].label)} {value}" + (notes and f" ({notes})")


def _sofa_sentence(look: FirstLook, row: pd.Series) -> str:
    sentence = f"SOFA {sofa_words(row)}"
    if not math.isnan(change := look.sofa_change):
        moved = f"{'up' if change > 0 else 'down'} {abs(change):.0f}" if change else "unchanged"
        sentence += f"; {moved} in 24 h"
    scores = {name: score for name, score in look.organs.items() if score >= 2}
    if not scores:
        return f"{sentence}."
    failing = sorted(scores, key=lambda name: -scores[name])
    named = [name for at, name in enumerate(failing) if at < 3 or scores[name] >= 3]
    scored = [f"{ORGAN_LABELS[name].lower()} ({scores[name]:.0f})" for name in named]
    return f"{sentence}. Most affected: {listed(scored)}."
