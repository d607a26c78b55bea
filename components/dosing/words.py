"""The dose explorer's names and sentences."""

import pandas as pd

from core.analyses.dosing import EXPLORER_NEEDS, RISE, DoseEvidence, Doses, Model, Outlook, Reason
from core.records import Cohort
from core.scores.critical import DEFAULT_LIMITS, Limits
from core.scores.hourly import as_known

from ..numbers import estimate_text, measurement, number, percent
from ..patient.threats import critical_sentence

OUTCOME_NAMES = {
    "sofa_without_circulation": "SOFA without circulation",
    "sofa": "SOFA",
    "map": "Lowest MAP",
}
OUTCOME_UNITS = {"sofa_without_circulation": "points", "sofa": "points", "map": "mmHg"}
DOSE_NAMES = {
    "present": "Same again",
    "given": "Given",
    "chosen": "Explorer's choice",
    "yours": "Yours",
}
DOSE_AXES = {
    "fluid": "IV fluid (mL in 4 h)",
    "vasopressor": "Norepinephrine equivalent (µg/kg/min)",
}


def rate_text(rate: float) -> str:
    """A running drug never prints as zero."""
    return "<0.01" if 0 < rate < 0.005 else number(rate, 2)


def doses_text(doses: Doses) -> str:
    fluid, rate = doses
    drug = f"vasopressor at {rate_text(rate)} µg/kg/min" if rate else "no vasopressor"
    return f"{number(fluid)} mL of fluid and {drug}"


def forecast_sentence(stay: Cohort, now: Outlook, si: bool, limits: Limits = DEFAULT_LIMITS) -> str:
    """What is critical comes first, by the limits that `outlook` was given."""
    sentences = [critical_sentence(as_known(stay), now.hour, si, limits)]
    if now.map_dip is not None:
        sentences.append(f"The MAP fell to {measurement('map', now.map_dip, si)} within the hour.")
    sentences.append(now.withheld or _forecast_words(now))
    return " ".join(sentences).strip()


def _forecast_words(now: Outlook) -> str:
    partial = f" from {now.organs_assessed} of 6 organs" if now.organs_assessed < 6 else ""
    words = (
        f"SOFA, now {now.sofa:.0f}{partial}, is forecast at {now.next_sofa:.1f} in 4 hours "
        f"(90% interval {now.low:.1f} to {now.high:.1f})."
    )
    if round(now.next_sofa) < now.sofa:
        words += " A fall can be just old values leaving the 24-hour window."
    foreseen = now.rises_foreseen
    share = f"{percent(foreseen)} of rises of {RISE}" if pd.notna(foreseen) else "few rises"
    return f"{words} It cannot rule out worsening: it foresees {share}."


def choice_sentence(hour: pd.Series) -> str:
    """For a row of `predict`."""
    doses = (hour.fluid, hour.vasopressor)
    match hour.reason:
        case Reason.KEPT:
            return (
                f"The explorer keeps the present doses, {doses_text(doses)}: {hour.reason}. "
                "That does not show that they are right."
            )
        case Reason.NEAREST:
            return (
                "The present doses lack support or a predicted MAP of 65; the nearest that have "
                f"both are {doses_text(doses)}. No gain is claimed."
            )
        case Reason.BETTER:
            return (
                f"The explorer's choice, {doses_text(doses)}, goes with a predicted SOFA without "
                f"circulation {hour.predicted_gain:.2f} points lower."
            )
    return f"The explorer abstains: {hour.reason}."


def basis(model: Model, stay: Cohort) -> str:
    seen = stay.stays.patient_id.iloc[0] in model.training.patient_ids
    sentences = (
        "Click to go to an hour.",
        "Where there is no star, the explorer abstained."
        if model.explorer
        else f"The explorer needs {EXPLORER_NEEDS}.",
        model.training.summary,
        "This patient is among them; the Evaluation tab has the held-out figures." * seen,
    )
    return " ".join(sentences)


def evidence_sentence(evidence: DoseEvidence) -> str:
    """How far the surface can be trusted, in this cohort."""
    cut = estimate_text(evidence.skill, 3, percent=True)
    if not evidence.vasopressor_raises_map:
        return (
            "Do not read this surface as the effect of a dose. In these records more vasopressor "
            "does not go with a higher MAP, so the model has mostly learnt who gets the drug. The "
            "explorer claims no gain and never changes the vasopressor."
        )
    if not evidence.doses_add_skill:
        return (
            "Knowing the doses does not clearly improve the prediction: it cuts the error by "
            f"{cut}. "
            "The explorer therefore claims no gain."
        )
    least, most = min(evidence.pressure_response), max(evidence.pressure_response)
    return (
        f"The surface is an association, not a proven effect. Knowing the doses cuts the held-out "
        f"error by {cut}, and {evidence.PROBE_RATE} µg/kg/min more goes with a MAP "
        f"{least:.1f} to {most:.1f} mmHg higher."
    )
