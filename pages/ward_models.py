"""Admin, Wards: choosing a ward's models, seeing how they did there, and fitting them to it."""

from typing import Any

from dash import Input, Output, State, html

from components.ward.model_forms import CHECK, RECALIBRATE, REFIT, last_check, model_choice
from components.ward.setup_form import chosen_pairs
from core.analyses.registry import ANALYSES
from core.progress import Progress
from core.ward.review import FEWEST_STAYS, recalibrate_models, refit_models, review
from core.ward.setup import choose_files, choose_models, last_review, setups
from core.wording import listed
from pages.ward_actions import ON_A_PRESS, SAID, WARD, done, named, pressed
from server import data
from server.jobs import job
from server.registry import callback


@callback(
    Output("wards-models", "children"),
    Output("wards-review", "children"),
    Output("wards-review-jobs", "hidden"),
    Input("wards-said", "children"),
    WARD,
    role="admin",
)
def show_models(_said: str, ward: str | None) -> tuple[html.Div, list[Any], bool]:
    data.require("admin")
    workspace, ward = data.workspace(), ward or ""
    manifests = map(workspace.cohorts.manifest, workspace.cohorts.names())
    real = [one.name for one in manifests if one.kind == "stays" and not one.simulated]
    choice = model_choice(setups(workspace.saved).of(ward), real, workspace.models.all().values())
    ended = sum(over for _, over in data.wards().journal.stays().values())
    return choice, last_check(last_review(workspace.saved, ward), ended), ended < FEWEST_STAYS


@callback(
    SAID, Input("wards-choose", "n_clicks"), WARD, State("wards-cohort", "value"), **ON_A_PRESS
)
def choose(clicks: int | None, ward: str, cohort: str | None) -> str:
    ward = pressed(clicks, ward)
    choose_models(data.workspace(), ward, cohort or None)
    return done(f"chose the models of {cohort}" if cohort else "chose the starter models", ward)


@callback(
    SAID, Input("wards-use-files", "n_clicks"), WARD, State("wards-files", "value"), **ON_A_PRESS
)
def use_files(clicks: int | None, ward: str, chosen: list[str] | None) -> str:
    ward, files = pressed(clicks, ward), chosen_pairs(chosen, "model for each analysis")
    choose_files(data.workspace(), ward, files)
    said = ", ".join(f"{id} for {name}" for name, id in files.items())
    return done(f"chose the model files: {said or 'none'}", ward)


@job(CHECK, WARD, role="admin")
def check(progress: Progress, ward: str) -> str:
    data.require("admin")
    review(data.workspace(), named(ward), progress)
    return done("checked the models on the ended stays", ward)


@job(RECALIBRATE, WARD, role="admin")
def recalibrate(progress: Progress, ward: str) -> str:
    data.require("admin")
    mended = recalibrate_models(data.workspace(), named(ward), progress)
    said = listed([f"the {ANALYSES[name].lower()}" for name in mended]) or "no model"
    return done(f"recalibrated on the ended stays, and put {said} into service", ward)


@job(REFIT, WARD, role="admin")
def refit(progress: Progress, ward: str) -> str:
    data.require("admin")
    cohort, used = refit_models(data.workspace(), named(ward), progress)
    fate = "and chose its models" if used else "but left the ward's models as they were"
    return done(f"kept the ended stays as the cohort {cohort}, {fate}", ward)


for _widget in (CHECK, RECALIBRATE, REFIT):
    callback(SAID, _widget.done, **ON_A_PRESS)(lambda said: said)
