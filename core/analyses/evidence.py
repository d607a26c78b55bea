"""What a model rests on, and how it did on other patients. Model files store these fields."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

import numpy as np
import pandas as pd

from ..errors import AtlasError
from ..features.case_mix import Trait, roster_of
from ..records import ADMISSION, Cohort, Records, Stays
from ..scores.anchoring import same_anchor
from ..stats.estimate import Estimate
from ..stats.ranking import FEWEST_OF_EACH, auroc_estimate, enough_of_each
from ..stats.verdict import Verdict
from ..wording import counts_from
from .sampling import SAMPLED

_TITLE = re.compile(r"[^\x00-\x1f\ud800-\udfff]{1,200}")
DetailsT = TypeVar("DetailsT", covariant=True)


@dataclass(frozen=True)
class Training:
    """Which records a model rests on. Every model has one, as `model.training`."""

    stays: int
    patients: int
    rule: str
    """Which stays and hours were used, in a sentence."""
    simulated: bool
    patient_ids: frozenset[str] = field(default=frozenset(), repr=False)
    """Empty in a model file. With a card, they are those of its patients who are at hand."""
    card: Card | None = None
    """Of a model that holds no patient, and so can be a file. None for one as it was fitted."""
    anchor: str = ADMISSION
    """What its hours count from."""

    @classmethod
    def on(cls, cohort: Cohort, rule: str, used: pd.DataFrame | None = None) -> Training:
        """`used` is the part of `cohort.stays` that the rule let through."""
        stays = cohort.stays if used is None else used
        patient_ids = frozenset(stays.patient_id)
        return cls(
            len(stays), len(patient_ids), rule, cohort.simulated, patient_ids, anchor=cohort.anchor
        )

    @property
    def sampled(self) -> bool:
        """Whether these are only some of a larger cohort's patients. The `rule` says how many."""
        return SAMPLED in self.rule

    def is_within(self, data: Records) -> bool:
        ids = data.stays.patient_id if isinstance(data, Stays) else data.values.index
        return self.patient_ids <= set(ids)

    def other_anchor(self, data: Records) -> str:
        """A caution if the data's hours count from something else than the model's; else empty."""
        if same_anchor(self.anchor, data.anchor):
            return ""
        return (
            f"The model's hours count from {self.anchor}, but those of these stays from "
            f"{data.anchor}, so one hour is not the same moment of the illness in both."
        )

    @property
    def clock(self) -> str:
        """A sentence with a space before it; empty for a model that counts from admission."""
        return "" if self.anchor == ADMISSION else f" {counts_from(self.anchor)}"

    def meeting(self, data: Records, whole: str | None = None) -> Training:
        """Knowing these patients again, if it was fitted on them or on that roster's `whole`."""
        rosters = set(self.card.rosters if self.card else ())
        if rosters and isinstance(data, Stays) and rosters & {roster_of(data), whole}:
            return replace(self, patient_ids=frozenset(data.stays.patient_id))
        return self

    def overlap(self, roster: str, patients: Iterable[str]) -> list[str]:
        """Cautions: where it was fitted, and whether on the stays with this roster and patients."""
        if self.card and roster in self.card.rosters:
            among = "Its sample was drawn from these very stays"
            among = among if self.sampled else "These very stays were among its data"
            where = f"The model was fitted on {self.card.origin}."
            return [where, f"{among}, so they are not held out."]
        found = [f"The model was fitted {self.where}."] if self.card else []
        if not self.patient_ids.isdisjoint(patients):
            found += ["Some patient ids are also in the training data, so these are not held out."]
        return found

    @property
    def elsewhere(self) -> bool:
        return bool(self.card) and not self.patient_ids

    @property
    def where(self) -> str:
        """As in "fitted elsewhere, on the eICU demo". Empty for a model with no card."""
        return f"{'elsewhere, ' * self.elsewhere}on {self.card.origin}" if self.card else ""

    @property
    def summary(self) -> str:
        kind = "simulated stays" if self.simulated else "stays"
        where = f"{self.where}:" if self.card else "on"
        whom = f"{self.stays:,} {kind} of {self.patients:,} patients"
        return f"Fitted {where} {whom}.{self.clock} {self.rule}"


@dataclass(frozen=True)
class HeldOutFigure:
    """A figure measured on patients kept out of fitting, beside its naive baseline."""

    name: str
    """For people. Code finds a figure by its `key`."""
    model: Estimate
    baseline_name: str
    baseline: Estimate
    group: str = "all"
    """A key of `stats.splits.subgroups`."""
    key: str = field(kw_only=True)
    """In snake case, such as `death_auroc_48h`, and distinct within its group."""


@dataclass(frozen=True)
class Card:
    """What a model says of itself when its records are not there to ask."""

    title: str
    """What it was fitted on, as in "fitted on the eICU demo"."""
    rosters: tuple[str, ...]
    """The `features.case_mix.roster` of each cohort that it was fitted or recalibrated on."""
    case_mix: tuple[Trait, ...]
    verdict: str
    """Of its held-out evaluation, or why it has none."""
    method: str = ""
    figures: tuple[HeldOutFigure, ...] = ()
    limits: tuple[str, ...] = ()
    notice: str = ""
    """The credit and licence of its data."""
    recalibrated_on: tuple[str, ...] = ()
    """The title of each cohort, in turn. The figures are of the model before that."""

    def __post_init__(self) -> None:
        if not all(map(_TITLE.fullmatch, (self.title, *self.recalibrated_on))):
            raise AtlasError("A model's title is one line of 1 to 200 characters.")

    @property
    def origin(self) -> str:
        """As in "fitted on the eICU demo, recalibrated on North"."""
        return ", recalibrated on ".join((self.title, *self.recalibrated_on[-1:]))


def auroc_figures(
    name: str,
    baseline_name: str,
    columns: tuple[np.ndarray | pd.Series, ...],
    groups: Mapping[str, np.ndarray],
    *,
    key: str,
    fewest: int = FEWEST_OF_EACH,
) -> Iterator[HeldOutFigure]:
    """The AUROC beside its baseline's, in each group with `fewest` cases and as many controls.

    `columns` are the outcome, the score, the baseline's score and the patient. `groups` are masks
    over their rows.
    """
    for group, inside in groups.items():
        outcome, score, baseline, patients = (np.asarray(column)[inside] for column in columns)
        if enough_of_each(outcome, fewest):
            ours, theirs = (auroc_estimate(outcome, one, patients) for one in (score, baseline))
            yield HeldOutFigure(name, ours, baseline_name, theirs, group, key=key)


@dataclass(frozen=True)
class Evaluation(Generic[DetailsT]):
    """How a model did on patients kept out of fitting."""

    verdict: str
    """What the figures support, in one plain sentence."""
    method: str
    """How patients were held out."""
    training: Training
    figures: tuple[HeldOutFigure, ...]
    limits: tuple[str, ...]
    details: DetailsT
    """The analysis's own further results: a frozen dataclass of numbers, arrays and frames."""
    standing: Verdict | None = None
    """Of the leading figure against its baseline; None where it could not be judged."""

    def figure(self, key: str, group: str = "all") -> HeldOutFigure | None:
        """The figure with that key, or None where the records were too few to measure it."""
        return next((f for f in self.figures if (f.key, f.group) == (key, group)), None)
