"""The cards in which an admin chooses a ward's models, and sees how they did there."""

import time
import uuid
from collections.abc import Iterable, Mapping
from typing import Any

from dash import dcc, html

from core.analyses.registry import ANALYSES
from core.starter import STARTER, STARTERS
from core.store.model_shelf import Kept
from core.ward.review import FEWEST_STAYS
from core.ward.setup import Setup
from core.wording import counted

from ..frame import button, card, columns, field
from ..job import JobWidget
from .setup_form import SEPARATOR, stack

CHECK, RECALIBRATE, REFIT = (
    JobWidget(f"wards-{name}", per_cohort=False) for name in ("check", "recalibrate", "refit")
)


def model_cards() -> html.Div:
    jobs = stack(
        CHECK.layout("Check on the ended stays", primary=False),
        RECALIBRATE.layout("Recalibrate to them", primary=False),
        REFIT.layout("Refit on them", primary=False),
        html.P(
            "Recalibrating sets the map's zone and the warning's level and threshold. Refitting "
            "keeps the stays as a cohort, and uses its models. Either changes the ward at once, "
            "unless it warns of less shock in those stays, or a recalibration did not help.",
            className="note",
        ),
    )
    return columns(
        card(
            "Models",
            html.Div(id="wards-models"),
            note="The ward holds them as files, which outlast their cohort. Wherever it has no "
            "live map or warning, it uses the starter. Simulated models are refused.",
        ),
        card(
            "How they did here",
            html.Div(id="wards-review"),
            html.Div(jobs, id="wards-review-jobs", hidden=True),
        ),
    )


def model_choice(setup: Setup, cohorts: list[str], kept: Iterable[Kept]) -> html.Div:
    chosen = setup.serving.cohort if setup.serving else None
    # A deleted cohort is still named, or its ward would seem to use the starter.
    names = list(dict.fromkeys([*cohorts, chosen] if chosen else cohorts))
    cohort = dcc.Dropdown(names, chosen, id="wards-cohort", placeholder="None: the starter models")
    offered = [
        *((name, STARTER, "the starter") for name in STARTERS),
        *((one.analysis, one.id, f"{one.title} ({one.id[:6]})") for one in kept),
    ]
    options = {f"{name}{SEPARATOR}{id}": f"{ANALYSES[name]}: {what}" for name, id, what in offered}
    used = [SEPARATOR.join(pair) for pair in setup.files.items()]
    files = dcc.Dropdown(options, used, multi=True, id="wards-files", placeholder="None")
    parts = [
        field("Cohort", cohort, "With its present settings. It replaces any files below."),
        html.Div(button("Serve the ward with these", "wards-choose", primary=True)),
        field("Model files", files, "Each takes the place of the cohort's model."),
        html.Div(button("Use these files", "wards-use-files")),
    ]
    return html.Div(parts, key=uuid.uuid4().hex, className="stack")


def last_check(review: Mapping[str, Any] | None, ended: int) -> list[Any]:
    """`ended` counts the stays of the whole feed."""
    if review is None:
        return [
            html.P(
                f"Not checked yet. It takes {FEWEST_STAYS} ended stays of this ward, and the feed "
                f"holds {ended:,} in all."
            )
        ]
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(review["at"]))
    return [
        *(
            html.P([html.Strong(f"{ANALYSES[name]}. "), review["verdicts"][name]])
            for name in STARTERS
        ),
        html.P(
            f"The models of {when}, on {counted(review['stays'], 'ended stay')}.", className="note"
        ),
    ]
