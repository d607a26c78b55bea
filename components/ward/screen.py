"""A board as the fragments of HTML that assets/ward.js swaps into the page.

Drawn as Dash components, 24 tiles are a thousand React nodes to rebuild every second.
"""

import math
from collections import Counter
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import jinja2
import pandas as pd

from core.ward.beds import MAP_COLUMNS, SHOWN_VITALS, Bed
from core.ward.board import MOST_SHOWN, Board
from core.ward.deterioration import TREND_HOURS
from core.ward.outlook import RIBBON_HOURS, Ribbon

from .. import notices
from ..frame import training_note
from ..graph import Figure
from ..livemap.radial import radial_map
from ..numbers import number
from ..patient_links import live_patient_href
from ..theme import ORGAN_LABELS
from ..url import href
from . import words

ORGAN_INITIALS = {
    "respiration": "Resp",
    "coagulation": "Coag",
    "liver": "Liver",
    "cardiovascular": "Circ",
    "cns": "Brain",
    "renal": "Renal",
}
_MAP_EXTRAS = ("stay_id", "label", "link", "stale")
_drawn: WeakKeyDictionary[Bed, dict[bool, str]] = WeakKeyDictionary()


class Audience(NamedTuple):
    kiosk: bool
    """Nothing that identifies a patient, no outcome counts, and nothing to press."""
    order: str
    wall: bool
    """Wide enough for the map's large marks."""


def tiles(board: Board, audience: Audience) -> list[tuple[str, str]]:
    """Each bed's key and HTML."""
    beds = board.in_order(audience.order)
    return [(bed.key, _tile(bed, board.ward, audience.kiosk)) for bed in beds]


def heading(board: Board, audience: Audience, others: list[str]) -> str:
    """`others` are the wards to which this viewer may switch."""
    return _template("heading").render(board=board, audience=audience, others=others)


def worsening(board: Board, audience: Audience) -> str:
    """The marked beds with all their reasons, for which a tile has no room."""
    marked = [bed for bed in board.in_order("deterioration") if bed.trend.reasons]
    return _template("worsening").render(marked=marked, kiosk=audience.kiosk)


def basis(board: Board) -> str:
    """What the map rests on, or why there is none."""
    if board.training is None:
        return f"No live map. {board.no_map}"
    source = f"Models of the cohort “{board.cohort}”" if board.cohort else "The simulator's models"
    return f"{source}. {training_note(board.training)}"


def ward_map(board: Board, audience: Audience) -> Figure | None:
    kiosk = audience.kiosk
    if board.healthy_edge is None:
        return None
    rows: dict[str, list[Any]] = {name: [] for name in (*MAP_COLUMNS, *_MAP_EXTRAS)}
    names = Counter(words.bed_name(name)[1] for name in {_name(bed, kiosk) for bed in board.beds})
    for bed in board.in_order("bed"):
        trail = bed.trail or {"hour": []}
        link = "" if kiosk else live_patient_href(board.ward, bed.stay_id)
        extras = (
            bed.key,
            _mark(_name(bed, kiosk), names),
            link,
            bed.old or bool(bed.overdue(*SHOWN_VITALS)),
        )
        for name, values in trail.items():
            rows[name] += values
        for name, value in zip(_MAP_EXTRAS, extras, strict=True):
            rows[name] += [value] * len(trail["hour"])
    return radial_map(pd.DataFrame(rows), board.healthy_edge, wall=audience.wall)


def _tile(bed: Bed, ward: str, kiosk: bool) -> str:
    """Most beds are the same from one board to the next."""
    drawn = _drawn.setdefault(bed, {})
    if kiosk not in drawn:
        drawn[kiosk] = _template("tile").render(bed=bed, ward=ward, kiosk=kiosk)
    return drawn[kiosk]


def _name(bed: Bed, kiosk: bool) -> str:
    return bed.label or ("?" if kiosk else bed.stay_id)


def _mark(name: str, ends: Counter[str]) -> str:
    """On the map, the end of a name will do where no other bed has it."""
    end = words.bed_name(name)[1]
    return end if ends[end] == 1 else name


def _stripes(ribbon: Ribbon) -> str:
    """A CSS gradient with the present at its right end."""
    from ..timelines.colours import cluster_colour  # loaded by now, since its model is

    first = RIBBON_HOURS - len(ribbon.clusters)
    stops, at = [f"transparent {first / RIBBON_HOURS:.1%}"], first
    for cluster, run in groupby(ribbon.clusters):
        at += len(list(run))
        colour = "transparent" if math.isnan(cluster) else cluster_colour(int(cluster))
        stops.append(f"{colour} 0 {at / RIBBON_HOURS:.1%}")
    return f"linear-gradient(90deg,{','.join(stops)})"


_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_templates.filters["reason"] = words.reason
_templates.globals.update(
    DATED_AHEAD=notices.DATED_AHEAD,
    MOST_SHOWN=MOST_SHOWN,
    ORGAN_INITIALS=ORGAN_INITIALS,
    ORGAN_LABELS=ORGAN_LABELS,
    RIBBON_HOURS=RIBBON_HOURS,
    TREND_HOURS=TREND_HOURS,
    href=href,
    isnan=math.isnan,
    name_of=_name,
    number=number,
    patient_href=live_patient_href,
    stripes=_stripes,
    unread_notice=notices.unread,
    words=words,
)


def _template(name: str) -> jinja2.Template:
    return _templates.get_template(f"{name}.html")
