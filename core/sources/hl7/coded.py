"""Coded fields: what was measured, in which unit, and in what specimen."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from ...concepts.units import conversion
from ...concepts.variables import VARIABLES, read_data_file, spelling_key
from ..fhir.elements import CODES, Resource, UnusableError
from ..fhir.observations import variable_of
from ..plain.mapping import Mapping
from .segments import PATTERNS, TABLES, Field

_MDC = read_data_file(Path(__file__).with_name("mdc.toml"))
_MEASURED, _UNITS = (
    {key: meaning for name, (code, meaning) in _MDC[table].items() for key in (name, str(code))}
    for table in ("measurements", "units")
)
_LOINC = re.compile(r"\d{1,6}-\d")
_LOINC_SYSTEMS = ("", "LN", "LOINC", "HTTP://LOINC.ORG", "2.16.840.1.113883.6.1")
_MDIL = re.compile(r"[0-9A-Fa-f]{4}-[0-9A-Fa-f]{4}")
_LOINC_ADDRESS = "http://loinc.org"
_WORDS = {
    table: {code: word for word, codes in both for code in codes}
    for table in ("specimens", "routes")
    for both in [(*TABLES[table].items(), *CODES[table].items())]
}
_DEVICES = {spelling_key(text): name for text, name in TABLES["device_names"].items()}


@dataclass(frozen=True)
class Coded:
    codes: tuple[tuple[str, str], ...]
    """Each with its system."""
    texts: tuple[str, ...]

    @staticmethod
    def of(field: Field) -> "Coded":
        return _coded(tuple(field[part] for part in (1, 2, 3, 4, 5, 6, 9)))

    @cached_property
    def words(self) -> list[str]:
        """Its texts. Without any, what stands as its code may be a word."""
        return list(self.texts) or [code for code, _ in self.codes]

    @cached_property
    def label(self) -> str:
        """For a code that is unknown. No variable goes by it, until a mapping says so."""
        code = self.codes[0][0][:40] if self.codes else "missing"
        return f"{self.texts[0][:70]}, code {code}" if self.texts else f"code {code}"

    @cached_property
    def loinc(self) -> list[str]:
        return [c for c, system in self.codes if system in _LOINC_SYSTEMS and _LOINC.fullmatch(c)]

    @cached_property
    def kinds(self) -> set[str]:
        """The patterns of tables.toml that it fits."""
        said = (*self.loinc, *self.words)
        return {name for name, pattern in PATTERNS.items() if any(map(pattern.search, said))}

    @cached_property
    def concept(self) -> Resource:
        """As FHIR has it. A local code stays out, since CREA may be a creatinine clearance."""
        coding = [{"system": _LOINC_ADDRESS, "code": code} for code in self.loinc]
        return {"coding": [*coding, *({"display": word} for word in self.words)]}

    def mapped(self, mapping: Mapping) -> str:
        names = (self.label, *(code for code, _ in self.codes), *self.texts)
        return next(filter(mapping.stated, names), "")

    def translated(self, table: str) -> str:
        """Our word for its code of a specimen or a route, and its own words."""
        known = (_WORDS[table].get(code.upper()) for code, _ in self.codes)
        word, own = next(filter(None, known), ""), "".join(self.texts[:1])[:100]
        if word and word not in own.casefold():
            return f"{word} ({own})" if own else word
        return "".join(self.words[:1])[:100]


@lru_cache(maxsize=8192)
def _coded(parts: tuple[str, ...]) -> Coded:
    codes = tuple((parts[at], parts[at + 2].upper()) for at in (0, 3) if parts[at])
    return Coded(codes, tuple(filter(None, (parts[1], parts[4], parts[6]))))


def measured(code: Coded, specimen: str, mapping: Mapping) -> tuple[str, str]:
    """A name that the long table understands, or else the code's label; and the specimen."""
    if name := code.mapped(mapping):
        return name, specimen
    name, specimen = _known(code, specimen)
    return name or code.label, specimen


@lru_cache(maxsize=8192)
def _known(code: Coded, specimen: str) -> tuple[str, str]:
    # A reference id such as MDC_TEMP is its own proof. A number is MDC's only if it says so.
    for key, system in (*code.codes, *((text, "") for text in code.texts)):
        if _mdc(key) in _MEASURED and (system in ("MDC", "MDIL") or key.startswith("MDC_")):
            return _MEASURED[_mdc(key)], ""
    try:
        name, sampled = variable_of(code.concept, specimen or None, Mapping())
    except UnusableError:
        return "", specimen
    if Mapping().meaning(name).variable:
        return name, sampled or ""
    return _DEVICES.get(spelling_key(" ".join(code.texts)), ""), sampled or specimen


def _mdc(code: str) -> str:
    """Philips writes the same numbers in hexadecimal, as in 0002-4182."""
    return str(int(code.replace("-", ""), 16)) if _MDIL.fullmatch(code) else code


def unit_of(field: Field, variable: str = "") -> str:
    """The code or else the text, whichever is known."""
    said = [_UNITS.get(_mdc(word), word) for part in (1, 2, 4, 5) if (word := field[part])]
    if field[1].endswith("10") and field[2][:1].isdigit():  # 10^9/L, with its caret not escaped
        said = [f"{field[1]}^{field[2]}"]
    if said[1:] and said[0].isdecimal() and said[0] != "1":  # a number from some other table
        del said[0]
    known = (unit for unit in said if variable in VARIABLES and conversion(variable, unit))
    return next(known, said[0] if said else "")[:40]
