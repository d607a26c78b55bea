"""The warning on the patient page."""

import numpy as np
from dash import html

from core.analyses.warning import HORIZON_HOURS, Model, explain, marks
from core.records import Cohort
from core.scores.hourly import as_known
from core.scores.treatment import comfort_care

from ..numbers import percent
from ..patient.panel import Line, PatientPanel, Track
from ..theme import ACCENT, WORSE
from .words import risk_sentence


def panel(model: Model, stay: Cohort, hour: int, si: bool = False) -> PatientPanel:
    hourly = as_known(stay)
    found, threshold = marks(hourly, model), model.threshold
    (explanation,) = explain(model, hourly, np.array([hour]))
    summary = risk_sentence(found.risk[hour], explanation, si)
    warned = bool(found.causes.warning.iloc[hour])
    if comfort_care(hourly)[hour]:
        summary = "No warning is given under comfort care."
    elif warned:
        summary = f"Warning: {summary}"
    risk = np.where(comfort_care(hourly), np.nan, 100 * found.risk)
    level = np.full(len(hourly), 100 * threshold)
    lines = (
        Line("Risk", hourly.hour, risk, colour=ACCENT),
        Line("Warns from", hourly.hour, level, colour=WORSE, dashed=True),
    )
    basis = (
        f"A warning begins at a risk of {percent(threshold, 1)}, and stands until the risk has "
        f"fallen well below that. It gives about {model.expected_burden:.2g} warnings for each bed "
        "and day. Most are followed by no event, and some events come with none."
    )
    track = Track(f"Risk within {HORIZON_HOURS} h", "%", lines=lines)
    return PatientPanel(summary, tracks=(track,), card=html.P(basis), alert=warned)
