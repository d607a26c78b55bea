"""Values in standard units and words, or the reason why they cannot be."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd

from ...concepts.answers import flag
from ...concepts.facts import FACTS, Fact
from ...concepts.own import Declared, Own
from ...concepts.specimens import ARTERIAL, BLOOD, stated_specimen
from ...concepts.units import conversion, factor_between, is_si
from ...concepts.variables import VARIABLES, by_spelling, spelling_key
from ...records import IN_SI_UNITS, TIME
from ..cells import Cells
from ..event_checks import REASONS, check_events
from .layout import QUALIFYING
from .times import NEVER
from .values import Values

NO_VALUE, IMPLAUSIBLE, UNKNOWN_UNIT = "no usable value", "implausible value", "unknown unit"
_FINE = -1
_PLAIN_BLOOD = (None, ARTERIAL, BLOOD)


def standardise(
    values: Values, time: np.ndarray, end: np.ndarray, own: Own
) -> tuple[Values, np.ndarray]:
    """Also gives each entry's place in REASONS, or -1."""
    codes, pairs = values.variable.paired(values.unit)
    codes = codes.astype(np.intp)  # once, where each look-up would do it again
    factor, offset, low, high = np.array([_scale(*pair) for pair in pairs]).reshape(-1, 4).T
    number = values.number * factor[codes] + offset[codes]
    faults, text, detail = np.full(len(number), _FINE, "int8"), values.text, values.detail

    # Most rows are a measurement within its range. Only the others pay for the general check,
    # whose fixed cost would otherwise be most of a feed's batch.
    settled = (number >= low[codes]) & (number <= high[codes]) & (end == NEVER)
    if not values.specimen.blank:
        settled &= values.specimen.each(lambda text: stated_specimen(text) in _PLAIN_BLOOD, bool)
    if any(in_si := [is_si(*pair) for pair in pairs]):
        detail = Cells.repeated(IN_SI_UNITS, len(detail)).where(np.array(in_si)[codes], detail)
    for code, name in enumerate(values.variable.distinct):
        if name in FACTS and (chosen := values.variable.codes == code).any():
            words, unit = values.text.take(chosen).compact(), values.unit.take(chosen)
            words, number[chosen], faults[chosen] = _fact(
                FACTS[name], words, values.number[chosen], unit
            )
            text, settled = text.replaced(chosen, words), settled | chosen
    for one in own.declared:
        if (chosen := values.variable.each(one.name.__eq__, bool)).any():
            words, unit = (cells.take(chosen).compact() for cells in (values.text, values.unit))
            words, number[chosen], faults[chosen] = _own(one, words, values.number[chosen], unit)
            text, settled = text.replaced(chosen, words), settled | chosen
    variable = values.variable
    if (rest := ~settled).any():
        texts = {
            name: getattr(values, name)
            for name in ("variable", "unit", "text", "detail", *QUALIFYING)
        }
        raw = {n: cells.take(rest).categorical() for n, cells in texts.items() if not cells.blank}
        raw |= {
            "value": values.number[rest],
            "time": time[rest].view(TIME),
            "end": end[rest].view(TIME),
        }
        events, reasons = check_events(pd.DataFrame(raw, copy=False))
        number[rest], faults[rest] = events["value"].to_numpy(), reasons.array.codes
        text = text.replaced(rest, Cells.from_categorical(events["text"].array))
        detail = detail.replaced(rest, Cells.from_categorical(events["detail"].array))
        if "specimen" in raw:
            variable = variable.replaced(rest, Cells.from_categorical(events["variable"].array))
    return replace(values, variable=variable, number=number, text=text, detail=detail), faults


@lru_cache(maxsize=4096)
def _scale(name: str, unit: str) -> tuple[float, ...]:
    """The factor, offset and plausible range of a measurement; NaN for anything else."""
    variable = VARIABLES.get(name)
    found = conversion(name, unit) if variable and variable.kind == "measurement" else None
    return (
        (found.factor, found.offset, *variable.plausible) if variable and found else (np.nan,) * 4
    )


def _own(
    one: Declared, words: Cells, number: np.ndarray, unit: Cells
) -> tuple[Cells, np.ndarray, np.ndarray]:
    """As `_fact`. With no unit, a yes or a no is 1 or 0."""
    if one.kind in ("text", "time"):
        return _fact(
            Fact(one.name, "text" if one.kind == "text" else "moment"), words, number, unit
        )
    if not one.unit:
        number = np.where(np.isnan(number), words.each(flag, "float64"), number)
    value = number * unit.each(lambda word: factor_between(word, one.unit), "float64")
    fault = np.where(np.isnan(value), REASONS.index(UNKNOWN_UNIT), _FINE)
    fault[np.isnan(number)] = REASONS.index(NO_VALUE)
    return Cells.repeated("", len(words)), value, fault


def _fact(
    fact: Fact, words: Cells, number: np.ndarray, unit: Cells
) -> tuple[Cells, np.ndarray, np.ndarray]:
    """A fact's text, number and fault."""
    text, value = Cells.repeated("", len(words)), np.full(len(words), np.nan)
    fault = np.full(len(words), _FINE, "int8")
    if fact.kind in ("text", "personal"):
        text = words
    elif fact.kind == "word":
        known = by_spelling(fact.words)
        text = words.reworded(lambda word: known.get(spelling_key(word), ""))
    elif fact.kind == "flag":
        value = words.each(flag, "float64")
    elif fact.kind == "number":
        factors = {"": 1.0, **fact.units}
        value = number * unit.each(lambda word: factors.get(spelling_key(word), np.nan), "float64")
        fault[np.isnan(value) & ~np.isnan(number)] = REASONS.index(UNKNOWN_UNIT)
        fault[(value < fact.plausible[0]) | (value > fact.plausible[1])] = REASONS.index(
            IMPLAUSIBLE
        )
    if fact.kind != "moment":
        fault[np.isnan(value) & ~text.filled & (fault == _FINE)] = REASONS.index(NO_VALUE)
    return text, value, fault
