"""Turning a unit as written into a variable's standard unit, and back for display."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from .variables import VARIABLES, Variable, spelling_key

_FAHRENHEIT = {"f", "degf", "[degf]", "fahrenheit"}
_MICROGRAMS = {"ng": 1e-3, "ug": 1.0, "mg": 1e3, "g": 1e6}
_DRUG_UNITS = {"u": 1.0, "iu": 1.0, "[iu]": 1.0, "unit": 1.0, "units": 1.0, "milliunits": 1e-3}
_PREFIXES = {"": 1.0, "d": 1e-1, "m": 1e-3, "u": 1e-6, "n": 1e-9, "p": 1e-12}
_CONCENTRATION = re.compile(r"([munp]?)(g|mol|eq|u)/([dmu]?)l")
_WITHOUT_DIMENSION = {"points", "ratio", "pH", "fraction"}
_NO_UNIT = {"1", "-", "score", "point", "pts", "none", "ratio", "[ph]", "inr"}
_MINUTES = {"min": 1, "minute": 1, "h": 60, "hr": 60, "hrs": 60, "hour": 60}
_FLOW = re.compile(r"\[?(?:ml|cc)\]?(/.+|\..+-1)")
_COUNTS = {
    **dict.fromkeys(("", "#", "1"), 1.0),
    **dict.fromkeys(("k", "th", "thou", "thous", "thousand", "tsd", "1000"), 1e3),
    **dict.fromkeys(("lakh", "lakhs", "lac", "lacs"), 1e5),
    **dict.fromkeys(("g", "gpt", "giga"), 1e9),
    **{f"{base}{power}": 10.0**power for base in ("10", "e") for power in (2, 3, 4, 5, 6, 9)},
}
_MICROLITRES = {"nl": 1e-3, "ul": 1.0, "mm3": 1.0, "cumm": 1.0, "cmm": 1.0, "ml": 1e3, "l": 1e6}
HOURLY, DAILY, HOURLY_PER_KG = "mL/h", "mL/day", "mL/kg/h"
_PERIODS = {
    **dict.fromkeys(("h", "hr", "hrs", "hour"), HOURLY),
    **dict.fromkeys(("d", "day", "24h", "24hr", "24hrs", "24hours"), DAILY),
    **dict.fromkeys(("kg/h", "kg/hr", "kg/hour"), HOURLY_PER_KG),
}
_SI_BANDED = ("creatinine", "bilirubin", "pao2")


@dataclass(frozen=True)
class Conversion:
    factor: float = 1.0
    offset: float = 0.0
    lacks_weight: bool = False
    """The standard unit is per kilogram and this one is not."""
    flow: str = ""
    """For a volume that is charted as a flow: HOURLY, DAILY or HOURLY_PER_KG."""


def unit_key(text: str) -> str:
    """One spelling for `x10³/µL`, `10*3/uL` and `10^3/mcL`."""
    key = unicodedata.normalize("NFKC", text.replace("º", "°")).casefold()
    key = re.sub(r"[\s°^*]|\{|\}", "", key).replace("μ", "u")
    key = re.sub(r"mc(?=g|l|mol)|micro", "u", key).replace("percent", "%")
    key = key.replace("per", "/")
    key = re.sub(r"^(giga|[mun]?(?:mol|eq|g))\.?(d?l)(-1)?$", r"\1/\2", key)  # UMOLL, mg.dl-1
    key = re.sub(r"^mls\b", "ml", re.sub(r"^ugrams?", "ug", key))
    return re.sub(r"^[x×]?10e?(?=\d)", "10", key)


@lru_cache(maxsize=4096)
def conversion(name: str, unit: str) -> Conversion | None:
    """How to reach the standard unit; None when the unit is unknown. Empty means standard."""
    variable, key = VARIABLES[name], unit_key(unit)
    if key in ("", unit_key(variable.unit)):
        return Conversion()
    if variable.unit in _WITHOUT_DIMENSION and key in _NO_UNIT:
        return Conversion()
    if variable.kind == "rate":
        return _rate_conversion(variable, key)
    if variable.unit == "10^3/uL":
        return _count_conversion(key)
    if variable.kind == "volume" and len(parts := _parts(key)) > 1:
        flow, volume = _PERIODS.get("/".join(parts[1:])), conversion(name, parts[0])
        return Conversion(volume.factor, flow=flow) if flow and volume and parts[0] else None
    if name == "temperature" and key in _FAHRENHEIT:
        return Conversion(5 / 9, -160 / 9)
    for spelling, factor in variable.units.items():
        if unit_key(spelling) == key:
            return Conversion(factor)
    # In UCUM, braces hold a remark that does not change the unit: {beats}/min is /min.
    bare = re.sub(r"\{[^}]*\}", "", unit)
    if bare != unit:
        return conversion(name, bare)
    return _other_prefixes({variable.unit: 1.0, **variable.units}, key)


def factor_between(unit: str, standard: str) -> float | None:
    """For a study's own variable, of which only its unit is known. Empty means that unit."""
    key, wanted = unit_key(unit), unit_key(standard)
    if key in ("", wanted) or (wanted in ("", "points") and key in _NO_UNIT):
        return 1.0
    if key in _MICROGRAMS and wanted in _MICROGRAMS:
        return _MICROGRAMS[key] / _MICROGRAMS[wanted]
    found = _other_prefixes({standard: 1.0}, key)
    return found.factor if found else None


