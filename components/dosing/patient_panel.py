"""The 4-hour forecast on the patient page. It shows no dose."""

from core.analyses.dosing import STEP_HOURS, Model, outlook
from core.records import Cohort

from ..patient.panel import Line, PatientPanel
from ..theme import ACCENT
from .words import forecast_sentence


def panel(model: Model, stay: Cohort, hour: int, si: bool = False) -> PatientPanel:
    now = outlook(model, stay, hour)
    sentence = forecast_sentence(stay, now, si)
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
