"""The state diagram: states from best to worst, with one action's arrows on each side."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from core.analyses.policy import DEATH, IN_ICU, Dynamics, Model, Scenario

from ..graph import Figure, Trace, figure, plain
from ..numbers import percent
from ..theme import ACCENT, BETTER, FAINT, INK, MUTED, WORSE, translucent
from .words import STATE_COLOURS, amount, belief_percent

LIKELIEST, EVERY_STATE = "likeliest", "all"
_EDGE, _HALF_HEIGHT, _REACH = 1.0, 0.41, 2.3
_WIDTHS = {0.1: 1.2, 0.3: 2.6, 1.01: 4.5}
"""An arrow's width, for probabilities under each limit."""
_FAINTEST = {True: 0.005, False: 0.15}
"""The least probability drawn, from one state and from all. One state's deaths always show."""
_COLOURS = {-1: BETTER, 0: MUTED, 1: WORSE}
_TURN = np.linspace(0, np.pi, 21)
_LABEL_INSIDE = 1.3
"""An arrow that swings wider than this has its label on the inner side."""
_HEADERS = (
    *("State", "Belief (%)", "Reward", "Action", "Next state", "Chance of the next state (%)"),
    *("Patients who moved so", "Patients who had the action in the state"),
)

Side = tuple[int, str]
"""An action and its heading."""


class _Arrow(NamedTuple):
    sign: int
    """-1 on the left, 1 on the right."""
    action: int
    source: int
    target: int
    chance: float
    arc: np.ndarray

    @property
    def colour(self) -> str:
        return _COLOURS[np.sign(self.target - self.source)]

    @property
    def width(self) -> float:
        return next(width for limit, width in _WIDTHS.items() if self.chance < limit)


def state_diagram(
    model: Model,
    belief: np.ndarray,
    scenario: Scenario,
    reference: Scenario,
    sides: Sequence[Side],
    source: str,
    about: str = "",
) -> Figure:
    """`source` is the state that arrows leave: its number, LIKELIEST or EVERY_STATE."""
    living: list[int] = np.flatnonzero(IN_ICU).tolist()
    named = {EVERY_STATE: living} | {str(state): [state] for state in living}
    sources = named.get(source, [int(belief.argmax())])
    arrows = list(_arrows(model.dynamics, sides, sources))
    hidden = {"visible": False, "fixedrange": True}
    return figure(
        [
            *_nodes(model.dynamics, belief, scenario, reference),
            *_lines(arrows),
            _arrowheads(arrows),
            _probabilities(model, arrows, labelled=len(sources) == 1),
            _headings(sides),
        ],
        table=_table(model, belief, scenario, arrows),
        about=about,
        xaxis={**hidden, "range": [-_REACH, _REACH]},
        yaxis={**hidden, "range": [9.5, -1.35]},
        margin={"l": 0, "r": 0, "t": 0, "b": 0},
        showlegend=False,
    )


def _table(
    model: Model, belief: np.ndarray, scenario: Scenario, arrows: list[_Arrow]
) -> pd.DataFrame:
    """A row for each arrow, and one for each state that no arrow leaves."""
    names, actions = model.dynamics.framing.state_names, model.dynamics.framing.regimens.names
    rows: list[tuple[object, ...]] = []
    for state, name in enumerate(names):
        node = name, 100 * belief[state], scenario.rewards[state]
        leaving: list[tuple[object, ...]] = [
            (*node, actions[a.action], names[a.target], 100 * a.chance, *_patients(model, a))
            for a in arrows
            if a.source == state
        ]
        rows += leaving or [(*node, *[None] * (len(_HEADERS) - len(node)))]
    return pd.DataFrame(rows, columns=_HEADERS)


def _patients(model: Model, arrow: _Arrow) -> tuple[int, int]:
    """Those who moved along it, of those who had its action in its state."""
    start = arrow.action, arrow.source
    return model.overview.arrow_patients[*start, arrow.target], model.overview.patients[start]


def _boxes(states: np.ndarray, shares: np.ndarray | float, **look: object) -> Trace:
    """Rectangles that fill those shares of their states' nodes, from the left."""
    across = np.array([0, 1, 1, 0, 0, np.nan]) * np.broadcast_to(shares, states.shape)[:, None]
    down = np.array([-1, -1, 1, 1, -1, np.nan]) * _HALF_HEIGHT + states[:, None]
    place = {"x": (_EDGE * (2 * across - 1)).ravel(), "y": down.ravel()}
    return {**place, "mode": "lines", "hoverinfo": "skip", **look}


