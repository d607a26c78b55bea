"""What every analysis offers: the same verbs, and an evaluation of the same shape."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
import pandas as pd

from ..documents import Documents
from ..errors import MissingDataError
from ..features.batches import Limit, stay_batches
from ..features.case_mix import FEWEST_PATIENTS, roster_of
from ..features.own import OwnFeatures, hindsight_notes, lacking_notes, own_declared, require_alike
from ..progress import Progress, quiet
from ..records import Cohort, Dataset, Records, Stays
from .claims import Claims
from .evidence import Card, DetailsT, Evaluation, Training
from .sampling import NOT_DRAWN, Drawn, Named, draw, load
from .settings import BaseSettings

MOST_TESTED = Limit(50_000, hours=np.inf, events=np.inf)
"""For a claim that is made once a stay. They are read in batches, so only time sets the limit."""
_NEEDS_STAYS = "ICU stays followed over time, which a table of samples does not hold"


class FittedModel(Protocol):
    """What any analysis's model holds. A model is frozen."""

    @property
    def settings(self) -> BaseSettings: ...

    @property
    def training(self) -> Training: ...


SettingsT = TypeVar("SettingsT", bound=BaseSettings)
ModelT = TypeVar("ModelT", bound=FittedModel)
DataT = TypeVar("DataT", Cohort, Dataset)
OpenT = TypeVar("OpenT", Cohort, Stays, Records)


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
