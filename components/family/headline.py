"""What the map's tab says first about a family."""

import pandas as pd
from dash import html

from core.analyses.evidence import Training
from core.analyses.family import Family, Mapped

from ..frame import Child, stat, tag
from ..numbers import MISSING, percent
from ..patient_links import patient_link
from .words import change_sentence, estimate_parts, outcome_sentence


def _judged(family: Family, found_worse: str | None) -> pd.Series:
    """The family's row, with the verdict of an evaluation that found the model worse."""
    row = family.summary.copy()
    if found_worse:
        row["doubted"], row["note"] = True, f"{found_worse} {row.note}".strip()
    return row


def answer(family: Family, source: str, found_worse: str | None = None) -> list[Child]:
    row, stays = _judged(family, found_worse), family.model.of_stays
    who = (
        [patient_link(source, row.id, family.hour), f" at hour {family.hour}: "]
        if stays
        else [f"{row.id}: "]
    )
    warning = html.Span(row.note, className="family-caution") if row.note else None
    return [html.Strong([*who, outcome_sentence(row)]), f" {change_sentence(row, stays)} ", warning]


def mixed_origin(model: Training, simulated: bool) -> html.Span | None:
    """The page's banner speaks of the model's cohort, and the patient may be from another."""
    if simulated == model.simulated:
        return None
    real = "This patient is real, and a model of simulated patients says nothing of them. "
    return html.Span(
        "This patient is simulated. " if simulated else real, className="family-caution"
    )


def outcome_stats(family: Family, found_worse: str | None = None) -> list[Child]:
    row, model = _judged(family, found_worse), family.model
    stats: list[Child] = []
    if model.horizon.name:
        everyone = percent(family.peers.death_rate)
        early, late = family.early_deaths()
        estimate, spread = estimate_parts(row)
        stats += [
            stat(f"Risk of death {model.horizon.words}", estimate or MISSING, spread),
            stat(
                "Died in the family",
                f"{row.deaths} of {row.family_size}",
                f"All patients: {everyone}",
            ),
            stat(
                "Of 30-day deaths, by day 7", percent(row.early_death_ratio), f"{early} of {late}"
            ),
        ]
    if name := family.subphenotype:
        stats.append(stat("Nearest subphenotype", tag(name)))
    return stats


def map_note(family: Family, database: Mapped, new: Mapped | None) -> str:
    drawn, newcomers = len(database.rows), len(new.rows) if new else 0
    model, peers = family.model, family.peers
    stays = model.of_stays
    shown = f"{drawn:,} of " if drawn < len(peers) else ""
    parts = [
        f"{shown}{len(peers):,} patients{f' at hour {peers.hour}' if stays else ''}"
        + (f", and {newcomers:,} new ones, outlined." if newcomers else "."),
        "Click one to light up their family.",
        model.training.summary if stays else "",
    ]
    return " ".join(filter(None, parts))