def is_si(name: str, unit: str) -> bool:
    """Whether a score has bands of its own for values that come in this unit."""
    return name in _SI_BANDED and bool(re.search("mol|kpa", unit_key(unit)))


def is_flow(unit: str) -> bool:
    """Whether it is a pump's volume over time, such as mL/h."""
    return bool(_FLOW.fullmatch(unit_key(unit)))


def with_amount(flow: str, amount: str) -> str:
    """`mL/h` and `mg` give `mg/h`."""
    return _FLOW.sub(lambda found: amount + found[1], unit_key(flow))


def is_per_time(unit: str) -> bool:
    return not _MINUTES.keys().isdisjoint(_parts(unit_key(unit))[1:])


def spelled_unit(name: str, text: str) -> str | None:
    """The unit that a name ends in, where `umol_l` stands for umol/L."""
    variable = VARIABLES[name]
    slashed = re.sub(r"[_\s.]+(per[_\s.]+)?", "/", text)
    for unit in (text, slashed):
        if unit_key(unit) and variable.unit and conversion(name, unit):
            return unit
    key = spelling_key(unit_key(text)) or None
    known = (variable.unit, *variable.units)
    if variable.kind == "rate" and is_flow(slashed):
        return slashed
    return next((unit for unit in known if spelling_key(unit) == key), None)


def display_unit(name: str, si: bool) -> tuple[str, float]:
    """The unit to show, and the factor that turns a stored value into it."""
    variable = VARIABLES[name]
    if si and variable.si:
        return variable.si.replace("umol", "µmol"), 1 / variable.units[variable.si]
    return variable.unit.replace("/uL", "/µL"), 1.0


def _other_prefixes(factors: dict[str, float], key: str) -> Conversion | None:
    """mg/L from what is known of mg/dL."""
    typed = _CONCENTRATION.fullmatch(key)
    if typed is None:
        return None
    for spelling, factor in factors.items():
        known = _CONCENTRATION.fullmatch(unit_key(spelling))
        if known and known[2] == typed[2]:
            size, known_size = (_PREFIXES[m[1]] / _PREFIXES[m[3]] for m in (typed, known))
            return Conversion(factor * size / known_size)
    return None


def _count_conversion(key: str) -> Conversion | None:
    count, _, volume = re.sub(r"cells?|^[x×]|[().]", "", key).partition("/")
    if count not in _COUNTS or volume not in _MICROLITRES:
        return None
    return Conversion(_COUNTS[count] / _MICROLITRES[volume] / 1000)


def _parts(key: str) -> list[str]:
    # ug.kg-1.min-1 and ug/(kg.min) are other ways to write ug/kg/min.
    return re.split(r"[/.·]", re.sub(r"[()]|[-−]1", "", key))


def _rate_conversion(variable: Variable, key: str) -> Conversion | None:
    amount, *per = _parts(key)
    wants_weight, has_weight = "/kg" in variable.unit, "kg" in per
    amounts = _MICROGRAMS if wants_weight else _DRUG_UNITS
    periods = [part for part in per if part != "kg"]
    if amount not in amounts or len(periods) != 1 or periods[0] not in _MINUTES:
        return None
    if has_weight and not wants_weight:
        return None
    factor = amounts[amount] / _MINUTES[periods[0]]
    return Conversion(factor, lacks_weight=wants_weight and not has_weight)
