"""The radial map: the radius is the true distance, the direction the system that drives it."""

import math

import numpy as np
import pandas as pd

from core.analyses.livemap import SECTOR, SYSTEMS
from core.features.catalogue import OTHER

from ..downloads import STAY
from ..graph import Figure, Trace, figure, plain
from ..numbers import titled
from ..theme import (
    BETTER,
    FAINT,
    GRID,
    INK,
    MUTED,
    ORGAN_COLOURS,
    ORGAN_LABELS,
    SURFACE,
    translucent,
)
from .words import basis

Shape = dict[str, object]
"""One of a layout's shapes or annotations."""

SYSTEM_LABELS = {**ORGAN_LABELS, OTHER: "Systemic"}
SYSTEM_COLOURS = {**ORGAN_COLOURS, OTHER: "#8c8f3a"}
_ZONE_FILL, _ZONE_EDGE = translucent(BETTER, 0.12), translucent(BETTER, 0.7)


def radial_map(
    rows: pd.DataFrame, healthy_edge: float, wall: bool = False, download: bool = True
) -> Figure:
    """A mark for each stay at its last row, and a trail through the rows before it.

    `rows` come from `place`, in order of stay and hour. Optional columns: `label` is written by
    the mark, `link` becomes its `customdata` (else [stay id, hour]), and `stale` draws it hollow.
    A stay whose last row has no distance is not drawn.
    """
    owner = pd.factorize(rows.stay_id)[0]
    distance, angle = rows.distance.to_numpy(float), rows.angle.to_numpy(float)
    last = np.flatnonzero((np.diff(owner, append=-1) != 0) & np.isfinite(distance))
    drawn = np.isin(owner, owner[last]) & np.isfinite(distance)
    reach = reach_for(distance[drawn], healthy_edge)
    trails = trail(distance[drawn], angle[drawn], owner[drawn], translucent(FAINT, 0.55))
    traces = [trails, marks(rows.iloc[last], 17 if wall else 11, 18 if wall else 12)]
    table = marks_table(rows.iloc[last]) if download else None
    return radial_figure(traces, table, healthy_edge, reach, font=17 if wall else 12)


def reach_for(distances: np.ndarray, healthy_edge: float) -> float:
    """The rim, in steps so that it seldom moves."""
    return max(1.75, math.ceil(4 * max(distances.max(initial=0), healthy_edge) + 0.2) / 4)


