"""What a column's or a variable's name means: `Creat (µmol/L)` is creatinine in µmol/L."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import lru_cache

from ...concepts.antibiotics import ANTIBIOTICS, find_antibiotic, is_product
from ...concepts.facts import FACT_NAMES, FACTS, PERSONAL_NAMES
from ...concepts.qualifiers import split_qualifiers, without_words
from ...concepts.strengths import pump_conversion
from ...concepts.units import conversion, is_flow, spelled_unit
from ...concepts.variables import VARIABLES, by_spelling, find_variable, spelling_key
from ..meaning import has_specimen
from .vocabulary import HARMLESS

PRESSURES = "blood_pressure"
"""A cell such as 120/80, which becomes `sbp` and `dbp`."""
UREA = "urea"
"""Stored as urea nitrogen, which is the same in mmol/L and about half in mg/dL."""
IGNORE = "ignore"
RUNNING = "running"

_LONGEST_NAME = 120
_BRACKETED = re.compile(r"(.*?)\s*(?:\(((?:[^()]|\([^()]*\))*)\)|\[((?:[^][]|\[[^][]*\])*)\])")
# A scale, as in `GCS (3-15)`, or the property in a LOINC name.
_NO_QUALIFIER = re.compile(r"-?\d+ ?(-|–|to) ?\+?\d+|/15|\S+/volume")
_SPECIMEN_LETTER = re.compile(r"([BPSU])-(.+)")
_DRUGS = by_spelling(ANTIBIOTICS)
_DRUG_ENDINGS = {
    "drug_level": ("level", "trough", "peak", "concentration"),
    "drug_rate": ("rate", "infusion"),
    "mic": ("mic",),
    "antibiotic": ("dose", ""),
}
_COMPOSITES = by_spelling(
    {PRESSURES: ["bp", "nibp", "abp", "arterial pressure"], UREA: ["serum urea", "blood urea"]}
)
_MEASURED_AS = {UREA: "bun", PRESSURES: "sbp"}
_NUMBERED = re.compile(r"(?<=^antibiotic)\d$")
_YES_OR_NO = ("yn", "yesno", "01", "10")
# A yes under most names for ventilation means a ventilator, but not under these.
_ANY_OXYGEN = re.compile(r"(o2|oxygen)(de|support)|resp(iratory)?support")
# A column of ticks may be named after one of these states.
_TICKED = by_spelling(
    {
        "noninvasive": ["niv", "nippv", "cpap", "bipap", "non-invasive ventilation"],
        "high_flow": ["hfnc", "hfno", "high flow oxygen"],
        "oxygen": ["on oxygen", "supplemental oxygen", "oxygen therapy", "o2supp suppleo2"],
        "room air": ["on room air"],
    }
)


def _harmless(name: str) -> frozenset[str]:
    variable = VARIABLES.get(_MEASURED_AS.get(name, name))
    keys = (variable.kind, variable.group) if variable else (FACTS[name].kind,)
    return frozenset(word for key in ("any", *keys) for word in HARMLESS.get(key, ()))


_HARMLESS_SETS = list(dict.fromkeys(map(_harmless, [*VARIABLES, *FACTS])))


@dataclass(frozen=True)
class Meaning:
    variable: str = ""
    """A variable, a fact about the stay, or a column's role. Empty when the name is unknown."""
    unit: str = ""
    drug: str = ""
    """For a name that is itself a drug's, such as `Meropenem`."""
    factor: float | None = None
    specimen: str = ""
    route: str = ""
    concentration: str = ""
    """Of a pump whose rate is in mL/h, such as `4 mg/50 mL`."""
    state: str = ""
    """What a yes means under a name such as `NIV` or `VA ECMO`."""
    new: str = ""
    """For a study's own: "new variable" or "new fact"."""


def split_unit(name: str) -> tuple[str, str]:
    """`Creat (µmol/L)` gives `Creat` and `µmol/L`."""
    found = _BRACKETED.fullmatch(unicodedata.normalize("NFKC", name[:_LONGEST_NAME]))
    return (found[1], (found[2] or found[3] or "").strip()) if found else (name, "")


@lru_cache(maxsize=4096)
def understand(name: str) -> Meaning:
    """A name is unknown unless all of it is understood, so no qualifier is ever just dropped."""
    if len(name) > _LONGEST_NAME:
        return Meaning()
    if personal := PERSONAL_NAMES.get(spelling_key(name)):
        return Meaning(personal)
    found = _with_unit(name) or _qualified(name) or _among_harmless_words(name)
    said = split_qualifiers(name)
    if found is None and is_product(said.bare) and not said.specimen:
        return as_drug(name)
    return found or Meaning()


def as_drug(name: str) -> Meaning:
    """An antibiotic within a product's description, such as `Tazocin 4.5 g IV`."""
    drug = find_antibiotic(name)
    return Meaning("antibiotic", drug=drug, route=name) if drug else Meaning()


