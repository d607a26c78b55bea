"""The supports, and which way each is going."""

import math

import numpy as np

from core.bedside.balance import Balance
from core.bedside.changes import SUPPORTS
from core.bedside.rates import Rate, rate_at
from core.bedside.record import DAY, in_whole_stay, latest, of_last_day
from core.concepts.variables import label_of
from core.scores.treatment import (
    NOREPINEPHRINE_PER_UNIT,
    VASOPRESSOR_TREND_HOURS,
    vasopressor_trend,
)
from core.wording import capital, listed

from ..numbers import measurement, number, percent
from .bedside import Bedside, Item
from .words import VENTILATION, ago, drug_words, in_sentence, rate_words

_EARLIER = 6
"""Hours back, for the setting beside the present one."""
_TRENDS = {1: "▲ Vasopressors rising", 0: "Vasopressors steady", -1: "▼ Vasopressors falling"}


def support(bedside: Bedside) -> list[Item]:
    look = bedside.look
    found = [*_vasopressors(bedside), *(_drug(bedside, *one) for one in look.infusions.items())]
    if past := listed([drug_words(drug) for drug in look.past_infusions]):
        found.append(Item("", f"Recorded within 24 h, but not now: {past}"))
    found += _breathing(bedside)
    found += [_state(bedside, state) for state in look.states if state in SUPPORTS]
    return [*(found or [Item("No support is on record", tone="absent")]), _balance(bedside)]


def _vasopressors(bedside: Bedside) -> list[Item]:
    if NOREPINEPHRINE_PER_UNIT.keys().isdisjoint(bedside.look.infusions):
        return []
    trend = vasopressor_trend(bedside.hourly)[bedside.hour]
    lag = bedside.present.lag
    if math.isnan(trend) or (lag and not trend):  # an old rate is carried forward, as if steady
        return [Item("The vasopressors' direction is not known", tone="absent")]
    back = min(VASOPRESSOR_TREND_HOURS, in_whole_stay(bedside.hourly, bedside.hour)[1])
    span = f"over {back} h" + f", {ago(lag)}" * bool(lag)
    return [Item(_TRENDS[int(trend)], span, "worse" if trend > 0 else "")]


def _drug(bedside: Bedside, drug: str, rate: Rate) -> Item:
    whole, row = in_whole_stay(bedside.hourly, bedside.hour)
    back, rest = min(_EARLIER, row), rate_words(rate)
    before = rate_at(whole, drug, row - back)
    if back and before is None:
        rest += f"; none on record {ago(back + bedside.present.lag)}"
    elif back and before and not math.isnan(before.value):
        was = rate_words(before, unit=before.unit != rate.unit or math.isnan(rate.value))
        rest += "; as" if rate_words(before) == rest else f"; was {was},"
        rest += f" {ago(back + bedside.present.lag)}"
    return Item(label_of(drug), rest)


def _breathing(bedside: Bedside) -> list[Item]:
    way = bedside.look.ventilation
    names = ("fio2", "peep") if way in ("invasive", "noninvasive") else ("oxygen_flow", "fio2")
    settings = "; ".join(filter(None, (_setting(bedside, name) for name in names)))
    if way is None:
        return [Item("", f"{capital(settings)}; device not recorded")] if settings else []
    return [Item(capital(VENTILATION[way]), settings * (way != "none"))]


def _setting(bedside: Bedside, name: str) -> str:
    """With the last other value of these 24 h, which gives its direction."""

    def words(value: float) -> str:
        return percent(value) if name == "fio2" else measurement(name, value, bedside.si)

    now = latest(bedside.hourly, name, bedside.hour)
    if now is None or not now.holds:
        return ""
    day = of_last_day(bedside.hourly, name, bedside.hour).value
    others = day[~np.isclose(day, now.value)]
    notes = [ago(bedside.present.age(now))] * bedside.present.finds_old(now)
    if len(others):
        notes.append(f"{'▲ up' if now.value > others[-1] else '▼ down'} from {words(others[-1])}")
    elif len(day) > 1:
        notes.append("unchanged")
    label = "" if name == "oxygen_flow" and bedside.look.ventilation else label_of(name)
    said = f"{label and in_sentence(label)} {words(now.value)}".strip()
    return said + f" ({', '.join(notes)})" * bool(notes)


def _state(bedside: Bedside, state: str) -> Item:
    rass = latest(bedside.hourly, "rass", bedside.hour) if state == "sedated" else None
    if rass and rass.holds:
        return Item("Sedated", f"RASS {number(rass.value)}, {ago(bedside.present.age(rass))}")
    return Item(label_of(state))


def _balance(bedside: Bedside) -> Item:
    day, total = bedside.look.balance_24h, bedside.look.balance
    if math.isnan(total.volume):
        return Item("Balance not known", "without both intake and output", "absent", spare=True)
    in_all, in_a_day = f"{_litres(total)} since admission", f"{_litres(day)} in 24 h"
    has_day = in_whole_stay(bedside.hourly, bedside.hour)[1] >= DAY and not math.isnan(day.volume)
    if has_day and not day.doubt:
        rest = f"{in_all} is not reliable: {total.doubt}" if total.doubt else in_all
        return Item(f"Balance {in_a_day}", f"({rest})", spare=True)
    if doubt := (day.doubt if has_day else total.doubt):
        recorded = f"{in_a_day} and {in_all}" if has_day else in_all
        rest = f"{doubt}. The record sums to {recorded}"
        return Item("Balance not reliable:", rest, "absent", spare=True)
    return Item(f"Balance {in_all}", spare=True)


def _litres(balance: Balance) -> str:
    return f"{number(balance.volume / 1000, 1, signed=True)} L"
