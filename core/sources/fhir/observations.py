"""Observations: LOINC codes, UCUM units, specimens, components and comparators."""

import re
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Any

from ...concepts import specimens
from ...concepts.answers import hedges
from ...concepts.facts import PERSONAL
from ...concepts.variables import VARIABLES, spelling_key
from ..meaning import NOT_DONE, has_specimen, read_words
from ..plain.mapping import Mapping
from ..plain.names import UREA
from ..plain.stays import END_ASSUMED
from ..plain.vocabulary import critical_flag
from ..raw import UNUSED
from . import mimic
from .asides import EMPTY, VAGUE_CODE
from .elements import (
    CODES,
    Resource,
    Statement,
    UnusableError,
    codes,
    effective,
    later,
    meanings,
    quantity,
    words,
)
from .references import Directory

_SETTING = "ventilator setting"
_SETTING_HOLDS = timedelta(hours=8)
BY_LOINC = {code: name for name, variable in VARIABLES.items() for code in variable.loinc}
BY_LOINC |= dict.fromkeys(CODES["loinc"]["ventilator_settings"], _SETTING)
BY_LOINC |= dict.fromkeys(CODES["loinc"]["urea"], UREA)
MICROMOLAR = frozenset(CODES["loinc"]["micromolar"])
POINTS = {code: n for answers in CODES["answers"].values() for n, code in enumerate(answers, 1)}
_LONG_NAME = re.compile(r"(.+?) \[[^]]*\](?: in (?:[A-Z][a-z]+,? |or )*[A-Za-z]+)?")
_PLACES = ("other", "venous", "capillary", "arterial", "blood")


def observation_statements(
    observation: Resource,
    directory: Directory,
    mapping: Mapping,
    ventilator_named: Callable[[], bool],
) -> Iterator[Statement]:
    """Unless the record names the ventilator's kind, its settings show that there is one."""
    start, end = effective(observation)
    if (own := mimic.observation_statements(observation, start, directory)) is not None:
        yield from own
        return
    sampled, issued = _specimen(observation, directory), observation.get("issued")
    flags = [(part, _flag(part)) for part in (observation, *observation.get("component", []))]
    parts = [
        (*variable_of(part.get("code"), sampled, mapping, bool(flag)), *_value(part), flag)
        for part, flag in flags
    ]
    stated = [part for part in parts if part[2] is not None]
    if any(_meant(part[0], mapping) in PERSONAL for part in parts):  # a form's "Name" is anyone's
        raise UnusableError(UNUSED)
    name, specimen, value, _, of_all = parts[0]
    molar = not MICROMOLAR.isdisjoint(codes(observation.get("code"), "loinc.org"))
    if kind_meant(name, mapping) == "culture":
        absent = " ".join(codes(observation.get("dataAbsentReason")))
        result = read_words("blood_culture", "", "", "", str("yes" if value is None else value))
        if result.fault or absent == "not-performed":
            raise UnusableError(NOT_DONE)
        if result.word or not hedges(str(value)):
            yield Statement(name, "pending", time=start, specimen=specimen)
    elif (
        not stated and "hasMember" not in observation and observation.get("status") != "registered"
    ):
        raise UnusableError(EMPTY)
    for name, specimen, value, unit, flag in stated:
        sets = name == _SETTING or _meant(name, mapping) == "peep"
        if sets and isinstance(value, int | float) and value > 0 and not ventilator_named():
            held = later(start, _SETTING_HOLDS)
            yield Statement(
                "ventilation", "invasive", None, start, held, issued, detail=END_ASSUMED
            )
        if name != _SETTING:
            until = end if kind_meant(name, mapping) in ("volume", "state", "rate") else None
            unit = unit or "umol/L" * molar
            told = Statement(name, value, unit, start, until, issued, specimen=specimen)
            yield told._replace(abnormal_flag=flag or of_all)


def _flag(part: Resource) -> str:
    said = part.get("interpretation") or []
    listed = said if isinstance(said, list) else [said]  # before R4 there was only one
    concepts = (one for one in listed if isinstance(one, dict))
    return critical_flag(flag for one in concepts for flag in (*codes(one), *words(one)))