def _nodes(
    dynamics: Dynamics, belief: np.ndarray, scenario: Scenario, reference: Scenario
) -> list[Trace]:
    states, names = np.arange(len(belief)), dynamics.framing.state_names
    moved = np.array(scenario.rewards) != reference.rewards
    labels, hovers = [], []
    for state, name in enumerate(names):
        share = f" <b>{belief_percent(belief[state])}</b>" if belief[state] >= 0.005 else ""
        was = f", <b>was {amount(reference.rewards[state])}</b>" if moved[state] else ""
        reward = f"{amount(scenario.rewards[state])}{was}"
        labels.append(f'{name}{share}<br><span style="font-size:10.5px">{reward}</span>')
        hovers.append(f"{name}: belief {belief_percent(belief[state])}, reward {reward}")
    filled = {"fill": "toself", "fillcolor": translucent(ACCENT, 0.3), "line": {"width": 0}}
    swatches = {"symbol": "square", "size": 9, "color": STATE_COLOURS}
    return [
        _boxes(states, belief, name="belief", **filled),
        _boxes(states, 1.0, name="nodes", line={"color": FAINT, "width": 1}),
        _boxes(states[moved], 1.0, name="changed", line={"color": ACCENT, "width": 2.5}),
        {
            "name": "states",
            "x": np.zeros(len(states)),
            "y": states,
            "mode": "text",
            "text": labels,
            "textfont": {"color": INK},
            "hovertext": hovers,
            "hoverinfo": "text",
        },
        {
            "name": "colours",
            "x": np.full(len(states), -0.9 * _EDGE),
            "y": states + 0.2,
            "mode": "markers",
            "marker": swatches,
            "hoverinfo": "skip",
        },
    ]


def _arc(source: int, target: int, sign: int) -> np.ndarray:
    """(x, y) rows of a half ellipse beside the nodes; longer moves swing wider."""
    way = np.sign(target - source)
    start, end = (source + 0.3 * way, target - 0.1 * way) if way else (source - 0.17, source + 0.17)
    width = 0.14 + 0.39 * abs(target - source) ** 0.5
    y = start + (end - start) * (1 - np.cos(_TURN)) / 2
    return np.stack([sign * (_EDGE + 0.02 + width * np.sin(_TURN).clip(0) ** 0.6), y])


def _arrows(dynamics: Dynamics, sides: Sequence[Side], sources: list[int]) -> Iterator[_Arrow]:
    alone = len(sources) == 1
    for sign, (action, _) in zip((-1, 1), sides, strict=False):
        chances = dynamics.transition[action, sources]
        fatal = alone & (np.arange(chances.shape[1]) == DEATH)
        for at, target in np.argwhere((chances >= _FAINTEST[alone]) | fatal):
            arc = _arc(sources[at], target, sign)
            yield _Arrow(sign, action, sources[at], target, chances[at, target], arc)


def _lines(arrows: list[_Arrow]) -> list[Trace]:
    """Always the same traces, so that a redraw updates them in place."""
    lines: dict[tuple[str, float], list[np.ndarray]] = {
        (colour, width): [np.empty((2, 0))]
        for colour in _COLOURS.values()
        for width in _WIDTHS.values()
    }
    for arrow in arrows:
        lines[arrow.colour, arrow.width].append(np.c_[arrow.arc, [np.nan, np.nan]])
    return [
        dict(zip("xy", np.concatenate(arcs, axis=1).round(3), strict=True))
        | {"name": "arrows", "mode": "lines", "hoverinfo": "skip"}
        | {"line": {"color": colour, "width": width, "shape": "spline"}}
        for (colour, width), arcs in lines.items()
    ]


def _arrowheads(arrows: list[_Arrow]) -> Trace:
    return {
        "name": "arrowheads",
        "x": [arrow.sign * (_EDGE + 0.05) for arrow in arrows],
        "y": [arrow.arc[1, -1] for arrow in arrows],
        "mode": "markers",
        "hoverinfo": "skip",
        "marker": {
            "symbol": ["triangle-left" if arrow.sign > 0 else "triangle-right" for arrow in arrows],
            "color": [arrow.colour for arrow in arrows],
            "size": [7 + arrow.width for arrow in arrows],
            "opacity": 1,
            "line": {"width": 0},
        },
    }


def _probabilities(model: Model, arrows: list[_Arrow], labelled: bool) -> Trace:
    names, actions = model.dynamics.framing.state_names, model.dynamics.framing.regimens.names
    tips = [arrow.arc[:, len(_TURN) // 2] for arrow in arrows]
    return {
        "name": "probabilities",
        "x": [x for x, _ in tips],
        "y": [y for _, y in tips],
        "mode": "markers+text",
        "marker": {"size": 5, "color": MUTED},
        "text": [percent(arrow.chance) if labelled else "" for arrow in arrows],
        "textposition": [
            "middle right" if (x > 0) == (abs(x) < _LABEL_INSIDE) else "middle left"
            for x, _ in tips
        ],
        "textfont": {"color": INK, "size": 11},
        "hovertext": [
            f"{names[arrow.source]} → {names[arrow.target]}: <b>{percent(arrow.chance, 1)}</b><br>"
            f"on {plain(actions[arrow.action])}<br>"
            f"{moved:,} of the {had:,} patients who had it in that state"
            for arrow in arrows
            for moved, had in [_patients(model, arrow)]
        ],
        "hoverinfo": "text",
    }


def _headings(sides: Sequence[Side]) -> Trace:
    return {
        "name": "actions",
        "x": [-_REACH, _REACH][: len(sides)],
        "y": [-0.9] * len(sides),
        "mode": "text",
        "text": [heading for _, heading in sides],
        "textposition": ["middle right", "middle left"][: len(sides)],
        "textfont": {"color": INK},
        "hoverinfo": "skip",
    }
