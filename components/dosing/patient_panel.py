"""The 4-hour forecast on the patient page. It shows no dose."""

from core.analyses.dosing import STEP_HOURS, Model, outlook
from core.records import Cohort
from core.scores.critical import DEFAULT_LIMITS, Limits, critical_count
from core.scores.hourly import as_known

from ..patient.panel import Line, PatientPanel
from ..patient.threats import critical_sentence
from ..theme import ACCENT
from .words import forecast_sentence


def panel(
    model: Model, stay: Cohort, hour: int, si: bool = False, limits: Limits = DEFAULT_LIMITS
) -> PatientPanel:
    now = outlook(model, stay, hour)
    sentence = forecast_sentence(stay, now, si)
    if now.withheld:
        return PatientPanel(sentence)
    # The model has judged by the default limits, and a ward's own may be stricter.
    if critical_count(as_known(stay), limits)[hour] and round(now.next_sofa) <= now.sofa:
        critical = critical_sentence(as_known(stay), hour, si, limits)
        return PatientPanel(f"{critical} The SOFA forecast is withheld.")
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