def with_bracket(meaning: Meaning, bracket: str) -> Meaning | None:
    """With what stands in a name's brackets; None if that is no unit and no known qualifier."""
    name = _MEASURED_AS.get(meaning.variable, meaning.variable)
    variable = VARIABLES.get(name)
    if variable and variable.unit and conversion(name, bracket):
        return replace(meaning, unit=bracket or meaning.unit)
    if variable and variable.kind == "state" and variable.find_state(bracket):
        return replace(meaning, state=bracket)
    if variable and variable.kind == "rate" and spelling_key(bracket) in _YES_OR_NO:
        return replace(meaning, state=RUNNING)
    if variable and variable.kind == "rate" and is_flow(f"{bracket}/h"):  # an hourly chart's mL
        return replace(meaning, unit=bracket)
    said = split_qualifiers(bracket)
    if said.bare != bracket and (found := _with_qualifiers(meaning, bracket)):
        return with_bracket(found, said.bare)
    rest = without_words(bracket, _harmless(name))
    if spelling_key(rest) != spelling_key(bracket):
        return with_bracket(meaning, rest)
    if not bracket or (_named(bracket) or Meaning()).variable == meaning.variable:
        return meaning  # `Heart rate (HR)`
    if not (variable.unit if variable else name in FACTS and FACTS[name].units):
        return meaning if re.search("[/=]|\\d-\\d", bracket) else None  # `Sex (M/F)`
    if _NO_QUALIFIER.fullmatch(bracket):
        return meaning
    return replace(meaning, unit=bracket) if not variable or re.search("[/%#]", bracket) else None


def _named(name: str) -> Meaning | None:
    key = _NUMBERED.sub("", spelling_key(name))
    if variable := find_variable(key):
        if variable.name == "ventilation" and (named := _ANY_OXYGEN.match(key)):
            return Meaning(variable.name, state="oxygen" if named[1] else "some support")
        return Meaning(variable.name, state=name if variable.find_mark(name) else "")
    if found := FACT_NAMES.get(key) or _COMPOSITES.get(key):
        return Meaning(found)
    if key in _TICKED:
        return Meaning("ventilation", state=_TICKED[key])
    for kind, endings in _DRUG_ENDINGS.items():
        for ending in endings:
            if key.endswith(ending) and (drug := _DRUGS.get(key.removesuffix(ending))):
                return Meaning(kind, drug=drug)
    return None


def _with_unit(name: str) -> Meaning | None:
    bare, bracket = split_unit(name)
    if not bracket:
        whole = _named(name)
        if whole and name.endswith("%"):
            return replace(whole, unit="%")
        return whole or _with_trailing_unit(name)
    if spelling_key(bracket) and (whole := _named(name)):
        return whole  # `Bilirubin (direct)`
    found = _with_unit(bare)
    return found and with_bracket(found, bracket)


def _with_trailing_unit(name: str) -> Meaning | None:
    """`creatinine_umol_l`, `Creatinine, µmol/L` or `Temp °F`."""
    for gap in reversed(list(re.finditer(r"[\s_,.:-]+", name))):
        found, rest = _named(name[: gap.start()]), name[gap.end() :].removeprefix("in ")
        if found is None:
            continue
        measured = _MEASURED_AS.get(found.variable, found.variable)
        if measured in VARIABLES and (unit := spelled_unit(measured, rest)):
            return replace(found, unit=unit)
        if measured in FACTS and spelling_key(rest) in FACTS[measured].units:
            return replace(found, unit=rest)
    return None


def _qualified(name: str) -> Meaning | None:
    """`Urine creatinine`, `pO2, venous` or `Noradrenaline 4 mg/50 mL`."""
    if whole := _with_unit(name):
        return whole
    if lettered := _SPECIMEN_LETTER.fullmatch(name):  # `U-Creatinine`
        found = _with_unit(lettered[2])
        return found and _with_qualifiers(found, "urine" if lettered[1] == "U" else "blood")
    found = _with_unit(split_qualifiers(name).bare)
    return found and _with_qualifiers(found, name)


def _with_qualifiers(meaning: Meaning, text: str) -> Meaning | None:
    """None where a qualifier makes it something else, as in `Urine temperature`."""
    said, variable = (
        split_qualifiers(text),
        VARIABLES.get(_MEASURED_AS.get(meaning.variable, meaning.variable)),
    )
    if variable is None:
        return None
    if variable.name == "antibiotic" and meaning.drug and said.specimen:
        return replace(meaning, variable="drug_level", specimen=said.specimen)
    takes_route = variable.kind in ("rate", "drug") or variable.name == "temperature"
    if said.specimen and not (has_specimen(variable) or variable.kind == "culture"):
        return None
    if (said.route or said.concentration) and not takes_route:
        return None
    strengths = said.concentration.split("; ") if variable.kind == "rate" else []
    diluted = (s for s in strengths if pump_conversion(variable.name, "mL/h", s, in_a_name=True))
    return replace(
        meaning,
        specimen=f"{meaning.specimen} {said.specimen}".strip(),
        route=f"{meaning.route} {said.route}".strip(),
        concentration=meaning.concentration or "; ".join(diluted),
    )


def _among_harmless_words(name: str) -> Meaning | None:
    for words in _HARMLESS_SETS:
        rest = without_words(name, words)
        if rest != name and (found := _qualified(rest)) and _harmless(found.variable) >= words:
            return found
    return None
