"""The tabs on early against late deaths, and on calibration."""

import pandas as pd
from dash import html

from core.analyses.evidence import Evaluation
from core.analyses.family import HORIZON_WORDS, Details, Model, timing_groups

from ..frame import Child, card
from ..graph import Figure, axis, error_bars, figure, graph, percent_columns, segment
from ..numbers import percent
from ..theme import CATEGORIES, FAINT
from ..validation import evidence_card
from .mortality_map import SYMBOLS
from .subphenotypes import groups_table
from .survival import group_survival, survival_note
from .words import at_hour


def timing_sentence(model: Model, drawn: pd.DataFrame) -> str:
    ratios = drawn.early_death_ratio.dropna()
    if ratios.empty:
        return "No family has a death with a known day."
    return (
        f"Of the {len(ratios):,} families{at_hour(model)} that had a death, "
        f"{(ratios > 0.5).sum():,} had most of their deaths in the first week. "
        f"The median share by day 7 is {percent(ratios.median())}."
    )


def timing_outcomes(model: Model, drawn: pd.DataFrame) -> list[Child]:
    groups = timing_groups(model, drawn)
    survival = graph(
        "families-timing-survival",
        group_survival(model, groups),
        label="Survival by the family's timing",
        height=340,
        window="timing-days",
    )
    return [
        survival,
        groups_table("families-timing-groups", model, groups),
        html.P(
            "High means above the cohort's death rate. No one is in their own family, so in a "
            "small database a patient's own early death makes their family's look later. "
            f"{survival_note(model)}",
            className="note",
        ),
    ]


def calibration_view(found: Evaluation[Details], stays: bool) -> list[Child]:
    evidence = evidence_card("family", "Held-out figures", found, "all")
    if not found.details.calibration:
        return [evidence]
    plot = graph(
        "families-calibration", _calibration(found.details, stays), label="Calibration", height=420
    )
    note = (
        "Held-out patients in bins of family mortality, with 95% intervals from 1,000 "
        "bootstraps. On the line, predictions come true."
    )
    return [
        html.P(found.verdict, className="answer"),
        card("Predicted against observed", plot, note=note),
        evidence,
    ]


def _calibration(details: Details, stays: bool) -> Figure:
    traces = [
        {
            "name": f"Hour {hour}" if stays else "Held out",
            "x": bins.predicted.to_numpy(),
            "y": bins.observed.to_numpy(),
            "error_y": error_bars(bins.observed, bins.low, bins.high),
            "text": [f"{row.events} of {row.n} died" for row in bins.itertuples()],
            "mode": "lines+markers",
            "marker": {"color": CATEGORIES[number], "symbol": SYMBOLS[number], "size": 8},
            "hovertemplate": "Predicted %{x:.0%}; %{text}",
            "visible": True if hour == details.hour else "legendonly",
        }
        for number, (hour, bins) in enumerate(details.calibration.items())
    ]
    every = pd.concat([bins.assign(hour=hour) for hour, bins in details.calibration.items()])
    predicted = f"Family mortality {HORIZON_WORDS[details.horizon]}"
    numbers = {
        **({"Hour": every.hour} if stays else {}),
        f"{predicted} (%)": 100 * every.predicted,
        **percent_columns("Observed mortality", every.observed, every.low, every.high),
        "Deaths": every.events,
        "Patients": every.n,
    }
    top = max(every.high.max(), every.predicted.max()) + 0.02
    scale = {"tickformat": ".0%", "range": [-0.01, top], "constrain": "domain"}
    return figure(
        traces,
        table=pd.DataFrame(numbers),
        xaxis=axis(predicted, **scale),
        yaxis=axis("Observed mortality", **scale),
        shapes=[segment((0, top), (0, top), FAINT, "dash", 2)],
    )
