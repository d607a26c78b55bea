"""What every analysis offers: the same verbs, and an evaluation of the same shape."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
import pandas as pd

from ..documents import Documents
from ..errors import AtlasError, MissingDataError
from ..features.batches import Limit, stay_batches
from ..features.case_mix import FEWEST_PATIENTS, Trait, roster_of
from ..features.own import OwnFeatures, hindsight_notes, lacking_notes, own_declared, require_alike
from ..progress import Progress, quiet
from ..records import ADMISSION, Cohort, Dataset, Records, Stays
from ..scores.anchoring import same_anchor
from ..stats.estimate import Estimate
from ..stats.ranking import FEWEST_OF_EACH, auroc_estimate, enough_of_each
from ..stats.verdict import Verdict
from ..wording import counts_from
from .claims import Claims
from .sampling import NOT_DRAWN, SAMPLED, Drawn, Named, draw, load
from .settings import BaseSettings

MOST_TESTED = Limit(50_000, hours=np.inf, events=np.inf)
"""For a claim that is made once a stay. They are read in batches, so only time sets the limit."""
_NEEDS_STAYS = "ICU stays followed over time, which a table of samples does not hold"
_TITLE = re.compile(r"[^\x00-\x1f\ud800-\udfff]{1,200}")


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


class FittedModel(Protocol):
    """What any analysis's model holds. A model is frozen."""

    @property
    def settings(self) -> BaseSettings: ...

    @property
    def training(self) -> Training: ...


SettingsT = TypeVar("SettingsT", bound=BaseSettings)
ModelT = TypeVar("ModelT", bound=FittedModel)
DetailsT = TypeVar("DetailsT", covariant=True)
DataT = TypeVar("DataT", Cohort, Dataset)
OpenT = TypeVar("OpenT", Cohort, Stays, Records)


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


