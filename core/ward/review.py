"""How a ward's live map and warning did on its ended stays, and fitting them to those stays."""

from __future__ import annotations

import re
import time
from collections.abc import Callable

from ..analyses.interface import FittedModel
from ..errors import MissingDataError
from ..models.sharing import keep, kept_model
from ..progress import Progress, part_of
from ..records import Cohort
from ..starter import STARTER, starter_model
from ..store.workspace import Workspace
from ..validation import recalibrate, validate
from .archive import ended_stays, keep_ended_stays
from .models import ON_TILES
from .present import on_own_clock
from .setup import choose_files, choose_models, set_review, setups

FEWEST_STAYS = 100
"""With fewer, the 10 deaths that any figure needs are not to be expected."""


def review(workspace: Workspace, ward: str, progress: Progress) -> None:
    """Test the models as they are. The verdicts are kept with the ward's setup."""

    def verdict(_name: str, model: FittedModel, stays: Cohort, progress: Progress) -> str:
        return validate(model, stays, progress).verdict

    _judge(workspace, ward, progress, verdict)


def recalibrate_models(workspace: Workspace, ward: str, progress: Progress) -> list[str]:
    """The ward then uses them. Gives the analyses that could be recalibrated."""
    mended: dict[str, str] = {}

    def verdict(name: str, model: FittedModel, stays: Cohort, progress: Progress) -> str:
        found = recalibrate(model, stays, f"the ward {ward}", progress)
        mended[name] = keep(workspace, found.model)
        return f"{found.before.verdict} {found.verdict}"

    _judge(workspace, ward, progress, verdict)
    choose_files(workspace, ward, {**setups(workspace.saved).of(ward).files, **mended})
    return list(mended)


def refit_models(workspace: Workspace, ward: str, progress: Progress) -> str:
    """Keep the ended stays as a cohort, whose models the ward then uses. Gives its name."""
    _enough_stays(workspace, ward, part_of(progress, 0, 0.3))
    name = " ".join(re.findall(r"\w+", ward))[:40] + time.strftime(" %Y-%m-%d %H.%M")
    kept = keep_ended_stays(workspace, name.strip(), ward, progress=part_of(progress, 0.3, 1))
    choose_models(workspace, ward, kept.name)
    return kept.name


def _judge(
    workspace: Workspace,
    ward: str,
    progress: Progress,
    verdict: Callable[[str, FittedModel, Cohort, Progress], str],
) -> None:
    ended = _enough_stays(workspace, ward, part_of(progress, 0, 0.5))
    held, kept, verdicts = setups(workspace.saved).of(ward).held, workspace.models.all(), {}
    for at, name in enumerate(ON_TILES):
        if (id := held.get(name, STARTER)) == STARTER:
            model, unseen = starter_model(name), ended
        else:
            # It may have been fitted or recalibrated on any stay that had ended by then.
            model, stays = kept_model(workspace, id), ended.stays
            later = stays.ended.to_numpy().view("int64") > on_own_clock(stays, kept[id].added)
            unseen = ended.select(stays.stay_id[later])
        try:
            _require_enough(len(unseen), "since this model was chosen")
            said = verdict(name, model, unseen, part_of(progress, 0.5 + at / 4, 0.75 + at / 4))
        except MissingDataError as error:
            said = str(error)
        card = model.training.card
        verdicts[name] = f"Fitted on {card.origin}. {said}" if card else said
    set_review(workspace.saved, ward, time.time(), len(ended), verdicts)


def _enough_stays(workspace: Workspace, ward: str, progress: Progress) -> Cohort:
    parts = list(ended_stays(workspace, ward, progress))
    _require_enough(sum(map(len, parts)), f"in {ward}, and are still in the feed")
    return Cohort.joined(parts)


def _require_enough(count: int, where: str) -> None:
    if count < FEWEST_STAYS:
        raise MissingDataError(f"It takes {FEWEST_STAYS} stays, and {count} have ended {where}.")
