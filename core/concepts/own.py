"""A study's own variables and facts. Each cohort carries its own, so two may use one name."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from .variables import VARIABLES, Variable, label_of

HOLDS = 72
"""Hours for which an own variable's value is carried forward, as a daily blood test's is."""


@dataclass(frozen=True)
class OwnFact:
    """A column of `stays`."""

    name: str
    label: str
    unit: str = ""
    kind: str = "number"
    """One of "number", "text" and "time"."""


Declared = Variable | OwnFact


def own_variable(name: str, label: str, unit: str = "") -> Variable:
    """A measurement with no organ, no usual range and no limits."""
    return Variable(name, label, group="own", unit=unit, holds=HOLDS, decimals=2)


@dataclass(frozen=True)
class Own:
    """What a study has declared. No name is that of a built-in variable or column."""

    variables: Mapping[str, Variable] = field(default_factory=dict)
    facts: Mapping[str, OwnFact] = field(default_factory=dict)

    @classmethod
    def of(cls, *declared: Declared) -> Own:
        return cls(
            {one.name: one for one in declared if isinstance(one, Variable)},
            {one.name: one for one in declared if isinstance(one, OwnFact)},
        )

    @classmethod
    def joined(cls, parts: Iterable[Own]) -> Own:
        return cls.of(*(one for part in parts for one in part.declared))

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Own:
        return cls.of(
            *(own_variable(**entry) for entry in stored.get("variables", ())),
            *(OwnFact(**entry) for entry in stored.get("facts", ())),
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "variables": [
                {"name": one.name, "label": one.label, "unit": one.unit}
                for one in self.variables.values()
            ],
            "facts": [asdict(fact) for fact in self.facts.values()],
        }

    def __bool__(self) -> bool:
        return bool(self.variables or self.facts)

    @property
    def declared(self) -> list[Declared]:
        return [*self.variables.values(), *self.facts.values()]

    def variable(self, name: str) -> Variable:
        """The description of any variable, own or built-in."""
        return self.variables.get(name) or VARIABLES[name]

    def label(self, name: str) -> str:
        """Of any variable or fact, own or built-in."""
        found = self.variables.get(name) or self.facts.get(name)
        return found.label if found else label_of(name)

    def facts_of_kind(self, *kinds: str) -> list[OwnFact]:
        return [fact for fact in self.facts.values() if fact.kind in kinds]


NOTHING_OWN = Own()
