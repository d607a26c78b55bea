"""The live map on the patient page: the distance, what drives it, and drug levels."""

from dataclasses import replace

import numpy as np
import pandas as pd
from dash import html
from dash.development.base_component import Component

from core.analyses.livemap import Model, explain, place
from core.records import Cohort
from core.scores.critical import DEFAULT_LIMITS, Limits
from core.scores.hourly import Hourly, as_known, cached_on_cohort

from ..numbers import number, percent
from ..patient.panel import Line, PatientPanel, Strip, Track
from ..theme import FAINT
from .drug_levels import drug_notes, drug_tracks
from .radial import SYSTEM_COLOURS, SYSTEM_LABELS, unremarkable
from .words import basis, feature_value, plain_table, zone_name

TREND_HOURS = 6
_DRIVERS = 6
_LEAST_SHARE = 0.005


def panel(
    model: Model, stay: Cohort, hour: int, si: bool = False, limits: Limits = DEFAULT_LIMITS
) -> PatientPanel:
    placed, from_own, tracks = _whole_stay(as_known(stay), model, limits)
    hour = min(max(hour, 0), len(placed) - 1)
    card = _drivers(model, stay, hour, si) if placed.mahalanobis.notna()[hour] else []
    if model.settings.reference != "own" and np.isfinite(from_own[hour]):
        since = f"From this patient's own state at hour {model.settings.baseline_hour}"
        card.append(html.P(f"{since}: {from_own[hour]:.2f}."))
    card += [html.P(note) for note in drug_notes(stay, hour, model.settings)]
    return PatientPanel(_summary(model, placed, hour), tracks, card=html.Div(card))


@cached_on_cohort
def _whole_stay(
    hourly: Hourly, model: Model, limits: Limits
) -> tuple[pd.DataFrame, np.ndarray, tuple[Track, ...]]:
    """What does not depend on the cursor: the places, the change from baseline, and the tracks."""
    stay, own = hourly.cohort, replace(model, settings=replace(model.settings, reference="own"))
    placed = place(model, stay, limits=limits)
    tracks = (*_tracks(model, placed), *drug_tracks(stay, model.settings))
    return placed, place(own, stay).mahalanobis.to_numpy(), tracks


def _tracks(model: Model, placed: pd.DataFrame) -> list[Track]:
    hours, distance = placed.hour.to_numpy(), placed.distance.to_numpy()
    zone = zone_name(model)
    system = placed.driver_organ.map(SYSTEM_LABELS).mask(unremarkable(placed), zone)
    colours = {SYSTEM_LABELS[name]: colour for name, colour in SYSTEM_COLOURS.items()}
    return [
        Track(
            "Distance",
            lines=(Line("Distance", hours, distance),),
            normal=(0, model.healthy_edge),
            decimals=2,
        ),
        Track("Driven by", strips=(Strip("Driven by", hours, system, {**colours, zone: FAINT}),)),
    ]


def _summary(model: Model, placed: pd.DataFrame, hour: int) -> str:
    now, own = placed.iloc[hour], model.settings.reference == "own"
    rests_on = basis(now.measured, now.features, now.unused)
    if np.isnan(now.distance):
        if own and hour < (start := model.settings.baseline_hour):
            return f"No distance before hour {start}, the patient's own baseline."
        return f"No distance: it needs {model.fewest_measured} features. {rests_on}."
    change = now.distance - placed.distance.shift(TREND_HOURS)[hour]
    trend = "" if np.isnan(change) else f" ({number(change, 2, signed=True)} in {TREND_HOURS} h)"
    zone = "the zone of little change" if own else "the reference zone"
    where = f"inside {zone}" if now.distance <= now.healthy_edge else f"outside {zone}"
    if not now.mahalanobis > now.healthy_edge and now.distance > now.healthy_edge:
        where += f" because of {'a critical value' if now.critical_values else 'life support'}"
    if now.threatened and now.distance <= now.healthy_edge:
        where += " although an organ is failing"
    headline = f"{now.driver}. " if isinstance(now.driver, str) else ""
    return f"{headline}Distance {now.distance:.2f}{trend}, {where}. {rests_on}."


def _drivers(model: Model, stay: Cohort, hour: int, si: bool) -> list[Component | None]:
    features = explain(model, stay, hour)
    rows = [
        (
            row["label"],
            feature_value(model, row["feature"], row["value"], si),
            feature_value(model, row["feature"], row["reference"], si),
            percent(row["share"]),
        )
        for row in features[features.share >= _LEAST_SHARE].head(_DRIVERS).to_dict("records")
    ]
    systems = features.groupby("system").share.sum().sort_values(ascending=False)
    shares = [
        f"{SYSTEM_LABELS[str(name)]} {percent(share)}"
        for name, share in systems[systems >= _LEAST_SHARE].items()
    ]
    missing = ", ".join(features.label[features.value.isna()])
    return [
        plain_table(("Feature", "Now", "Reference", "Share"), rows),
        html.P(f"By system: {', '.join(shares) or 'none deviates'}."),
        html.P(f"Not measured: {missing}.", className="note") if missing else None,
    ]
