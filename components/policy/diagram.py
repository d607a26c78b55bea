"""The state diagram: states from best to worst, with one action's arrows on each side."""

from collections.abc import Sequence

import numpy as np

from core.analyses.policy import DEATH, IN_ICU, Dynamics, Scenario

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

Side = tuple[int, str]
"""An action and its heading."""


def state_diagram(
    dynamics: Dynamics,
    belief: np.ndarray,
    scenario: Scenario,
    reference: Scenario,
    sides: Sequence[Side],
    source: str,
) -> Figure:
    """`source` is the state that arrows leave: its number, LIKELIEST or EVERY_STATE."""
    living: list[int] = np.flatnonzero(IN_ICU).tolist()
    named = {EVERY_STATE: living} | {str(state): [state] for state in living}
    sources = named.get(source, [int(belief.argmax())])
    hidden = {"visible": False, "fixedrange": True}
    return figure(
        [
            *_nodes(dynamics, belief, scenario, reference),
            *_arrows(dynamics, sides, sources),
            _headings(sides),
        ],
        xaxis={**hidden, "range": [-_REACH, _REACH]},
        yaxis={**hidden, "range": [9.5, -1.35]},
        margin={"l": 0, "r": 0, "t": 0, "b": 0},
        showlegend=False,
    )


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


def _arrows(dynamics: Dynamics, sides: Sequence[Side], sources: list[int]) -> list[Trace]:
    """Always the same traces, so that a redraw updates them in place."""
    names, alone = dynamics.framing.state_names, len(sources) == 1
    lines: dict[tuple[str, float], list[np.ndarray]] = {
        (colour, width): [np.empty((2, 0))]
        for colour in _COLOURS.values()
        for width in _WIDTHS.values()
    }
    tips, heads, labels, hovers = [], [], [], []
    for sign, (action, _) in zip((-1, 1), sides, strict=False):
        chances = dynamics.transition[action]
        fatal = alone & (np.arange(len(chances)) == DEATH)
        for at, target in np.argwhere((chances[sources] >= _FAINTEST[alone]) | fatal):
            source, chance = sources[at], chances[sources[at], target]
            colour, arc = _COLOURS[np.sign(target - source)], _arc(source, target, sign)
            width = next(width for limit, width in _WIDTHS.items() if chance < limit)
            lines[colour, width].append(np.c_[arc, [np.nan, np.nan]])
            heads.append((sign, arc[1, -1], colour, width))
            tips.append((sign, *arc[:, len(_TURN) // 2]))
            labels.append(percent(chance) if alone else "")
            hovers.append(
                f"{names[source]} → {names[target]}: <b>{percent(chance, 1)}</b><br>"
                f"on {plain(dynamics.framing.regimens.names[action])}<br>"
                f"{dynamics.arrow_patients[action, source, target]:,} of the "
                f"{dynamics.patients[action, source]:,} patients who had it in that state"
            )
    drawn = [
        dict(zip("xy", np.concatenate(arcs, axis=1).round(3), strict=True))
        | {"name": "arrows", "mode": "lines", "hoverinfo": "skip"}
        | {"line": {"color": colour, "width": width, "shape": "spline"}}
        for (colour, width), arcs in lines.items()
    ]
    arrowheads = {
        "name": "arrowheads",
        "x": [sign * (_EDGE + 0.05) for sign, *_ in heads],
        "y": [y for _, y, *_ in heads],
        "mode": "markers",
        "hoverinfo": "skip",
        "marker": {
            "symbol": ["triangle-left" if sign > 0 else "triangle-right" for sign, *_ in heads],
            "color": [colour for *_, colour, _ in heads],
            "size": [7 + width for *_, width in heads],
            "opacity": 1,
            "line": {"width": 0},
        },
    }
    probabilities = {
        "name": "probabilities",
        "x": [x for _, x, _ in tips],
        "y": [y for *_, y in tips],
        "mode": "markers+text",
        "marker": {"size": 5, "color": MUTED},
        "text": labels,
        "textposition": [
            "middle right" if (sign > 0) == (abs(x) < _LABEL_INSIDE) else "middle left"
            for sign, x, _ in tips
        ],
        "textfont": {"color": INK, "size": 11},
        "hovertext": hovers,
        "hoverinfo": "text",
    }
    return [*drawn, arrowheads, probabilities]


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
