"""How a ward's live map and warning did on its ended stays, and fitting them to those stays."""

from __future__ import annotations

import re
import time
from collections.abc import Callable

import numpy as np

from ..analyses import warning
from ..analyses.interface import FittedModel
from ..errors import MissingDataError
from ..features.batches import stay_batches
from ..models.serving import serving_of
from ..models.sharing import keep, kept_model
from ..progress import Progress, part_of
from ..records import Cohort
from ..scores.hourly import as_known
from ..scores.sepsis3 import in_shock
from ..starter import STARTER, starter_model
from ..stats.verdict import Verdict
from ..store.workspace import Workspace
from ..validation import recalibrate, validate
from ..wording import counted, percent
from .archive import ended_stays, keep_ended_stays
from .models import ON_TILES
from .present import on_own_clock
from .setup import choose_files, choose_models, set_review, setups

FEWEST_STAYS = 100
"""With fewer, the 10 deaths that any figure needs are not to be expected."""
_TOLERATED_LOSS = 0.02
"""Of the hours in shock. A new model that loses more waits for an admin's choice."""
_USED = "The ward now uses the new model."


def review(workspace: Workspace, ward: str, progress: Progress) -> None:
    """Test the models as they are. The verdicts are kept with the ward's setup."""

    def verdict(_name: str, model: FittedModel, stays: Cohort, progress: Progress) -> str:
        return validate(model, stays, progress).verdict

    _judge(workspace, ward, progress, verdict)


def recalibrate_models(workspace: Workspace, ward: str, progress: Progress) -> list[str]:
    """All are kept as files. The ward uses those that clearly helped, which are returned."""
    mended: dict[str, str] = {}
    setup = setups(workspace.saved).of(ward)

    def verdict(name: str, model: FittedModel, stays: Cohort, progress: Progress) -> str:
        found = recalibrate(model, stays, f"the ward {ward}", progress)
        id = keep(workspace, found.model)
        as_alert, shock = _in_shock(model, found.model, stays, setup.burden)
        if used := as_alert and found.standing is Verdict.BETTER:
            mended[name] = id
        fate = _USED if used else f"Not put into service; it is the model file {id[:6]}."
        return f"{found.before.verdict} {found.verdict} {shock} {fate}"

    _judge(workspace, ward, progress, verdict)
    choose_files(workspace, ward, {**setups(workspace.saved).of(ward).files, **mended})
    return list(mended)


def refit_models(workspace: Workspace, ward: str, progress: Progress) -> tuple[str, bool]:
    """Keep the ended stays as a cohort. Gives its name, and whether its models now serve."""
    ended = _enough_stays(workspace, ward, part_of(progress, 0, 0.3))
    title = " ".join(re.findall(r"\w+", ward))[:40] + time.strftime(" %Y-%m-%d %H.%M")
    steps = part_of(progress, 0.3, 0.8)
    cohort = keep_ended_stays(workspace, title.strip(), ward, progress=steps).name
    setup, serving = setups(workspace.saved).of(ward), serving_of(workspace, cohort, frozen=True)
    progress(0.8, "Fitting")
    old = {name: _model(workspace, name, setup.held.get(name, STARTER)) for name in ON_TILES}
    new = {name: serving.fit(workspace, name).run() for name in ON_TILES}
    found = {name: _in_shock(old[name], new[name], ended, setup.burden) for name in ON_TILES}
    if used := all(as_alert for as_alert, _ in found.values()):
        choose_models(workspace, ward, cohort)
    fate = _USED if used else f"Not put into service; it is the model of the cohort {cohort}."
    verdicts = {
        name: f"{_origin(new[name])} Not tested on later stays. {shock} {fate}"
        for name, (_, shock) in found.items()
    }
    set_review(workspace.saved, ward, time.time(), len(ended), verdicts)
    return cohort, used


def _in_shock(old: FittedModel, new: FittedModel, stays: Cohort, burden: float) -> tuple[bool, str]:
    """Whether the new model shows about as much of the shock as the old; and in words."""
    if not (isinstance(old, warning.Model) and isinstance(new, warning.Model)):
        return True, "On any map, a patient on a vasopressor lies outside the zone."
    shocked = np.concatenate([in_shock(as_known(part)) for part in stay_batches(stays)])
    if not shocked.any():
        return False, "No stay had a vasopressor with a raised lactate, so shock is untested."
    was, now = (
        float(warning.predict(model.with_burden(burden), stays).warned[shocked].mean())
        for model in (old, new)
    )
    return now >= was - _TOLERATED_LOSS, (
        f"Of {counted(int(shocked.sum()), 'hour')} in shock, {percent(now)} have a warning with "
        f"the new model and {percent(was)} with the old."
    )


def _judge(
    workspace: Workspace,
    ward: str,
    progress: Progress,
    verdict: Callable[[str, FittedModel, Cohort, Progress], str],
) -> None:
    ended = _enough_stays(workspace, ward, part_of(progress, 0, 0.5))
    held, kept, verdicts = setups(workspace.saved).of(ward).held, workspace.models.all(), {}
    for at, name in enumerate(ON_TILES):
        id, unseen, stays = held.get(name, STARTER), ended, ended.stays
        model = _model(workspace, name, id)
        if id != STARTER:
            # It may have been fitted or recalibrated on any stay that had ended by then.
            later = stays.ended.to_numpy().view("int64") > on_own_clock(stays, kept[id].added)
            unseen = ended.select(stays.stay_id[later])
        try:
            _require_enough(len(unseen), "since this model was chosen")
            said = verdict(name, model, unseen, part_of(progress, 0.5 + at / 4, 0.75 + at / 4))
        except MissingDataError as error:
            said = str(error)
        verdicts[name] = f"{_origin(model)} {said}"
    set_review(workspace.saved, ward, time.time(), len(ended), verdicts)


def _model(workspace: Workspace, analysis: str, id: str) -> FittedModel:
    return starter_model(analysis) if id == STARTER else kept_model(workspace, id)


def _origin(model: FittedModel) -> str:
    assert model.training.card  # as every file has one
    return f"Fitted on {model.training.card.origin}."


def _enough_stays(workspace: Workspace, ward: str, progress: Progress) -> Cohort:
    parts = list(ended_stays(workspace, ward, progress))
    _require_enough(sum(map(len, parts)), f"in {ward}, and are still in the feed")
    return Cohort.joined(parts)


def _require_enough(count: int, where: str) -> None:
    if count < FEWEST_STAYS:
        raise MissingDataError(f"It takes {FEWEST_STAYS} stays, and {count} have ended {where}.")