class Analysis(Generic[SettingsT, ModelT, DetailsT]):
    """The verbs of one analysis, around the steps that its package supplies.

    What all analyses share is decided here: default settings, the refusal of data that lacks
    something, and the sample or the batches that stand for a large cohort. So `fit` and `evaluate`
    are given data in memory that lack nothing, and `predict` one batch. The other steps may be
    given stays on disk. No step is given a table of samples unless `reads_samples` is set.

    Parameters
    ----------
    name
        Its key in `registry.ANALYSES`.
    subject
        What to call it in a refusal, in the singular: "The live map" needs...
    limit
        Gives the most that `fit` is given, and `evaluate` unless it has an `evaluation_limit`.
    named
        Gives what the settings ask for by name, which a sample must not lose.
    claims_each_hour
        `claims` and `recalibrate` are then given what `fit` would be, and not `MOST_TESTED`.
    reads_recorded
        Its predictions or notes depend on `Stays.recorded`, which a batch must take from the whole.
    notes
        What a reader of its predictions should know about the model and the records.
    shareable
        Gives the model without whatever in it is of a single patient, if its fit holds any.
    own
        Gives the study's own variables and facts that a model reads.
    with_saved_work
        Gives the model with what people have added to it, such as the names of its clusters.
    """

    def __init__(
        self,
        name: str,
        subject: str,
        *,
        settings: type[SettingsT],
        model: type[ModelT],
        lacks: Callable[[Any], list[str]],
        limit: Callable[[SettingsT], Limit],
        fit: Callable[[DataT, SettingsT, Progress], ModelT],
        predict: Callable[[ModelT, DataT, bool], pd.DataFrame],
        evaluate: Callable[[DataT, SettingsT, Progress], Evaluation[DetailsT]],
        inputs: Callable[[ModelT], Collection[str]],
        claims: Callable[[ModelT, OpenT], list[Claims]],
        recalibrate: Callable[[ModelT, OpenT], ModelT],
        shareable: Callable[[ModelT], ModelT] = lambda model: model,
        notes: Callable[[ModelT, Any], list[str]] | None = None,
        with_saved_work: Callable[[Documents, ModelT], ModelT] = lambda _saved, model: model,
        own: Callable[[ModelT], OwnFeatures] = lambda _model: (),
        evaluation_limit: Limit | None = None,
        named: Callable[[SettingsT], Named] = lambda _settings: {},
        claims_each_hour: bool = False,
        reads_samples: bool = False,
        reads_recorded: bool = False,
    ) -> None:
        self.name, self.subject = name, subject
        self.reads_samples, self.reads_recorded = reads_samples, reads_recorded
        self.Settings: type[SettingsT] = settings
        self.Model: type[ModelT] = model
        self.with_saved_work: Callable[[Documents, ModelT], ModelT] = with_saved_work
        self.inputs: Callable[[ModelT], Collection[str]] = inputs
        """The variables that a model reads or, for a model of samples, the measurements."""
        self.own: Callable[[ModelT], OwnFeatures] = own
        self.limit: Callable[[SettingsT], Limit] = limit
        self.evaluation_limit, self._claims_each_hour = evaluation_limit, claims_each_hour
        self._named: Callable[[SettingsT], Named] = named
        self._shareable: Callable[[ModelT], ModelT] = shareable
        # Each takes the kinds of data that `_reads` lets through, which a type cannot say.
        self._lacks: Callable[[Any], list[str]] = lacks
        self._fit: Callable[[Any, SettingsT, Progress], ModelT] = fit
        self._predict: Callable[[ModelT, Any, bool], pd.DataFrame] = predict
        self._evaluate: Callable[[Any, SettingsT, Progress], Evaluation[DetailsT]] = evaluate
        self._claims: Callable[[ModelT, Any], list[Claims]] = claims
        self._recalibrate: Callable[[ModelT, Any], ModelT] = recalibrate
        self._notes: Callable[[ModelT, Any], list[str]] | None = notes

    def lacks(self, data: Records) -> list[str]:
        """What the data would need for this analysis, in plain words; empty when it can run."""
        return self._lacks(data) if self._reads(data) else [_NEEDS_STAYS]

    def fit(
        self, data: Records, settings: SettingsT | None = None, progress: Progress = quiet
    ) -> ModelT:
        """Fit a model. The same data and settings, which hold the seed, give the same model.

        Parameters
        ----------
        data
            The stays, or samples, to learn from. Of many stays, only a sample is loaded.
        settings
            The defaults if left out.
        progress
            Called with the share done and the name of the present step.

        Returns
        -------
        The model, whose `training` says what it rests on.

        Raises
        ------
        MissingDataError
            If the data lacks something, or holds too little of it.
        """
        settings = settings or self.Settings()
        progress(0, "Reading the records")
        drawn = self._load(data, settings, self.limit(settings))
        with drawn.in_refusals():
            model: Any = self._fit(drawn.data, settings, progress)
        return replace(model, training=_of_sample(model.training, drawn))

    def predict(self, model: ModelT, data: Records, last_only: bool = False) -> pd.DataFrame:
        """Predict for each hour of each stay, from what was known at that hour.

        Parameters
        ----------
        model
            From `fit`.
        data
            Any stays, or samples. No stay's result depends on the others.
        last_only
            Give each stay's last hour alone.

        Returns
        -------
        `stay_id` and `hour`, or `sample_id`, then the analysis's own columns.
        """
        self._require_readable(model, data)
        parts = stay_batches(data) if isinstance(data, Stays) else [data]
        tables = [self._predict(model, part, last_only) for part in parts]
        return tables[0] if len(tables) == 1 else pd.concat(tables, ignore_index=True)

    def evaluate(
        self, data: Records, settings: SettingsT | None = None, progress: Progress = quiet
    ) -> Evaluation[DetailsT]:
        """Measure it on held-out patients, with every step of fitting inside the split.

        It takes and raises what `fit` does.
        """
        settings = settings or self.Settings()
        progress(0, "Reading the records")
        drawn = self.to_evaluate(data, settings)
        with drawn.in_refusals():
            found = self._evaluate(drawn.data, settings, progress)
        facts = (one.label for one in _own_asked(data, settings) if one.kind != "variable")
        return replace(
            found,
            method=drawn.after(found.method),
            training=_of_sample(found.training, drawn),
            limits=(*found.limits, *hindsight_notes(facts)),
        )

    def to_evaluate(self, data: Records, settings: SettingsT) -> Drawn:
        """What `evaluate` takes of the data."""
        return self._load(data, settings, self.evaluation_limit or self.limit(settings))

    def to_test(self, model: ModelT, data: Records) -> Drawn:
        """What `claims` and `recalibrate` take of the data. Of that, they take all."""
        self._require_readable(model, data)
        settings: Any = model.settings
        if self._claims_each_hour:
            return load(data, self.limit(settings), settings.seed)
        return draw(data, MOST_TESTED, settings.seed)

    def claims(self, model: ModelT, data: Records) -> list[Claims]:
        """What the model, as it is, says of these records, beside what happened.

        The leading claim comes first. One whose outcome the records lack is left out.
        """
        drawn = self.to_test(model, data)
        others = ((NOT_DRAWN, len(data) - len(drawn.data)),) if drawn.note else ()
        with drawn.in_refusals():
            found = self._claims(model, drawn.data)
        return [replace(one, left_out=(*others, *one.left_out)) for one in found]

    def recalibrate(self, model: ModelT, data: Records) -> ModelT:
        """The model with its level fitted to these records, and all else as it was.

        Raises `MissingDataError` if they are too few for that.
        """
        drawn = self.to_test(model, data)
        with drawn.in_refusals():
            return self._recalibrate(model, drawn.data)

    def shareable(self, model: ModelT, card: Card) -> ModelT:
        """The model under this card, with no id, date or single patient's value."""
        if model.training.patients < FEWEST_PATIENTS:
            raise MissingDataError(
                f"A model of under {FEWEST_PATIENTS} patients would tell of each of them, "
                "so it cannot become a file."
            )
        bare: Any = model if model.training.card else self._shareable(model)
        return replace(bare, training=replace(bare.training, patient_ids=frozenset(), card=card))

    def cautions(self, model: ModelT, data: Records, whole: bool = True) -> list[str]:
        """What a reader of predictions should know about the model and these records.

        Unless they are a `whole` source, `Training.overlap` is left to the caller.
        """
        found, training = [], model.training
        if training.simulated and not data.simulated:
            found += ["The model was fitted on simulated patients, and says nothing of real ones."]
        if mismatch := training.other_anchor(data):
            found += [mismatch]
        if whole:
            patients = data.stays.patient_id if isinstance(data, Stays) else ()
            found += training.overlap(roster_of(data), patients)
        found += self.lacking_own(model, data)
        return found + (self._notes(model, data) if self._notes and self._reads(data) else [])

    def lacking_own(self, model: ModelT, data: Records) -> list[str]:
        """A caution, if the records lack any of a study's own features that the model reads."""
        return lacking_notes(self.own(model), data) if isinstance(data, Stays) else []

    def _load(self, data: Records, settings: SettingsT, limit: Limit) -> Drawn:
        self._refuse(self.lacks(data))
        own = {one.label: one.stays_with for one in _own_asked(data, settings)}
        drawn = load(data, limit, settings.seed, {**own, **self._named(settings)})
        with drawn.in_refusals():
            self._refuse(self.lacks(drawn.data))
        return drawn

    def _reads(self, data: Records) -> bool:
        return self.reads_samples or isinstance(data, Stays)

    def _require_readable(self, model: ModelT, data: Records) -> None:
        self._refuse([] if self._reads(data) else [_NEEDS_STAYS])
        if isinstance(data, Stays):
            require_alike(self.own(model), data)

    def _refuse(self, needs: list[str]) -> None:
        if needs:
            raise MissingDataError(f"{self.subject} needs {'; and '.join(needs)}.")


def _own_asked(data: Records, settings: BaseSettings) -> OwnFeatures:
    names = getattr(settings, "own_features", ())
    return own_declared(data.own, names) if isinstance(data, Stays) else ()


def _of_sample(training: Training, drawn: Drawn) -> Training:
    return replace(training, rule=drawn.before(training.rule))


AnyAnalysis = Analysis[Any, Any, object]
"""One that was chosen by name, so that its types are not known until it runs."""
