"""The top of the patient page: marks, and the six things looked for first."""

import math

import pandas as pd
from dash import html

from core.bedside.balance import Balance
from core.bedside.first_look import FirstLook
from core.bedside.record import ADULT_AGE, Present
from core.concepts.variables import VARIABLES
from core.scores.hourly import Hourly

from ..frame import Content, stat, tag
from ..numbers import measurement, number
from .infection import antibiotics_box, sepsis_box, source_box
from .words import absent, ago, capital, drug_words, listed, support_words

_STEADY_LACTATE = 0.1  # a smaller share of change is within the assay's noise


def marks(stay: pd.Series, look: FirstLook) -> list[html.Span]:
    found = [
        (stay.age < ADULT_AGE, "Under 18: outside the scope of these scores", "caution"),
        (look.shock, "Septic shock", "worse"),
        (look.onset and not look.shock, "Sepsis-3", "caution"),
        (look.resistant_organism, "Organism resists the present antibiotics", "worse"),
        ("comfort_care" in look.states, "Comfort care", "accent"),
        ("treatment_limit" in look.states, "Treatment limit", "accent"),
        (stay.chronic_dialysis == 1, "Chronic dialysis", "plain"),
    ]
    return [tag(text, tone) for applies, text, tone in found if applies]


def first_things(
    hourly: Hourly, look: FirstLook, si: bool, present: Present, blinded: bool
) -> list[html.Div]:
    return [
        stat("Sepsis onset", *sepsis_box(hourly, look)),
        stat("Source of infection", *source_box(hourly, look, blinded)),
        stat("Antibiotics", *antibiotics_box(hourly, look, present.lag)),
        stat("Lactate", *_lactate(look, si, present)),
        stat("Fluid balance", *_balance(look)),
        stat("Support", *_support(look)),
    ]


def _lactate(look: FirstLook, si: bool, present: Present) -> tuple[Content, str]:
    now, before = look.lactate, look.lactate_before
    if now is None:
        return absent("Not measured"), ""
    value, age = measurement("lactate", now.value, si, now.comparator), present.age(now)
    holds = VARIABLES["lactate"].holds
    if age > holds:
        return absent("No recent value"), f"Last {value}, {ago(age)}"
    note = "no earlier value"
    if before is not None:
        note = f"was {measurement('lactate', before.value, si, before.comparator)}, "
        note += ago(present.age(before))
        if before.age - now.age <= holds and not (now.comparator or before.comparator):
            share = now.value / before.value - 1
            moved = "rising" if share > 0 else "falling"
            value += f", {'steady' if abs(share) < _STEADY_LACTATE else moved}"
    shown = html.Span(value, className="old" if present.finds_old(now) else "")
    return shown, f"{capital(ago(age))}; {note}"


def _balance(look: FirstLook) -> tuple[Content, str]:
    day, total = look.balance_24h, look.balance
    if math.isnan(total.volume):
        return absent("Not known"), "Needs records of both intake and output"
    in_all, in_a_day = f"{_litres(total)} since admission", f"{_litres(day)} in 24 h"
    has_day = look.hour >= 24 and not math.isnan(day.volume)
    if has_day and not day.doubt:
        return in_a_day, f"{in_all} is not reliable: {total.doubt}" if total.doubt else in_all
    if doubt := (day.doubt if has_day else total.doubt):
        recorded = f"{in_a_day} and {in_all}" if has_day else in_all
        return absent("Not reliable"), f"{capital(doubt)}. The record sums to {recorded}"
    return in_all, "Recorded intake less output"


def _litres(balance: Balance) -> str:
    return f"{number(balance.volume / 1000, 1, signed=True)} L"


def _support(look: FirstLook) -> tuple[Content, str]:
    given = support_words(look)
    past = listed([drug_words(drug) for drug in look.past_infusions])
    notes = [capital(", ".join(given[1:])), past and f"Recorded within 24 h, but not now: {past}"]
    return capital(given[0]) if given else absent("None recorded"), ". ".join(filter(None, notes))
