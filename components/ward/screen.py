"""A board as the fragments of HTML that assets/ward.js swaps into the page.

Drawn as Dash components, 24 tiles are a thousand React nodes to rebuild every second.
"""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import jinja2
import pandas as pd

from core.ward.beds import MAP_COLUMNS, MONITOR_VITALS, Bed
from core.ward.board import MOST_SHOWN, Board
from core.ward.models import ON_TILES
from core.ward.persons import Person
from core.wording import counted

from ..graph import Figure
from ..livemap.radial import radial_map
from ..notices import stopped_rows
from ..numbers import number
from ..patient import who
from ..patient_links import live_patient_href
from ..templating import templates_beside
from ..theme import ORGAN_LABELS
from ..url import href
from . import reasons, words

ORGAN_INITIALS = {
    "respiration": "Resp",
    "coagulation": "Coag",
    "liver": "Liver",
    "cardiovascular": "Circ",
    "cns": "Brain",
    "renal": "Renal",
}
_MAP_EXTRAS = ("stay_id", "label", "link", "stale")
_MOST_NAMED = 8
_drawn: WeakKeyDictionary[Bed, dict[tuple[bool, Person | None], str]] = WeakKeyDictionary()


class Audience(NamedTuple):
    kiosk: bool
    """Nothing that identifies a patient, no outcome counts, and nothing to press."""
    order: str
    wall: bool
    """Wide enough for the map's large marks."""


def tiles(board: Board, audience: Audience, persons: Mapping[str, Person]) -> list[tuple[str, str]]:
    """Each bed's key and HTML."""
    beds = board.in_order(audience.order)
    # A feed that names nobody leaves the room to the numbers.
    named = persons if set(persons.values()) - {Person()} else {}
    return [
        (bed.key, _tile(bed, board.ward, audience.kiosk, named.get(bed.stay_id))) for bed in beds
    ]


def heading(board: Board, audience: Audience, others: list[str]) -> str:
    """`others` are the wards to which this viewer may switch."""
    return _template("heading").render(board=board, audience=audience, others=others)


def marked(board: Board, audience: Audience) -> str:
    """The marked beds with their reasons in full, for which a tile has no room."""
    beds = [bed for bed in board.in_order("deterioration") if bed.marks]
    return _template("marked").render(marked=beds, kiosk=audience.kiosk)


def blind_spots(board: Board) -> str:
    """What cannot mark a bed here, so that a ward with no marks is not taken for a well one."""
    said = [f"No early warning. {board.no_warning}"] if board.no_warning else []
    said += stopped_rows(board.overdue)
    return " ".join([*said, reasons.unchecked(board.beds)]).strip() if board.beds else ""


def unplaced(board: Board, kiosk: bool) -> str:
    """An empty map must not pass for a well ward."""
    names = [_name(bed, kiosk) for bed in board.in_order("bed") if not bed.is_on_map]
    if not names or board.healthy_edge is None:
        return ""
    listed = ", ".join(names[:_MOST_NAMED]) + " …" * (len(names) > _MOST_NAMED)
    beds = counted(len(names), "bed")
    return f"Not on the map, with too few recent measurements: {beds} ({listed})."


def basis(board: Board) -> str:
    """What the map rests on, or why there is none."""
    if board.training is None:
        return f"No live map. {board.no_map}"
    source = f"Models of the cohort “{board.cohort}”" if board.cohort else "The simulator's models"
    live_map, warning = map(board.elsewhere.get, ON_TILES)
    if live_map:
        source = "Live map and warning" if warning == live_map else "Live map"
    said = f"{source}. {board.training.summary}"
    if warning not in (None, live_map):
        said += f" The early warning was fitted elsewhere, on {warning}."
    return said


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
            bed.old or bool(bed.overdue(*MONITOR_VITALS)),
        )
        for name, values in trail.items():
            rows[name] += values
        for name, value in zip(_MAP_EXTRAS, extras, strict=True):
            rows[name] += [value] * len(trail["hour"])
    return radial_map(pd.DataFrame(rows), board.healthy_edge, audience.wall, download=not kiosk)


def _tile(bed: Bed, ward: str, kiosk: bool, person: Person | None) -> str:
    """Most beds are the same from one board to the next."""
    drawn = _drawn.setdefault(bed, {})
    if (key := (kiosk, person)) not in drawn:
        drawn[key] = _template("tile").render(bed=bed, ward=ward, kiosk=kiosk, person=person)
    return drawn[key]


def _name(bed: Bed, kiosk: bool) -> str:
    return bed.label or ("?" if kiosk else bed.stay_id)


def _mark(name: str, ends: Counter[str]) -> str:
    """On the map, the end of a name will do where no other bed has it."""
    end = words.bed_name(name)[1]
    return end if ends[end] == 1 else name


_templates = templates_beside(__file__)
_templates.globals.update(
    MOST_SHOWN=MOST_SHOWN,
    ORGAN_INITIALS=ORGAN_INITIALS,
    ORGAN_LABELS=ORGAN_LABELS,
    href=href,
    isnan=math.isnan,
    name_of=_name,
    number=number,
    patient_href=live_patient_href,
    reasons=reasons,
    who=who,
    words=words,
)


def _template(name: str) -> jinja2.Template:
    return _templates.get_template(f"{name}.html")
