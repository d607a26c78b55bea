"""What a move of a slider changes. assets/policy.js hands it out, the diagram first."""

import time
from typing import NamedTuple

from core.analyses.policy import Scenario, StayTrack
from core.errors import AtlasError

from ..graph import BLANK
from ..table import rows
from .diagram import state_diagram
from .ids import Id
from .ranking import diagram_sides, map_rows, ranking_rows
from .words import choice_sentence, differences

Answer = dict[str, object]


class Menus(NamedTuple):
    """The diagram's two actions, the state that its arrows leave, and the scenario compared."""

    left: str
    right: str
    arrows: str
    compare: str


def answer(
    track: StayTrack,
    hour: int,
    scenario: Scenario,
    reference: Scenario,
    menus: Menus,
    worse: str | None,
    link: str,
    about: str,
) -> Answer:
    """`worse` is the verdict if the policy was found worse. `link` shares the scenario."""
    model, belief = track.model, track.beliefs[hour]
    suspected, unwell = bool(track.signs.suspected[hour]), bool(track.unwell[hour])
    now, before = model.solved(scenario), model.solved(reference)
    ranked = now.ranked_beside(before, belief, suspected or unwell)
    sides = diagram_sides(ranked, menus.left, menus.right)
    props: dict[Id, dict[str, object]] = {
        Id.BAD_NUMBER: {"children": None},
        Id.RANKING: {"rowData": rows(ranking_rows(ranked, model.dynamics.fewest_patients))},
        Id.MAP: {"rowData": rows(map_rows(now, before))},
        Id.CHOICE_WORDS: {"children": worse or choice_sentence(now, belief, suspected, unwell)},
        Id.DIFFERENCES: {"children": differences(now, reference, menus.compare)},
        Id.SHARE: {"href": link},
    }
    diagram = state_diagram(model, belief, scenario, reference, sides, menus.arrows, about)
    moved = None if scenario == model.settings.scenario else scenario.document()
    return _stamped(props) | {"figure": diagram, "scenario": moved}


def refusal(error: AtlasError) -> Answer:
    """The last answer goes, since it may be of another patient or hour."""
    props: dict[Id, dict[str, object]] = {
        Id.BAD_NUMBER: {"children": str(error)},
        Id.RANKING: {"rowData": []},
        Id.MAP: {"rowData": []},
        Id.CHOICE_WORDS: {"children": None},
        Id.DIFFERENCES: {"children": None},
        Id.SHARE: {"href": None},
    }
    return _stamped(props) | {"figure": BLANK}


def _stamped(props: dict[Id, dict[str, object]]) -> Answer:
    """The time makes even a repeated answer arrive, which lets the next question go."""
    return {"at": time.time(), "props": {id.value: changed for id, changed in props.items()}}
