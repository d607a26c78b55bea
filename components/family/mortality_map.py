"""The mortality map, with one patient's family lit up."""

import numpy as np
import pandas as pd

from core.analyses.family import Family, Mapped, Model
from core.stats.embedding import Embedding, Projection

from ..graph import Figure, Trace, axis, figure, plain
from ..theme import ACCENT, CATEGORIES, INK, SURFACE
from .words import id_header, whose

SYMBOLS = ("circle", "square", "triangle-up", "cross", "x", "triangle-down", "pentagon", "hexagram")
_SCALE = [[0, "#9fb4c7"], [0.35, "#e6b845"], [0.7, "#e0701a"], [1, "#b3261e"]]
_EARLY_SHARE = "Deaths by day 7, of those by day 30"


def colourings(model: Model) -> dict[str, str]:
    found = {"mortality": f"Family mortality {model.horizon.words}"} if model.horizon.name else {}
    if model.subphenotypes:
        found["subphenotype"] = "Subphenotype"
    return found | {name: f"{title} axis" for name, title in model.space.informative_axes.items()}


def map_figure(
    family: Family,
    drawn: Mapped,
    newcomers: Mapped | None,
    projection: Projection | Embedding,
    colouring: str,
) -> Figure:
    """`customdata` is an id and whether it is new."""
    model, points = family.model, family.peers.points
    kind = "UMAP" if isinstance(projection, Embedding) else "Principal component"
    traces, tables = [], []
    for new, mapped in ((False, drawn), (True, newcomers)):
        if mapped is not None and len(mapped.rows):
            places = projection.place(mapped.points)
            traces += _patients(model, mapped.rows, places, colouring, new)
            numbers = _numbers(model, mapped.rows, colouring)
            tables.append(_placed(numbers, "New patient" if new else "Database", kind, places))
    members, own = projection.place(points[family.places]), projection.place(family.point)
    ring = {"symbol": "circle-open", "size": 10, "color": ACCENT, "line": {"width": 1.5}}
    star = {"symbol": "star", "size": 20, "color": INK, "line": {"color": SURFACE, "width": 1.5}}
    ids = family.peers.members.id.iloc[family.places]
    traces += [
        {
            **_dots(members),
            **_identified(ids, False),
            "name": "Family",
            "marker": ring,
            "hovertemplate": "%{text}<extra>Family</extra>",
        },
        {**_dots(own), "name": "This patient", "marker": star, "hoverinfo": "skip"},
    ]
    for role, names, places in (
        ("Family", ids, members),
        ("This patient", [family.summary.id], own),
    ):
        tables.append(_placed(pd.DataFrame({id_header(model): names}), role, kind, places))
    axes = {
        axis: {
            "title": {"text": f"{kind} {number} (no unit)"},
            "showticklabels": False,
            "showgrid": False,
        }
        for number, axis in enumerate(("xaxis", "yaxis"), start=1)
    }
    bar = {"tickformat": ".0%", "thickness": 10, "len": 0.8, "outlinewidth": 0}
    bar["title"] = {"text": plain(colourings(model).get(colouring, "")), "side": "right"}
    top = max(drawn.rows.mortality.max(), 0.05) if colouring == "mortality" else 1
    scale = {"colorscale": _SCALE, "cmin": 0, "cmax": top, "colorbar": bar}
    return figure(
        traces,
        table=pd.concat(tables),
        about=whose(family),
        **axes,
        coloraxis=scale,
        uirevision=kind,
        margin={"l": 28, "b": 32},
    )


def timing_figure(model: Model, drawn: pd.DataFrame) -> Figure:
    timed = drawn[drawn.early_death_ratio.notna()]
    places = timed[["mortality", "early_death_ratio"]].to_numpy()
    numbers = _numbers(model, timed, "subphenotype")
    numbers[f"{_EARLY_SHARE} (%)"] = 100 * timed.early_death_ratio
    return figure(
        _patients(model, timed, places, "subphenotype" if model.subphenotypes else "", new=False),
        table=numbers,
        xaxis=axis(f"Family mortality {model.horizon.words}", tickformat=".0%", rangemode="tozero"),
        yaxis=axis(_EARLY_SHARE, tickformat=".0%", range=[-0.04, 1.04]),
    )


def _patients(
    model: Model, rows: pd.DataFrame, places: np.ndarray, colouring: str, new: bool
) -> list[Trace]:
    name = "New patients" if new else "Database"
    marker = (
        {"size": 7, "line": {"color": INK, "width": 0.8}} if new else {"size": 6, "opacity": 0.8}
    )

    def trace(which: np.ndarray, name: str, **look: object) -> Trace:
        part = rows[which]
        told = [
            f"{deaths} of {size} in the family died {model.horizon.words}"
            if model.horizon.name
            else ""
            for deaths, size in zip(part.deaths.tolist(), part.family_size.tolist(), strict=True)
        ]
        return {
            **_dots(places[which]),
            **_identified(part.id, new),
            "name": name,
            "hovertext": told,
            "hovertemplate": "%{text}<br>%{hovertext}<extra></extra>",
            "marker": {**marker, **look},
        }

    if colouring == "subphenotype" and model.subphenotypes:
        return [
            trace(
                (rows.subphenotype == n).to_numpy(),
                plain(title),
                color=CATEGORIES[n - 1],
                symbol=SYMBOLS[n - 1],
            )
            | {"showlegend": not new}
            for n, title in model.subphenotypes.names.items()
        ]
    look = (
        {"color": rows[colouring].to_numpy(), "coloraxis": "coloraxis"} if colouring in rows else {}
    )
    everyone = trace(np.ones(len(rows), bool), name, symbol="diamond" if new else "circle", **look)
    return [everyone | {"showlegend": False}]


def _numbers(model: Model, rows: pd.DataFrame, colouring: str) -> pd.DataFrame:
    """What each patient's dot tells by its colour, and under the pointer."""
    titles, numbers = colourings(model), pd.DataFrame({id_header(model): rows.id})
    if model.horizon.name:
        numbers["Deaths in their family"] = rows.deaths.astype("Int64")
        numbers["Family size"] = rows.family_size.astype("Int64")
        numbers[f"{titles['mortality']} (%)"] = 100 * rows.mortality
    if colouring == "subphenotype" and model.subphenotypes:
        numbers[titles[colouring]] = rows.subphenotype.map(model.subphenotypes.names)
    elif colouring in titles:
        numbers[f"{titles[colouring]} (%)"] = 100 * rows[colouring]
    return numbers


def _placed(numbers: pd.DataFrame, role: str, kind: str, places: np.ndarray) -> pd.DataFrame:
    across, up = places.T
    return numbers.assign(**{"Drawn as": role, f"{kind} 1": across, f"{kind} 2": up})


def _dots(places: np.ndarray) -> Trace:
    return {"x": places[:, 0].round(4), "y": places[:, 1].round(4), "mode": "markers"}


def _identified(ids: pd.Series, new: bool) -> Trace:
    names = ids.tolist()
    return {"customdata": [[name, new] for name in names], "text": [plain(name) for name in names]}
