"""A study's own variables and facts as features. A model keeps the description of each."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from ..concepts.own import Own
from ..concepts.variables import Variable, spelling_key
from ..errors import AtlasError
from ..records import Cohort, Stays
from ..scores.hourly import Hourly
from .case_mix import FEWEST_PATIENTS, stays_among
from .catalogue import OTHER, Feature

MOST_LEVELS = 12
_SKEWED_FROM = 1.0


@dataclass(frozen=True)
class OwnFeature:
    name: str
    label: str
    unit: str
    kind: Literal["variable", "number", "text"]
    """The last two are facts of a stay."""
    levels: tuple[str, ...] = ()
    """Of a text: the commonest, each held by enough patients. Any other is one more level."""
    log_shift: float | None = None
    decimals: int = 2

    @property
    def title(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label

    @property
    def feature(self) -> Feature:
        text = self.kind == "text"
        return Feature(
            self.name,
            self.label,
            OTHER,
            self.values,
            self.unit,
            discrete=text,
            levels=(*self.levels, "other") if text else (),
            log_shift=self.log_shift,
            assumed=self.kind != "variable",
            decimals=self.decimals,
        )

    def is_in(self, cohort: Stays) -> bool:
        """Whether the cohort declares it, as the same kind of thing and in the same unit."""
        theirs = _declared(cohort.own).get(self.name)
        return theirs is not None and (theirs.kind, _unit(theirs)) == (self.kind, _unit(self))

    def stays_with(self, cohort: Cohort) -> np.ndarray:
        """A mask over the stays of a cohort that declares it."""
        if self.kind == "variable":
            return stays_among(cohort, cohort.events.variable == self.name)
        return cohort.stays[self.name].notna().to_numpy()

    def values(self, hourly: Hourly) -> np.ndarray:
        if not self.is_in(hourly.cohort):
            return np.full(len(hourly), np.nan)
        if self.kind == "variable":
            return hourly.last(self.name)
        column = hourly.cohort.stays[self.name]
        if self.kind == "text":
            codes = pd.Index(self.levels, dtype="str").get_indexer(pd.Index(column))
            column = pd.Series(codes % (len(self.levels) + 1)).mask(column.isna())
        return column.to_numpy(float)[hourly.stay]


OwnFeatures = tuple[OwnFeature, ...]


def on_offer(own: Own, facts: bool = True) -> dict[str, str]:
    """The title of each that can be a feature, by name. A time cannot."""
    offered = _declared(own).values()
    return {one.name: one.title for one in offered if facts or one.kind == "variable"}


def own_features(cohort: Cohort, names: Iterable[str], facts: bool = True) -> OwnFeatures:
    """Those with these names or labels, with scales and levels that suit this cohort."""
    return tuple(_described(one, cohort) for one in own_declared(cohort.own, names, facts))


def own_declared(own: Own, names: Iterable[str], facts: bool = True) -> OwnFeatures:
    """The same, as they were declared."""
    offered = on_offer(own, facts)
    spelt = {spelling_key(word): n for n in offered for word in (own.label(n), n)}
    found = {}
    for asked in names:
        if (name := asked if asked in offered else spelt.get(spelling_key(asked))) is None:
            what = "variable or fact" if facts else "variable"
            there = f"It has: {', '.join(offered)}." if offered else "It has none."
            raise AtlasError(
                f"The cohort has no {what} of its own named {asked!r} to use as a feature. {there}"
            )
        found[name] = _declared(own)[name]
    return tuple(found.values())


def named(own: OwnFeatures, name: str) -> OwnFeature | None:
    return next((one for one in own if one.name == name), None)


def require_alike(own: OwnFeatures, cohort: Stays) -> None:
    """Refuse records that use one of these names for something else."""
    for one in own:
        if (theirs := _declared(cohort.own).get(one.name)) and not one.is_in(cohort):
            raise AtlasError(
                f"The model reads {one.label} as {_nature(one)}, and these records hold it as "
                f"{_nature(theirs)}. Convert it, and declare it as the model has it."
            )


def lacking_notes(own: OwnFeatures, cohort: Stays) -> list[str]:
    def held(one: OwnFeature) -> bool:
        if one.kind == "variable":
            return one.name in cohort.variables
        return bool(cohort.stays[one.name].notna().any())

    lacking = ", ".join(one.title for one in own if not (one.is_in(cohort) and held(one)))
    note = (
        f"These records lack what the model reads of its study's own: {lacking}. Its results rest "
        "on the other features. If the file has that, declare it in a mapping."
    )
    return [note] if lacking else []


def hindsight_notes(facts: Iterable[str]) -> list[str]:
    """`facts` are labels."""
    listed = ", ".join(facts)
    note = f"Taken as known from the start, which misleads if it came later: {listed}."
    return [note] if listed else []


def _declared(own: Own) -> dict[str, OwnFeature]:
    return {
        one.name: OwnFeature(
            one.name,
            one.label,
            one.unit,
            "variable" if isinstance(one, Variable) else "text" if one.kind == "text" else "number",
        )
        for one in own.declared
        if one.kind != "time"
    }


def _described(one: OwnFeature, cohort: Cohort) -> OwnFeature:
    if one.kind == "text":
        patients = cohort.stays.groupby(one.name).patient_id.nunique()
        common = patients[patients >= FEWEST_PATIENTS].nlargest(MOST_LEVELS)
        return replace(one, levels=tuple(common.index))
    if one.kind == "variable":
        values = cohort.events.value[cohort.events.variable == one.name].dropna()
    else:
        values = cohort.stays[one.name].dropna()
    if not values.any():
        return one
    # A step of the third digit of a usual value, which is too round to be anyone's own.
    power = math.floor(math.log10(values[values != 0].abs().median())) - 2
    decimals = 0 if (values % 1 == 0).all() else max(0, -power)
    shift = 1.0 if decimals == 0 else 10.0**power
    skewed = values.min() >= 0 and _skewness(values) > max(
        _SKEWED_FROM, abs(_skewness(np.log(values + shift))) + 0.1
    )
    return replace(one, log_shift=shift if skewed else None, decimals=decimals)


def _skewness(values: pd.Series | np.ndarray) -> float:
    return float(np.asarray(pd.Series(values).skew()))


def _unit(one: OwnFeature) -> str:
    """Case is passed over only for the litre, since mU is not MU."""
    return "".join(one.unit.replace("mc", "u").split()).translate(str.maketrans("µμl", "uuL"))


def _nature(one: OwnFeature) -> str:
    if one.kind == "text":
        return "a fact in words"
    kind = "a variable" if one.kind == "variable" else "a fact"
    return f"{kind} in {one.unit}" if one.unit else f"{kind} with no unit"