def position(
    distance: np.ndarray | float, angle: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    turn = np.radians(angle)
    return np.round(distance * np.sin(turn), 3), np.round(distance * np.cos(turn), 3)


def unremarkable(rows: pd.DataFrame) -> np.ndarray:
    """The distance weighs many features, so one failing organ can lie inside the zone."""
    inside = rows.distance.to_numpy(float) <= rows.healthy_edge.to_numpy()
    return inside & ~rows.threatened.to_numpy(bool)


def marks(rows: pd.DataFrame, size: float, font: int = 12, **marker: object) -> Trace:
    """One point a row, in its system's colour; grey only inside the zone and with no threat."""
    distance, angle = rows.distance.to_numpy(float), rows.angle.to_numpy(float)
    x, y = position(distance, angle)
    colours = [
        FAINT if calm else SYSTEM_COLOURS[system]
        for system, calm in zip(rows.driver_organ.tolist(), unremarkable(rows), strict=True)
    ]
    ids = rows.stay_id.tolist()
    names = [plain(name) for name in (rows.label if "label" in rows else ids)]
    unused = rows.unused if "unused" in rows else [None] * len(rows)
    bases = map(basis, rows.measured, rows.features, unused)
    hover = [
        f"<b>{name}</b><br>Distance {far:.2f}<br>{plain(driver)}<br>{plain(rests_on)}"
        for name, far, driver, rests_on in zip(
            names, distance, rows.driver.fillna(""), bases, strict=True
        )
    ]
    places = [list(place) for place in zip(ids, rows.hour.tolist(), strict=True)]
    trace: Trace = {
        "name": "Patients",
        "x": x,
        "y": y,
        "mode": "markers",
        "marker": {"size": size, "color": colours, "line": {"color": SURFACE, "width": 1}} | marker,
        "hovertext": hover,
        "hoverinfo": "text",
        "customdata": rows.link.tolist() if "link" in rows else places,
    }
    if "stale" in rows:
        trace["marker"]["symbol"] = ["circle-open" if old else "circle" for old in rows.stale]
    if "label" in rows:
        trace |= {"mode": "markers+text", "text": names, "textposition": _free_sides(x, y)}
        trace["textfont"] = {"size": font, "color": INK, "weight": 600}
    return trace


def marks_table(rows: pd.DataFrame) -> pd.DataFrame:
    """What each mark says, in place of where it is drawn."""
    table = {
        **({"Bed": rows.label} if "label" in rows else {STAY: rows.stay_id}),
        "Hour": rows.hour,
        "Distance": rows.distance.round(3),
        "Edge of the zone": rows.healthy_edge.round(3),
        "Outside the zone": np.where(rows.distance > rows.healthy_edge, "yes", "no"),
        "Leading system": rows.driver_organ.map(SYSTEM_LABELS),
        "Headline": rows.driver,
        "Features used": rows.measured,
        "Out of": rows.features,
    }
    if "sofa" in rows:
        table[titled("sofa")] = rows.sofa
        table["SOFA may be higher"] = np.where(rows.sofa_at_least, "yes", "no")
    if "stale" in rows:
        table["Data are old"] = np.where(rows.stale, "yes", "no")
    return pd.DataFrame(table)


def trail(
    distance: np.ndarray, angle: np.ndarray, owner: np.ndarray, colour: str, width: float = 1.5
) -> Trace:
    """Where the mark was at each hour, leading up to it.

    When another system takes the lead the angle leaps, though the patient has hardly moved. So an
    hour that another system led keeps its distance, and takes the direction of the hour after it.
    """
    ends = np.flatnonzero(np.diff(owner, append=-1))
    sector = np.rint(angle / SECTOR) % len(SYSTEMS)
    mark = ends[np.searchsorted(ends, np.arange(len(owner)))]
    direction = pd.Series(angle).where(sector == sector[mark]).bfill().to_numpy()
    x, y = (np.insert(axis, ends + 1, np.nan) for axis in position(distance, direction))
    line = {"color": colour, "width": width}
    return {"name": "Trail", "x": x, "y": y, "mode": "lines", "line": line, "hoverinfo": "skip"}


def radial_figure(
    traces: list[Trace],
    table: pd.DataFrame | None,
    healthy_edge: float,
    reach: float,
    font: int = 12,
    zone: str = "Reference zone",
    about: str = "",
) -> Figure:
    """The traces over rings of equal distance, the sectors and the reference zone."""
    rings = np.arange(1, reach + 0.01, max(1, reach // 5))
    shapes = [
        _circle(healthy_edge, fillcolor=_ZONE_FILL, line={"color": _ZONE_EDGE, "width": 1.5}),
        *(_circle(radius, line={"color": GRID, "width": 1}) for radius in rings),
        *(shape for at in range(len(SYSTEMS)) for shape in _sector(at, healthy_edge, reach)),
    ]
    notes = [
        *(
            _note(f"{radius:.1f}", radius, 180, min(font - 1, 13))
            for radius in rings
            if radius < reach
        ),
        _zone_key(zone, min(font - 1, 13)),
        *(_system_name(at, reach, font) for at in range(len(SYSTEMS))),
    ]
    axis = {"visible": False, "range": [-1.14 * reach, 1.14 * reach]}
    return figure(
        traces,
        table=table,
        about=about,
        shapes=shapes,
        annotations=notes,
        xaxis=axis,
        yaxis={**axis, "scaleanchor": "x"},
        margin={"l": 0, "r": 0, "t": 0, "b": 0},
        showlegend=False,
        uirevision=reach,
    )


def _circle(radius: float, **style: object) -> Shape:
    box = {"x0": -radius, "x1": radius, "y0": -radius, "y1": radius}
    return {"type": "circle", "layer": "below", **box, **style}


def _sector(at: int, healthy_edge: float, reach: float) -> list[Shape]:
    """Its border with the next sector, and its stretch of the rim."""
    border = position(np.array([healthy_edge, reach]), (at + 0.5) * SECTOR)
    rim = position(reach, (at + np.linspace(-0.48, 0.48, 13)) * SECTOR)
    return [
        {
            "type": "path",
            "layer": "below",
            "path": "M" + "L".join(f"{x},{y}" for x, y in zip(*points, strict=True)),
            "line": {"color": colour, "width": width},
        }
        for points, colour, width in ((border, GRID, 1), (rim, SYSTEM_COLOURS[SYSTEMS[at]], 3))
    ]


def _system_name(at: int, reach: float, font: int) -> Shape:
    angle = at * SECTOR
    upright = (angle + 90) % 180 - 90
    name = _note(SYSTEM_LABELS[SYSTEMS[at]], 1.065 * reach, angle, font + 1, INK)
    return name | {"textangle": upright}


def _zone_key(zone: str, size: int) -> Shape:
    """In the zone's colours, but in a corner, since the zone itself is where most marks lie."""
    corner = {
        "xref": "paper",
        "yref": "paper",
        "x": 0,
        "y": 0,
        "xanchor": "left",
        "yanchor": "bottom",
    }
    colours = {"bgcolor": _ZONE_FILL, "bordercolor": _ZONE_EDGE, "borderpad": 3, "yshift": 2}
    return _note(zone.replace(" ", "<br>"), 0, 0, size, INK) | corner | colours


def _note(text: str, distance: float, angle: float, size: int, colour: str = MUTED) -> Shape:
    x, y = map(float, position(distance, angle))
    place = {"x": x, "y": y, "xanchor": "center", "yanchor": "middle", "showarrow": False}
    return {"text": text, "font": {"size": size, "color": colour}, **place}


def _free_sides(x: np.ndarray, y: np.ndarray) -> list[str]:
    """For each label, the side of its mark that lies farthest from other marks and labels."""
    sides = {"top center": 1j, "bottom center": -1j, "middle right": 1.3, "middle left": -1.3}
    points = x + 1j * y
    offsets = np.array(list(sides.values())) * 0.07 * max(2, np.abs(points).max(initial=0))
    labels, chosen = np.full(len(points), np.inf, complex), []
    for at, point in enumerate(points):
        taken = np.r_[np.delete(points, at), labels]
        room = np.abs((point + offsets)[:, None] - taken).min(axis=1)
        # Any side with room enough will do, so that labels do not hop about.
        best = int(np.minimum(room, 1.5 * abs(offsets[0])).argmax())
        labels[at] = point + offsets[best]
        chosen.append(list(sides)[best])
    return chosen
