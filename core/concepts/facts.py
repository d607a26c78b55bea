"""Facts about a whole stay, beside the variables that are measured during it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .variables import by_spelling, read_data_file

_FILE = read_data_file(Path(__file__).with_name("facts.toml"))


@dataclass(frozen=True)
class Fact:
    """Something true of a whole stay, such as its bed or its outcome."""

    name: str
    kind: str
    aliases: Sequence[str] = ()
    words: Mapping[str, Sequence[str]] = field(default_factory=dict)
    units: Mapping[str, float] = field(default_factory=dict)
    plausible: Sequence[float] = (-math.inf, math.inf)


FACTS = {name: Fact(name, **entry) for name, entry in _FILE.items()}
PERSONAL = tuple(name for name, fact in FACTS.items() if fact.kind == "personal")
MOMENTS = tuple(name for name, fact in FACTS.items() if fact.kind == "moment")
NAMING = ("patient_name", "family_name", "given_name", "record_number")
IDENTIFYING = (*PERSONAL, "born")
"""Never quoted. The date of birth stays among a stay's rows, since it gives the age."""
FACT_NAMES = by_spelling({name: FACTS[name].aliases for name in FACTS if name not in PERSONAL})
PERSONAL_NAMES = by_spelling({name: FACTS[name].aliases for name in PERSONAL})
