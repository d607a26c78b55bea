"""How the clusters were fitted: the elbow, and the fuzzy sets over a histogram."""

import numpy as np
import pandas as pd

from core.analyses.timelines import Clustering, Kind, SetOverview
from core.concepts.variables import VARIABLES

from ..graph import Figure, axis, figure, plain
from ..numbers import number
from ..theme import ACCENT, BETTER, CAUTION, FAINT, INK, MUTED, translucent
from .colours import LEVEL_COLOURS
from .words import column_label, in_units, level_ranges, unit_factor

_LOWEST, *_, _HIGHEST = LEVEL_COLOURS[Kind.MONITORING]
_SET_LINES = (_LOWEST, "#56b4e9", MUTED, CAUTION, _HIGHEST)
_COUNT, _COST = "Number of clusters", "Columns unlike the mode, on average"


def elbow_figure(clustering: Clustering) -> Figure:
    k, cost = np.arange(1, len(clustering.costs) + 1), clustering.costs
    hover = "%{x} clusters: %{y:.2f}<extra></extra>"

    def mark(name: str, at: int, **marker: object) -> dict[str, object]:
        return {
            "name": f"{name}: {at}",
            "x": [at],
            "y": [cost[at - 1]],
            "mode": "markers",
            "marker": marker,
            "hoverinfo": "skip",
        }

    return figure(
        [
            {
                "name": "Cost",
                "x": k,
                "y": cost,
                "mode": "lines+markers",
                "line": {"color": MUTED},
                "marker": {"size": 4},
                "hovertemplate": hover,
                "showlegend": False,
            },
            mark("Elbow", clustering.elbow, symbol="circle-open", size=16, color=INK),
            mark("In use", clustering.k, size=9, color=ACCENT),
        ],
        table=pd.DataFrame(
            {_COUNT: k, _COST: cost, "Elbow": k == clustering.elbow, "In use": k == clustering.k}
        ),
        about=clustering.kind.capitalize(),
        xaxis=axis(_COUNT, tickformat="d"),
        yaxis=axis(_COST),
    )


def sets_figure(clustering: Clustering, overview: SetOverview, name: str, si: bool) -> Figure:
    kind, sets, title = (
        clustering.kind,
        clustering.sets_of(name),
        column_label(clustering, name, si),
    )
    therapy, factor = kind is Kind.THERAPY, unit_factor(clustering, name, si)
    counts, edges = overview.histograms[name]
    ends = [min(edges[0], sets.limits[0, 0]), max(edges[-1], sets.limits[-1, 1])]
    corners = np.unique([*ends, *sets.spaced(49 if sets.log_shift else 13)])
    written = (lambda days: number(days, 1)) if therapy else in_units(clustering, name, si)
    words, records = kind.level_words[1:], f"{kind.record.capitalize()}s"
    named = [
        f"{word}: {span}" for word, span in zip(words, level_ranges(sets, written, ""), strict=True)
    ]
    middles = (edges[:-1] + edges[1:]) / 2
    degrees = pd.DataFrame(sets.memberships(middles), columns=[f"Degree in {one}" for one in named])
    bars = {
        "type": "bar",
        "name": records,
        "x": middles * factor,
        "y": counts,
        "marker": {"color": translucent(FAINT, 0.55)},
        "showlegend": False,
    }
    lines = [
        {
            "name": legend,
            "x": corners * factor,
            "y": degree,
            "yaxis": "y2",
            "mode": "lines",
            "line": {"color": colour},
            "hoverinfo": "name",
            "hoverlabel": {"namelength": -1},
        }
        for legend, degree, colour in zip(
            named, sets.memberships(corners).T, _SET_LINES, strict=True
        )
    ]
    peaks = {
        "x": sets.spaced(len(words)) * factor,
        "y": np.ones(len(words)),
        "yaxis": "y2",
        "text": [""] * len(words) if sets.log_shift else words,  # or the low ones would overlap
        "mode": "text",
        "textposition": "top center",
        "textfont": {"size": 11, "color": INK},
        "cliponaxis": False,
        "hoverinfo": "skip",
        "showlegend": False,
    }
    shapes = []
    if name in VARIABLES and not therapy and (normal := VARIABLES[name].normal):
        low, high = np.clip(normal, *ends) * factor
        label = {
            "text": "usual adult range",
            "textposition": "top center",
            "font": {"size": 11, "color": MUTED},
        }
        shapes = [
            {
                "type": "rect",
                "x0": low,
                "x1": high,
                "y0": 0,
                "y1": 1,
                "yref": "paper",
                "fillcolor": translucent(BETTER, 0.1),
                "line": {"width": 0},
                "layer": "below",
                "label": label,
            }
        ]
    return figure(
        [bars, *lines, peaks],
        table=pd.DataFrame({title: middles * factor, records: counts}).join(degrees),
        about=clustering.label(name),
        shapes=shapes,
        bargap=0.05,
        xaxis=axis(plain(title), showgrid=False),
        yaxis=axis(records, showgrid=False, range=[0, counts.max() * 1.22]),
        yaxis2=axis(
            "Degree of membership",
            overlaying="y",
            side="right",
            range=[0, 1.22],
            showgrid=False,
            tickmode="linear",
            dtick=0.5,
        ),
    )
