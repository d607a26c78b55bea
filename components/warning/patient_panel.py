"""The warning on the patient page."""

from collections.abc import Collection

import numpy as np
from dash import html

from core.analyses.warning import HORIZON_HOURS, Model, explain, marks
from core.records import Cohort
from core.scores.critical import DEFAULT_LIMITS, Limits, endangered
from core.scores.hourly import as_known
from core.scores.treatment import comfort_care

from ..numbers import percent
from ..patient.panel import Line, PatientPanel, Strip, Track
from ..theme import ACCENT, WORSE
from .words import HIGHEST_EXACT_RISK, LEAST_ALARMING_RISK, reasons_text, risk_sentence

_WITHHELD = "The risk is withheld, since the model can miss what {} means."


def panel(
    model: Model,
    stay: Cohort,
    hour: int,
    si: bool = False,
    limits: Limits = DEFAULT_LIMITS,
    recorded: Collection[str] | None = None,
) -> PatientPanel:
    hourly = as_known(stay)
    found, threshold = marks(hourly, model, limits, recorded), model.threshold
    (explanation,) = explain(model, hourly, np.array([hour]))
    warned, in_danger = found.causes.warning.to_numpy(), endangered(hourly, limits)
    otherwise_marked = found.causes.drop(columns="warning").any(axis=1).to_numpy()
    withheld = (in_danger | otherwise_marked) & (found.risk < LEAST_ALARMING_RISK)
    summary = risk_sentence(found.risk[hour], explanation, si, warned[hour])
    if comfort_care(hourly)[hour]:
        summary = "No warning is given under comfort care."
    elif warned[hour]:
        summary = f"Warning: {summary}"
    elif withheld[hour]:
        concern = "a critical value or life support" if in_danger[hour] else "an outstanding check"
        reasons = reasons_text(explanation, si)
        summary = _WITHHELD.format(concern) + f" It notes {reasons}." * bool(reasons)
    risk = np.where(comfort_care(hourly) | withheld, np.nan, 100 * found.risk)
    level = np.full(len(hourly), 100 * threshold)
    lines = (
        Line("Risk", hourly.hour, risk, colour=ACCENT),
        Line("Warns from", hourly.hour, level, colour=WORSE, dashed=True),
    )
    basis = (
        f"A warning begins at a risk of {percent(threshold, 1)}, and stands until the risk has "
        f"fallen well below that. It gives about {model.expected_burden:.2g} warnings for each bed "
        "and day. Most are followed by no event, and some events come with none. A risk under "
        f"{percent(LEAST_ALARMING_RISK)} is not shown beside a critical value, life support or "
        f"a check that marks the bed, where it would reassure. Above {percent(HIGHEST_EXACT_RISK)} "
        "the chart shows the direction, but its level has proved too high."
    )
    stood = Strip("Early warning", hourly.hour, np.where(warned, "stands", ""), {"stands": WORSE})
    tracks = (
        Track(f"Risk within {HORIZON_HOURS} h", "%", lines=lines),
        Track(stood.name, strips=(stood,)),
    )
    return PatientPanel(summary, tracks, card=html.P(basis), alert=bool(warned[hour]))
