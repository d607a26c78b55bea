"""What a move of a slider changes. assets/policy.js hands it out, the diagram first."""

import time
from typing import Any

import numpy as np
import orjson

from core.analyses.policy import Model, Scenario
from core.errors import AtlasError

from ..table import rows
from ..url import href
from .diagram import state_diagram
from .ids import Id
from .ranking import diagram_sides, map_rows, ranking_rows
from .words import choice_sentence, differences


def answer(
    model: Model,
    cohort: str,
    scenario: Scenario,
    compared: tuple[str, Scenario],
    moment: dict[str, Any],
    menus: tuple[str, str, str],
) -> dict[str, Any]:
    """`moment` holds the patient's belief, and the verdict if the policy was found worse.

    `menus` holds the diagram's two actions and source.
    """
    (name, reference), (left, right, source) = compared, menus
    now, before = model.solved(scenario), model.solved(reference)
    belief, suspected = np.array(moment["belief"]), moment["suspected"]
    ranked = now.ranked_beside(before, belief, suspected or moment["unwell"])
    sides, text = diagram_sides(ranked, left, right), orjson.dumps(scenario).decode()
    choice = moment["worse"] or choice_sentence(now, belief, suspected, moment["unwell"])
    props: dict[Id, Any] = {
        Id.PROBLEM: {"children": None},
        Id.RANKING: {"rowData": rows(ranking_rows(ranked, model.dynamics.fewest_patients))},
        Id.MAP: {"rowData": rows(map_rows(now, before))},
        Id.CHOICE_WORDS: {"children": choice},
        Id.DIFFERENCES: {"children": differences(now, reference, name)},
        Id.SHARE: {"href": href("/policy", cohort=cohort, scenario=text)},
    }
    return _stamped(props) | {
        "figure": state_diagram(model.dynamics, belief, scenario, reference, sides, source),
        "scenario": None if scenario == model.settings.scenario else text,
    }


def refusal(error: AtlasError) -> dict[str, Any]:
    stale = f"{error} The figures still show the last values that made sense."
    return _stamped({Id.PROBLEM: {"children": stale}})


def _stamped(props: dict[Id, Any]) -> dict[str, Any]:
    """The time makes even a repeated answer arrive, which lets the next question go."""
    return {"at": time.time(), "props": {id.value: changed for id, changed in props.items()}}
