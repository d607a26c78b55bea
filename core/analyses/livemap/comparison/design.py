"""Who is in each group."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ....concepts.own import OwnFact
from ....errors import AtlasError
from ....records import Stays
from ...settings import BaseSettings, setting
from .drugs import Drugs, drugs_in
from .own_facts import fact_values, meets, sides

FIELDS = ("arm", "sex", "site", "ward", "infection_source", "diagnosis")
ANTIBIOTIC = "antibiotic on day 1"
FEWEST_PATIENTS = 5
_LONGEST_NAME = 40
_MOST_VALUES = 200


@dataclass(frozen=True)
class Group:
    """A stay must meet every part that is given."""

    name: str = ""
    criteria: tuple[str, ...] = ()
    youngest: float | None = None
    oldest: float | None = None
    stay_ids: tuple[str, ...] = ()

    @property
    def definition(self) -> str:
        parts = list(self.criteria)
        if self.youngest is not None:
            parts.append(f"age {self.youngest:g} and over")
        if self.oldest is not None:
            parts.append(f"age up to {self.oldest:g}")
        if self.stay_ids:
            parts.append(f"{len(self.stay_ids):,} listed stays from {self.stay_ids[0]}")
        return "; ".join(parts) or "everyone"


@dataclass(frozen=True)
class Design(BaseSettings):
    """Who is in groups A and B, and for how long they are followed.

    A criterion is "field: value", as `group_criteria` lists them. Values of one field are
    alternatives. A study's own fact is a field too, and a number's values are such as "under 3" and
    "3 or more". Stays are listed with commas. A group with no name is called by its definition.

    Examples
    --------
    >>> Design(a_criteria=("sex: female",), b_criteria=("sex: male",), days=7)
    """

    a_criteria: tuple[str, ...] = setting((), "Group A")
    a_youngest: float | None = setting(None, "A: age from", low=0, unit="years")
    a_oldest: float | None = setting(None, "A: age to", low=0, unit="years")
    a_stays: str = setting("", "A: only these stays")
    a_name: str = setting("", "A: name")
    b_criteria: tuple[str, ...] = setting((), "Group B")
    b_youngest: float | None = setting(None, "B: age from", low=0, unit="years")
    b_oldest: float | None = setting(None, "B: age to", low=0, unit="years")
    b_stays: str = setting("", "B: only these stays")
    b_name: str = setting("", "B: name")
    days: int = setting(10, "Days", low=1, high=28)
    randomised: bool = setting(True, "Arms were randomised")
    split_by: str = setting("", "Split by", hint="One of the study's own facts that is a number.")
    split_at: float | None = setting(None, "A is under, and B from")
    own_variables: tuple[str, ...] = setting((), "The study's own variables to follow")

    @classmethod
    def of_arms(cls, cohort: Stays) -> Design:
        """The two largest arms; with fewer, no groups yet."""
        arms = sorted(cohort.stays.arm.value_counts().index[:2])
        if len(arms) < 2:
            return cls()
        return cls(a_criteria=(f"arm: {arms[0]}",), b_criteria=(f"arm: {arms[1]}",))

    @property
    def groups(self) -> tuple[Group, Group]:
        """A and B, under names that differ."""
        a = Group(self.a_name, self.a_criteria, self.a_youngest, self.a_oldest, _ids(self.a_stays))
        b = Group(self.b_name, self.b_criteria, self.b_youngest, self.b_oldest, _ids(self.b_stays))
        if self.split_by:
            if self.split_at is None:
                raise AtlasError(f"Give the value at which to split {self.split_by}.")
            if any(one.startswith(f"{self.split_by}: ") for one in (*a.criteria, *b.criteria)):
                raise AtlasError(
                    f"The split is by {self.split_by}, so take that out of the groups."
                )
            a, b = (
                replace(group, criteria=(*group.criteria, f"{self.split_by}: {side}"))
                for group, side in zip((a, b), sides(self.split_at), strict=True)
            )
        one, other = (
            group.name.strip() or group.definition.removeprefix("arm: ")[:_LONGEST_NAME]
            for group in (a, b)
        )
        if one == other:
            one, other = f"{one} (A)", f"{other} (B)"
        return replace(a, name=one), replace(b, name=other)

    @property
    def groups_randomised(self) -> bool:
        """Only arms are, and only when nothing else parts them or picks by later treatment."""
        rest = []
        for group in self.groups:
            wanted = _by_field(group.criteria)
            if wanted.pop("arm", None) is None or ANTIBIOTIC in wanted:
                return False
            rest.append((wanted, replace(group, name="", criteria=())))
        return self.randomised and rest[0] == rest[1]

    @property
    def by_antibiotic(self) -> bool:
        """Only then does `assign` need the cohort's events."""
        return ANTIBIOTIC in _by_field((*self.a_criteria, *self.b_criteria))

    def assign(self, cohort: Stays, drugs: Drugs | None = None) -> pd.Series:
        """0 for A or 1 for B, by stay_id in the cohort's order, for each patient's first stay.

        Raises `AtlasError` if the groups share a patient, or one has too few. `drugs` are the
        cohort's, if they have been found already.
        """
        if {replace(group, name="") for group in self.groups} == {Group()}:
            raise AtlasError("Choose who is in each group.")
        stays = cohort.stays
        if self.by_antibiotic:
            drugs = drugs or drugs_in(cohort)
        first, second = (_members(cohort, group, drugs) for group in self.groups)
        patient, ids = pd.factorize(stays.patient_id)
        shared = sorted(ids[np.intersect1d(patient[first], patient[second])])
        # A fact may change between a patient's stays, and no group could be worded to avoid that.
        if shared and ((first & second).any() or not facts_used(cohort, self)):
            count = "1 patient is" if len(shared) == 1 else f"{len(shared):,} patients are"
            some = ", ".join(shared[:3]) + (" and others" if len(shared) > 3 else "")
            raise AtlasError(f"{count} in both groups ({some}). Change a group so that none is.")
        chosen = stays[["stay_id", "admitted"]].assign(patient=patient, group=second.astype(int))
        chosen = chosen[first | second]
        chosen = chosen.sort_values("admitted", kind="stable").drop_duplicates("patient")
        for number, group in enumerate(self.groups):
            if (size := int((chosen.group == number).sum())) < FEWEST_PATIENTS:
                raise AtlasError(
                    f"The group “{group.name}” has {size} of the {FEWEST_PATIENTS} patients that a "
                    "comparison needs. Widen it."
                )
        return chosen.sort_index().set_index("stay_id").group


