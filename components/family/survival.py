"""Kaplan-Meier curves of a family, or of several groups."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from core.analyses.family import Family, Group, Model
from core.stats.survival import SurvivalCurve
from core.wording import since

from ..graph import BLANK, Figure, Trace, axis, band, figure, percent_columns, plain
from ..theme import ACCENT, CATEGORIES, MUTED
from .words import whose

DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot", "solid", "dash")


def family_survival(family: Family) -> Figure:
    members, everyone = family.survival()
    steps = members.steps
    traces = [
        *band(steps.day, steps.low, steps.high, name="Family", line={"shape": "hv"}),
        _curve(everyone, "All patients", MUTED, "dot"),
        _curve(members, "Family", ACCENT, "solid"),
    ]
    curves = {"Family": members, "All patients": everyone}
    return _survival_figure(family.model, traces, curves, whose(family))


def group_survival(model: Model, groups: Sequence[Group]) -> Figure:
    if not groups:
        return BLANK
    traces = [
        _curve(group.survival, plain(group.name), CATEGORIES[number], DASHES[number])
        for number, group in enumerate(groups)
    ]
    return _survival_figure(model, traces, {group.name: group.survival for group in groups})


def survival_note(model: Model) -> str:
    if model.peers_at().members.days.isna().all():
        return "No day of death is recorded, so there is no curve."
    if model.horizon.followed:
        return "Kaplan-Meier: a patient counts for as long as they were followed."
    return f"Deaths {model.horizon.words} only: those who left alive count as alive from then on."


def _curve(curve: SurvivalCurve, name: str, colour: str, dash: str) -> Trace:
    steps = curve.steps
    return {
        "name": f"{name} (n = {curve.n:,})",
        "x": steps.day.to_numpy(),
        "y": steps.survival.to_numpy(),
        "customdata": np.column_stack([steps.low, steps.high, steps.at_risk]),
        "mode": "lines",
        "line": {"shape": "hv", "color": colour, "dash": dash},
        "hovertemplate": "Day %{x:.1f}: %{y:.0%} (%{customdata[0]:.0%} to %{customdata[1]:.0%}), "
        f"%{{customdata[2]}} at risk<extra>{name}</extra>",
    }


def _survival_figure(
    model: Model, traces: list[Trace], curves: dict[str, SurvivalCurve], about: str = ""
) -> Figure:
    title = "Alive" if model.horizon.followed else f"Not dead {model.horizon.words}"
    steps = pd.concat([curve.steps.assign(group=name) for name, curve in curves.items()])
    days = since(model.training.anchor, "Days")
    numbers = {
        "Group": steps.group,
        days: steps.day,
        **percent_columns(title, steps.survival, steps.low, steps.high),
        "Patients at risk": steps.at_risk,
    }
    return figure(
        traces,
        table=pd.DataFrame(numbers),
        about=about,
        xaxis=axis(plain(days), rangemode="tozero"),
        yaxis=axis(title, tickformat=".0%", range=[0, 1.02]),
        legend={"traceorder": "normal"},
    )
