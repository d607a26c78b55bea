"""The family's outcome on the patient page."""

from dash import html

from core.analyses.family import Model, find_family
from core.records import Cohort
from core.scores.critical import DEFAULT_LIMITS, Limits

from ..patient.panel import Line, PatientPanel, Track
from ..theme import ACCENT
from .likeness import traits_table
from .words import change_sentence, outcome_sentence

_CELLS = (
    "This model is kept as a file, which holds patients only in groups of ten or more. So the "
    "family has no list of members, and what they have in common cannot be shown."
)


def panel(
    model: Model, stay: Cohort, hour: int, si: bool = False, limits: Limits = DEFAULT_LIMITS
) -> PatientPanel:
    family = find_family(model, stay, hour, limits)
    now, rows, peers = family.summary, family.placement.rows, family.peers
    shown = rows[["mortality", "mortality_low", "mortality_high"]].mask(rows.doubted, axis=0)
    middle, low, high = 100 * shown.to_numpy().T
    line = Line(
        f"Death {model.horizon.words}", rows.hour.to_numpy(), middle, low, high, colour=ACCENT
    )
    basis = f"Compared with {peers.headcount:,} patients at hour {peers.hour} of their stay."
    track = Track("Family mortality", "%", lines=(line,), limits=(0, 100), decimals=0)
    change = change_sentence(now, True, "median" if model.lists_members else "typical")
    traits = traits_table(family, si) if model.lists_members else html.P(_CELLS, className="note")
    return PatientPanel(
        f"{outcome_sentence(now)} {now.note}".strip(),
        tracks=() if model.doubt else (track,),
        card=[html.P(f"{change} {basis}"), traits],
    )
