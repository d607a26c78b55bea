"""Each fed ward's state, warnings, units and critical limits, and keeping its ended stays."""

from typing import Any

import pandas as pd
from dash import ALL, Input, Output, State, ctx, dcc, html

from components.frame import button, card, field, page_frame
from components.job import JobWidget
from components.notices import notice
from components.table import column, rows, table
from components.url import View, href
from components.ward.model_forms import model_cards
from components.ward.setup_form import SIDES, chosen_pairs, setup_form, stack
from core.access.roles import ward_key
from core.analyses.registry import ANALYSES
from core.concepts.variables import VARIABLES
from core.errors import AtlasError
from core.progress import Progress
from core.ward.archive import keep_ended_stays
from core.ward.models import FITTING, NOT_CHOSEN, ON_TILES
from core.ward.service import Wards
from core.ward.setup import (
    Setup,
    set_burden,
    set_limits,
    set_patience,
    set_units,
    setups,
)
from pages.ward_actions import ON_A_PRESS, SAID, WARD, done, named, pressed
from server import data
from server.jobs import job
from server.registry import callback, page

GROWING = {"domLayout": "autoHeight"}
KEEP = JobWidget("wards-keep", per_cohort=False)
KEEP_OPTIONS = {"all": "From every ward", "remove": "Then delete them from the feed"}
COLUMNS = [
    column("ward", "Ward"),
    column("patients", "Patients", 0),
    column("feed", "Feed", minWidth=200, flex=2, wrapText=True, autoHeight=True),
    column("cohort", "Models from"),
    column("models", "State", minWidth=240, flex=3, wrapText=True, autoHeight=True),
    column("silent", "Silent after (min)", 0),
    column("old", "Old after (min)", 0),
]


@page("/admin/wards", "Wards", role="admin", cohort=False)
def layout(view: View) -> html.Div:
    listing = _listing()
    known = html.Datalist([html.Option(value=name) for name in listing.ward], id="wards-known")
    first = view.text("ward") or next(iter(listing.ward), "")
    choice = [
        field("Ward", dcc.Input(first, id="wards-ward", list="wards-known")),
        button("Remove this ward", "wards-remove"),
        html.P(id="wards-said", role="status"),
    ]
    return page_frame(
        "Wards",
        card(
            "Fed wards",
            table("wards-table", listing, COLUMNS, label="Wards", dashGridOptions=GROWING),
            note=f"The feed also reads files put in {data.wards().inbox.folder}.",
        ),
        html.Div(choice, className="ward-chosen"),
        known,
        model_cards(),
        html.Div(id="wards-setup"),
        card(
            "Ended stays",
            stack(
                field("Name of the new cohort", dcc.Input(id="wards-keep-name")),
                field("Options", dcc.Checklist(KEEP_OPTIONS, [], id="wards-keep-options")),
                KEEP.layout("Keep as a cohort", primary=False),
                html.P(id="wards-kept", role="status"),
            ),
        ),
        dcc.Interval("wards-poll", 3000),
        answer="From its first row, a fed ward uses the starter live map and warning, which were "
        "fitted elsewhere. Check them here once it has ended stays, or choose others.",
    )


@callback(
    Output("wards-table", "rowData"),
    Input("wards-said", "children"),
    Input("wards-poll", "n_intervals"),
    **ON_A_PRESS,
)
def show_wards(*_: Any) -> list:
    return rows(_listing())


@callback(
    Output("wards-setup", "children"),
    Output("wards-said", "children"),
    Input("wards-ward", "value"),
    role="admin",
)
def show_setup(ward: str | None) -> tuple[html.Div, str]:
    known = not ward or ward_key(ward) in map(ward_key, _listing().ward)
    return setup_form(
        _setup(ward or "")
    ), "" if known else "The feed has sent no ward of this name."


@callback(
    SAID,
    Input("wards-patience", "n_clicks"),
    WARD,
    State("wards-silent", "value"),
    State("wards-old", "value"),
    **ON_A_PRESS,
)
def change_times(clicks: int | None, ward: str, silent: float, old: float) -> str:
    ward = pressed(clicks, ward)
    set_patience(data.workspace().saved, ward, silent, old)
    return done(f"set the feed silent after {silent:g} min and data old after {old:g} min", ward)


@callback(
    SAID, Input("wards-set-burden", "n_clicks"), WARD, State("wards-burden", "value"), **ON_A_PRESS
)
def change_burden(clicks: int | None, ward: str, burden: float) -> str:
    ward = pressed(clicks, ward)
    set_burden(data.workspace().saved, ward, burden)
    return done(f"set the early warning to {burden:g} marks for each bed and day", ward)


