"""The columns of the patient list, and the sentence above it."""

import numpy as np
import pandas as pd

from core.bedside.listing import SEVERITIES, known_columns
from core.bedside.record import ADULT_AGE
from core.outcomes import counted_deaths

from ..table import Column, column, patient_column

_AGE = (
    "params.value == null ? '–' : Math.floor(params.value)"
    f" + (params.value < {ADULT_AGE} ? ' (under {ADULT_AGE})' : '')"
)
_ONSET = (
    "params.value != null ? d3.format(',.0f')(params.value)"
    " : params.data && params.data.sepsis3 == null ? 'Cannot judge' : '–'"
)
_SHOCK = "params.value ? 'Yes' : params.data && params.value == null ? 'Cannot judge' : ''"


def list_columns(cohort: str, summary: pd.DataFrame) -> list[Column]:
    wide: Column = {"flex": 2, "minWidth": 96}
    onset = {"function": _ONSET}
    shock = {"function": _SHOCK}
    ward = {"function": "wardInShort(params.value)"}
    columns = [
        patient_column(cohort) | {"pinned": "left", "width": 120, "flex": None},
        column("age", "Age (years)", 0, valueFormatter={"function": _AGE}, minWidth=110),
        column("sex", "Sex", minWidth=76),
        column("ward", "Ward", tooltipField="ward", valueFormatter=ward, **wide),
        column("diagnosis", "Diagnosis", tooltipField="diagnosis", **wide),
        column("infection_source", "Source of infection", minWidth=110),
        column("arm", "Arm"),
        column("admitted", "Admitted", minWidth=140),
        column("hours", "Record (h)", 0),
        column("first_sofa", "First-day SOFA", 0),
        column("peak_sofa", "Highest SOFA", 0, cellRenderer="SofaBar", minWidth=120),
        column("last_sofa", "Last SOFA", 0),
        column("onset_hour", "Sepsis onset (hour)", 0, valueFormatter=onset, minWidth=116),
        column("septic_shock", "Septic shock", valueFormatter=shock, minWidth=116),
        column("outcome", "Outcome", minWidth=130),
    ]
    known = known_columns(summary)
    return [
        one | {"sortingOrder": ["desc", "asc", None]} if one["field"] in SEVERITIES else one
        for one in columns
        if one["field"] in known
    ]


def cohort_sentence(summary: pd.DataFrame) -> str:
    sentence = f"{len(summary):,} stays of {summary.patient_id.nunique():,} patients. "
    if judged := summary.sepsis3.count():
        among = "" if judged == len(summary) else f" of the {judged:,} that can be judged"
        sentence += f"{summary.sepsis3.sum():,}{among} met Sepsis-3{_shock_words(summary)}."
    else:
        sentence += "Sepsis-3 cannot be judged without records of cultures and antibiotics."
    deaths = counted_deaths(summary)
    if known := np.isfinite(deaths.died).sum():
        among = "" if known == len(summary) else f" of the {known:,} with a known outcome"
        sentence += f" {np.nansum(deaths.died):,.0f}{among} ended in death {deaths.where}."
    return sentence


def _shock_words(summary: pd.DataFrame) -> str:
    shocked = summary.septic_shock[summary.sepsis3.fillna(False).astype(bool)]
    if len(shocked) and not shocked.count():
        return "; septic shock cannot be judged without records of lactate and vasopressors"
    words, unjudged = f", {shocked.sum():,} of them with septic shock", shocked.isna().sum()
    return f"{words}, which cannot be judged in {unjudged:,} more" if unjudged else words
