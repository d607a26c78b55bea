"""A whole cohort at one hour: on the radial map, or projected by PCA or UMAP."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from core.analyses.livemap import Positions, feature
from core.stats.embedding import Embedding

from ..graph import Figure, Trace, figure
from ..theme import ACCENT, FAINT, INK, translucent
from .radial import SYSTEM_COLOURS, SYSTEM_LABELS, marks, position, radial_figure, reach_for, trail
from .words import zone_name

PAIR_COLOURS = (ACCENT, "#8c8c8c")
_DENSITY_CELLS = 70


def headline(placed: Positions, hour: int) -> str:
    rows = placed.at(hour)
    known = rows[rows.distance.notna()]
    if known.empty:
        return f"At hour {hour}, none of the {len(rows):,} stays in the ICU has a distance."
    far = known[known.distance > known.healthy_edge]
    own = placed.model.settings.reference == "own"
    place = "are outside the reference zone"
    if own:
        place = "have moved away from their own baseline, or are in danger"
    text = f"At hour {hour}, {len(far):,} of {len(known):,} stays {place}"
    if len(far):
        leading = far.driver_organ.value_counts()
        system = SYSTEM_LABELS[leading.index[0]].lower()
        text += f"; the fullest sector is {system} ({leading.iloc[0]:,})"
    unplaced = len(rows) - len(known)
    return text + (f". {unplaced:,} more lack data." if unplaced else ".")


def radial_view(
    placed: Positions, hour: int, sofa: int | None, pair: Sequence[str | None]
) -> Figure:
    rows, edge = _shown(placed, hour, sofa), placed.model.healthy_edge
    reach = reach_for(np.array([placed.farthest]), edge)
    drawn = rows[rows.state >= 0]
    traces = [_density(rows, reach)] if len(drawn) < len(rows) else []
    traces.append(_crowd(drawn))
    for letter, stay_id, colour in zip("AB", pair, PAIR_COLOURS, strict=True):
        path = placed.path(stay_id, hour).dropna(subset="distance") if stay_id else rows[:0]
        if len(path) and path.hour.iloc[-1] == hour:
            distance, angle, owner = path[["distance", "angle", "stay"]].to_numpy().T
            traces += [trail(distance, angle, owner, colour, 2), _chosen(path[-1:], letter)]
    shown = radial_figure(traces, edge, reach, zone=zone_name(placed.model))
    # The few beyond the rim must stay in view.
    limit = max(1.14 * reach, 1.04 * rows.distance.to_numpy().max(initial=0))
    for axis in ("xaxis", "yaxis"):
        shown["layout"][axis]["range"] = [-limit, limit]
    return shown


def projected_view(
    placed: Positions,
    hour: int,
    sofa: int | None,
    pair: Sequence[str | None],
    umap: Embedding | None = None,
) -> Figure:
    """By PCA, unless a UMAP is given. The colours are the radial map's."""
    place = (umap or placed.projection).place
    everyone = umap.positions if umap else place(placed.states[:: len(placed.states) // 5000 + 1])
    rows = _shown(placed, hour, sofa)
    rows = rows[rows.state >= 0]

    def moved(trace: Trace, some: pd.DataFrame) -> Trace:
        x, y = place(placed.states[some.state.to_numpy()]).T.round(3)
        return trace | {"x": x, "y": y, "showlegend": False}

    traces = [moved(_crowd(rows), rows)] if len(rows) else []
    for letter, stay_id in zip("AB", pair, strict=True):
        if len(one := rows[rows.stay_id == stay_id]):
            traces.append(moved(_chosen(one, letter), one))
    key = {SYSTEM_LABELS[name]: colour for name, colour in SYSTEM_COLOURS.items()}
    traces += [
        {"name": name, "x": [None], "y": [None], "mode": "markers", "marker": {"color": colour}}
        for name, colour in (key | {zone_name(placed.model): FAINT}).items()
    ]
    titles = ["UMAP 1 (no unit)", "UMAP 2 (no unit)"] if umap else _component_titles(placed)
    xaxis, yaxis = (
        {"title": {"text": title}, "range": [values.min() - 1, values.max() + 1]}
        for title, values in zip(titles, everyone.T.astype(float), strict=True)
    )
    legend = {"itemclick": False, "itemdoubleclick": False}
    return figure(traces, xaxis=xaxis, yaxis=yaxis, legend=legend, uirevision=titles[0])


def _shown(placed: Positions, hour: int, sofa: int | None) -> pd.DataFrame:
    rows = placed.at(hour).dropna(subset="distance")
    return rows if sofa is None else rows[rows.sofa == sofa]


def _crowd(rows: pd.DataFrame) -> Trace:
    return marks(rows, 6 if len(rows) > 300 else 9, opacity=0.75, line={"width": 0})


def _chosen(row: pd.DataFrame, letter: str) -> Trace:
    trace = marks(row, 15, line={"color": INK, "width": 2})
    label = {
        "text": [letter],
        "textposition": "top center",
        "textfont": {"size": 16, "weight": 700},
    }
    return trace | label | {"name": f"Patient {letter}", "mode": "markers+text"}


def _density(rows: pd.DataFrame, reach: float) -> Trace:
    edges = np.linspace(-reach, reach, _DENSITY_CELLS + 1)
    x, y = position(rows.distance.to_numpy(), rows.angle.to_numpy())
    counts = np.histogram2d(y, x, [edges, edges])[0]
    return {
        "type": "heatmap",
        "name": "All stays",
        "x": edges,
        "y": edges,
        "z": counts,
        "colorscale": [[0, translucent(ACCENT, 0)], [1, translucent(ACCENT, 0.6)]],
        "zsmooth": "best",
        "showscale": False,
        "hoverinfo": "skip",
    }


def _component_titles(placed: Positions) -> list[str]:
    titles = []
    for number, loadings in enumerate(placed.projection.axes.T):
        strongest = np.argsort(-np.abs(loadings))[:3]
        labels = ", ".join(feature(placed.model.features[at]).label for at in strongest)
        share = placed.projection.explained[number]
        titles.append(f"Component {number + 1} (SD; {share:.0%} of variance): {labels}")
    return titles
