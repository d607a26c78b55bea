"""The 4-hour forecast on the patient page. It shows no dose."""

from core.analyses.dosing import STEP_HOURS, Model, outlook
from core.records import Cohort
from core.scores.critical import DEFAULT_LIMITS, Limits

from ..patient.panel import Line, PatientPanel
from ..theme import ACCENT
from .words import forecast_sentence


def panel(
    model: Model, stay: Cohort, hour: int, si: bool = False, limits: Limits = DEFAULT_LIMITS
) -> PatientPanel:
    now = outlook(model, stay, hour, limits)
    sentence = forecast_sentence(stay, now, si, limits)
    if now.withheld:
        return PatientPanel(sentence)
    line = Line(
        "Forecast",
        hours=[hour, hour + STEP_HOURS],
        values=[now.sofa, now.next_sofa],
        low=[now.sofa, now.low],
        high=[now.sofa, now.high],
        colour=ACCENT,
        dashed=True,
    )
    return PatientPanel(sentence, sofa_overlay=(line,))
