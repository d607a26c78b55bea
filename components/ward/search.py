"""Finding a present patient by name, record number or date of birth."""

from collections.abc import Mapping
from typing import NamedTuple

from core.ward.beds import Bed
from core.ward.board import Board
from core.ward.namesakes import answers_to
from core.ward.persons import Person

from ..patient import who
from ..patient_links import live_patient_href
from ..templating import templates_beside

LONGEST = 100
_templates = templates_beside(__file__)


class Match(NamedTuple):
    ward: str
    bed: Bed
    person: Person


def matches(text: str, board: Board, persons: Mapping[str, Person]) -> list[Match]:
    return [
        Match(board.ward, bed, one)
        for bed in board.in_order("bed")
        if (one := persons.get(bed.stay_id))
        and answers_to(text, one.name, one.record_number, one.born, who.born(one))
    ]


def listed(found: list[Match]) -> str:
    return _templates.get_template("found.html").render(
        found=found, who=who, href=live_patient_href
    )