@callback(
    SAID, Input("wards-set-units", "n_clicks"), WARD, State("wards-units", "value"), **ON_A_PRESS
)
def change_units(clicks: int | None, ward: str, chosen: list[str] | None) -> str:
    ward = pressed(clicks, ward)
    set_units(data.workspace().saved, ward, chosen_pairs(chosen, "unit for each variable"))
    said = ", ".join(
        f"{VARIABLES[name].label} in {unit}" for name, unit in _setup(ward).units.items()
    )
    return done(f"declared the units: {said or 'none'}", ward)


@callback(
    SAID,
    Input("wards-set-limits", "n_clicks"),
    WARD,
    State({"limit": ALL, "side": ALL}, "value"),
    **ON_A_PRESS,
)
def change_limits(clicks: int | None, ward: str, _boxes: list[str]) -> str:
    ward = pressed(clicks, ward)
    typed = {
        (box["id"]["limit"], box["id"]["side"]): box.get("value") for box in ctx.states_list[1]
    }
    bounds = {
        name: (_bound(typed[name, "below"]), _bound(typed[name, "above"])) for name, _ in typed
    }
    set_limits(data.workspace().saved, ward, bounds)
    said = ", ".join(
        f"{VARIABLES[name].label} {word.lower()} {bound:g}"
        for name, changed in _setup(ward).bounds.items()
        for word, bound in zip(SIDES.values(), changed, strict=True)
        if bound is not None
    )
    return done(f"set the critical limits: {said or 'the defaults'}", ward)


@callback(
    SAID,
    Output("wards-setup", "children", allow_duplicate=True),
    Input("wards-remove", "n_clicks"),
    WARD,
    **ON_A_PRESS,
)
def remove(clicks: int | None, ward: str) -> tuple[str, html.Div]:
    ward = pressed(clicks, ward)
    data.require("admin")
    data.wards().remove(ward)
    return done("removed the ward", ward), setup_form(_setup(ward))


@job(
    KEEP,
    WARD,
    State("wards-keep-name", "value"),
    State("wards-keep-options", "value"),
    role="admin",
)
def keep(progress: Progress, ward: str, name: str, options: list[str]) -> dict[str, Any]:
    data.require("admin")
    only = None if "all" in options else named(ward)
    kept = keep_ended_stays(data.workspace(), name or "", only, "remove" in options, progress)
    deleted = ", and deleted them from the feed" if "remove" in options else ""
    data.record(f"kept ended stays as the cohort {kept.name}{deleted}", only)
    return {"name": kept.name, "stays": kept.size}


@callback(Output("wards-kept", "children"), KEEP.done, role="admin", prevent_initial_call=True)
def show_kept(kept: dict[str, Any]) -> list[Any]:
    link = dcc.Link(kept["name"], href=href("/patients", cohort=kept["name"]))
    return [f"Stays kept: {kept['stays']:,}, as ", link, "."]


def _bound(typed: str | None) -> float | None:
    try:
        return float(typed.replace(",", ".")) if typed and typed.strip() else None
    except ValueError:
        raise AtlasError(f"{typed!r} is not a number. Nothing was changed.") from None


def _setup(ward: str) -> Setup:
    return setups(data.workspace().saved).of(ward)


def _listing() -> pd.DataFrame:
    data.require("admin")
    wards, chosen = data.wards(), setups(data.workspace().saved)
    fed = wards.fed_names()
    listed = []
    for _, ward in sorted({ward_key(name): name for name in (*chosen, *fed)}.items()):
        setup, feed = chosen.of(ward), notice(wards.status(ward))[1] or "Live"
        patients = len(wards.board(ward).beds) if ward in fed else 0
        cohort = setup.serving.cohort if setup.serving else "Files" if setup.files else "Starter"
        times = setup.silent_minutes, setup.old_minutes
        listed.append((ward, patients, feed, cohort, _state(wards, setup), *times))
    return pd.DataFrame(listed, columns=[one["field"] for one in COLUMNS])


def _state(wards: Wards, setup: Setup) -> str:
    absent, said = wards.held.absent(setup), []
    for name, model in wards.held.ready(setup, ON_TILES).items():
        if card := model.training.card:
            said.append(f"{ANALYSES[name]}: fitted on {card.origin}.")
    if fitting := [ANALYSES[name] for name, why in absent.items() if why == FITTING]:
        said.append(f"Fitting: {', '.join(fitting)}.")
    said += [
        f"{ANALYSES[n]}: {why}" for n, why in absent.items() if why not in (FITTING, NOT_CHOSEN)
    ]
    return " ".join([f"{len(ANALYSES) - len(absent)} of {len(ANALYSES)} ready.", *said])
