"""The family's outcome on the patient page."""

from dash import html

from core.analyses.family import Model, find_family
from core.records import Cohort

from ..patient.panel import Line, PatientPanel, Track
from ..theme import ACCENT
from .likeness import traits_table
from .words import change_sentence, outcome_sentence


def panel(model: Model, stay: Cohort, hour: int, si: bool = False) -> PatientPanel:
    family = find_family(model, stay, hour)
    now, rows = family.summary, family.placement.rows
    shown = rows[["mortality", "mortality_low", "mortality_high"]].mask(rows.doubted, axis=0)
    middle, low, high = 100 * shown.to_numpy().T
    line = Line(
        f"Death {model.horizon.words}", rows.hour.to_numpy(), middle, low, high, colour=ACCENT
    )
    basis = (
        f"Compared with {len(family.peers):,} patients at hour {family.peers.hour} of their stay."
    )
    track = Track("Family mortality", "%", lines=(line,), limits=(0, 100), decimals=0)
    return PatientPanel(
        f"{outcome_sentence(now)} {now.note}".strip(),
        tracks=() if model.doubt else (track,),
        card=[html.P(f"{change_sentence(now, stays=True)} {basis}"), traits_table(family, si)],
    )