def group_criteria(cohort: Stays, drugs: Drugs | None = None) -> list[str]:
    """List what a group can be defined by in this cohort, each as "field: value".

    `drugs` are the cohort's, if they have been found already.
    """
    values = {field: cohort.stays[field] for field in FIELDS}
    values[ANTIBIOTIC] = (drugs or drugs_in(cohort)).first_day.drug
    offered = {
        _spoken(field): sorted(column.value_counts().index[:_MOST_VALUES])
        for field, column in values.items()
    }
    offered |= fact_values(cohort, _MOST_VALUES)
    return [f"{field}: {value}" for field, some in offered.items() for value in some]


def facts_used(cohort: Stays, design: Design) -> list[str]:
    """The labels of the study's own facts that define either group."""
    facts = _facts(cohort)
    fields = _by_field(sum((group.criteria for group in design.groups), ()), facts)
    return [facts[field].label for field in fields if field in facts]


def _facts(cohort: Stays) -> dict[str, OwnFact]:
    """By label, and by name."""
    facts = cohort.own.facts_of_kind("text", "number")
    return {word: fact for fact in facts for word in (fact.label, fact.name)}


def _ids(listed: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^,;\s]+", listed))


def _members(cohort: Stays, group: Group, drugs: Drugs | None) -> np.ndarray:
    stays = cohort.stays
    inside = pd.Series(True, stays.index)
    facts, fields = _facts(cohort), {_spoken(field): field for field in (*FIELDS, ANTIBIOTIC)}
    for field, values in _by_field(group.criteria, facts).items():
        if field in facts:
            inside &= meets(cohort, facts[field], values)
        elif field not in fields:
            known = ", ".join(dict.fromkeys([*fields, *(fact.label for fact in facts.values())]))
            raise AtlasError(f"Groups are defined by {known}; not by {field!r}.")
        elif field == ANTIBIOTIC and drugs:
            given = drugs.first_day
            inside &= stays.index.isin(given.stay[given.drug.isin(values)])
        else:
            inside &= stays[fields[field]].isin(values)
    if group.youngest is not None:
        inside &= stays.age >= group.youngest
    if group.oldest is not None:
        # Someone aged 64.5 is 64.
        inside &= np.floor(stays.age) <= group.oldest
    if group.stay_ids:
        if unknown := sorted(set(group.stay_ids) - set(stays.stay_id)):
            raise AtlasError(
                f"The group “{group.name}” lists {unknown[0]!r}, which is no stay here."
            )
        inside &= stays.stay_id.isin(group.stay_ids)
    if not inside.any():
        raise AtlasError(f"The group “{group.name}” is empty: no stay meets its definition.")
    return inside.to_numpy()


def _by_field(chosen: tuple[str, ...], labels: Collection[str] = ()) -> dict[str, set[str]]:
    """Any of the `labels` may itself hold a colon."""
    wanted: dict[str, set[str]] = {}
    for criterion in chosen:
        fitting = (label for label in labels if criterion.startswith(f"{label}: "))
        field = max(fitting, key=len, default=criterion.partition(": ")[0])
        wanted.setdefault(field, set()).add(criterion[len(field) + 2 :])
    return wanted


def _spoken(field: str) -> str:
    return field.replace("_", " ")