def names_a_mode(observation: Resource, mapping: Mapping) -> bool:
    """Whether it says which kind of ventilator is in use."""
    for part in (observation, *observation.get("component", [])):
        if "valueQuantity" not in part and (value := _value(part)[0]):
            name, _ = variable_of(part.get("code"), None, mapping)
            state = VARIABLES["ventilation"].find_state(mapping.word("ventilation", str(value)))
            ventilated = state in ("invasive", "noninvasive") or value is True
            if ventilated and _meant(name, mapping) == "ventilation":
                return True
    return False


def _meant(name: str, mapping: Mapping) -> str:
    return name if name in VARIABLES else mapping.meaning(name).variable


def kind_meant(name: str, mapping: Mapping) -> str:
    variable = VARIABLES.get(_meant(name, mapping))
    return variable.kind if variable else ""


def _specimen(observation: Resource, directory: Directory) -> str | None:
    """Its words as sent. A reference's display is often only a number, and then says nothing."""
    if not (reference := observation.get("specimen")):
        return None
    kinds = meanings(directory.find(reference, "Specimen", observation).get("type"), "specimens")
    said = [*kinds, reference.get("display", "")]
    return most_telling(said) or next(iter(kinds), None)


def most_telling(texts: list[str]) -> str | None:
    placed = {specimens.find_specimen(text): text for text in reversed(texts)}
    return next((placed[place][:100] for place in _PLACES if place in placed), None)


def variable_of(
    concept: Resource | None, sampled: str | None, mapping: Mapping, critical: bool = False
) -> tuple[str, str | None]:
    """A name that the long table understands, or one that tells what was not; and the specimen."""
    loinc, names = codes(concept, "loinc.org"), words(concept)
    for name in (*codes(concept), *names):
        if mapping.stated(name):
            return name, sampled
    for code in loinc:
        if code in BY_LOINC:  # the code itself says blood, unless the specimen clearly differs
            return BY_LOINC[code], most_telling([sampled or ""])
    specimen = most_telling([sampled or "", *names]) or sampled
    place = specimens.find_specimen(specimen or "")
    gases = (name for name, of_blood in CODES["gases"].items() if set(loinc) & set(of_blood))
    short = [found[1] for found in map(_LONG_NAME.fullmatch, names) if found]
    if any("." in name for name in short):  # `Bilirubin.indirect`, whose text may say `Bilirubin`
        names = []
    candidates = [*gases, *names, *short, *([] if loinc else codes(concept))]
    name = next((name for name in candidates if mapping.meaning(name).variable), "")
    if not loinc:
        return name or next(iter(candidates), "no code"), specimen
    variable = VARIABLES.get(mapping.meaning(name).variable)
    if variable is None:
        return _unknown(f"LOINC {loinc[0]}", words(concept), mapping), specimen
    # The usual codes for blood are all listed, so another must say what it was measured in.
    if variable.name in specimens.ARTERIAL_ONLY:
        shown = {spelling_key(word) for word in names}
        unsure = place in (None, specimens.BLOOD) and variable.name not in shown
    else:
        unsure = (
            not place and has_specimen(variable) and variable.name not in CODES["only_in_blood"]
        )
    if unsure and critical:  # as an unknown code it waits, and its tile tells of it
        return _unknown(f"LOINC {loinc[0]}", words(concept), mapping), specimen
    if unsure:
        raise UnusableError(f"{VAGUE_CODE} ({variable.label}, {loinc[0][:20]})")
    return name, specimen


def _unknown(code: str, names: list[str], mapping: Mapping) -> str:
    """With its text, for whoever maps it, unless that could be taken for one of our names."""
    label = f"{names[0][:150]}, {code}" if names and not mapping.stated(code) else code
    return label if mapping.stated(label) or not mapping.meaning(label).variable else code


def _value(part: Resource) -> tuple[Any, str]:
    if "valueQuantity" in part:
        return quantity(part["valueQuantity"])
    if concept := part.get("valueCodeableConcept"):
        points = [POINTS[code] for code in codes(concept) if code in POINTS]
        return next(iter([*points, *meanings(concept, "modes")]), None), ""
    plain = (part[key] for key in ("valueInteger", "valueString", "valueBoolean") if key in part)
    return next(plain, None), ""
