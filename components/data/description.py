"""Table 1, and the course of a measure around the onset of sepsis."""

from typing import Any

import numpy as np
import pandas as pd
from dash import html

from components.graph import Figure, axis, band, figure, plain, vertical
from components.numbers import unit_text
from components.table import column, table
from components.theme import CATEGORIES
from core.cohorts.alignment import PRESSORS
from core.cohorts.baseline import Line, printed
from core.cohorts.groups import EVERYONE
from core.concepts.own import NOTHING_OWN, Own
from core.concepts.units import display_unit
from core.concepts.variables import VARIABLES

_DERIVED = {"sofa": ("SOFA", "points"), PRESSORS: ("Norepinephrine equivalent", "µg/kg/min")}
_HOVER = "%{y:.3~r} (%{customdata[0]:.3~r} to %{customdata[1]:.3~r}), n = %{customdata[2]:,}"
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")


def measure_label(measure: str, own: Own = NOTHING_OWN) -> str:
    return _DERIVED[measure][0] if measure in _DERIVED else own.label(measure)


def table_one(lines: list[Line], sizes: dict[str, int], si: bool) -> html.Div:
    """`sizes` has the number of stays in all, and then in each group."""
    fixed: dict[str, Any] = {"sortable": False}
    widest = max((len(line.section) for line in lines), default=0)  # it may name the anchor
    columns = [
        column("section", "Section", flex=0.7, minWidth=20 + 7 * widest, **fixed),
        column("label", "Characteristic", flex=2.2, minWidth=250, **fixed),
        *(
            column(
                f"group{n}",
                f"{name} (n\u00a0=\u00a0{size:,})",
                flex=1.4,
                minWidth=145,
                type="rightAligned",
                **fixed,
            )
            for n, (name, size) in enumerate(sizes.items())
        ),
        *(
            [column("difference", "SMD", 2, flex=0.6, minWidth=65, **fixed)]
            if len(sizes) == 3
            else []
        ),
        column("missing", "Missing", 0, flex=0.7, minWidth=75, **fixed),
    ]
    return table(
        "describe-grid",
        printed(lines, sizes[EVERYONE], si),
        columns,
        label="Table 1",
        visible_rows=40,
        rowClassRules={"section-start": "params.data.section"},
    )


def onset_figure(
    measure: str, courses: dict[str, pd.DataFrame], si: bool, own: Own = NOTHING_OWN
) -> Figure:
    if measure in VARIABLES:
        unit, factor = display_unit(measure, si)
    else:
        unit, factor = (
            _DERIVED[measure][1] if measure in _DERIVED else own.variable(measure).unit,
            1,
        )
    unit = unit if measure in _DERIVED else unit_text(unit)
    bands, lines = [], []
    for (group, course), colour, dash in zip(courses.items(), CATEGORIES, _DASHES, strict=False):
        name, counted = plain(group), course[course.n > 0]
        line = {"color": colour, "dash": dash}
        low, median, high = (course[part].to_numpy() * factor for part in ("low", "median", "high"))
        if len(courses) <= 3:
            bands += band(course.hour, low, high, colour, name)
        lines += [
            {
                "x": course.hour.to_numpy(),
                "y": median,
                "customdata": np.column_stack([low, high, course.n]),
                "name": name,
                "mode": "lines",
                "line": line,
                "hovertemplate": _HOVER,
            },
            {
                "x": counted.hour.to_numpy(),
                "y": counted.n.to_numpy(),
                "name": f"{name}, stays",
                "yaxis": "y2",
                "mode": "lines",
                "line": {**line, "width": 1.5},
                "showlegend": False,
                "hoverinfo": "skip",
            },
        ]
    headers = {"median": "Median", "low": "Lower quartile", "high": "Upper quartile"}
    title = measure_label(measure, own) + f" ({unit})" * bool(unit)
    rows = pd.concat(courses, names=["Group"]).reset_index("Group").query("n > 0")
    numbers = {
        "Group": rows.Group,
        "Hours from onset": rows.hour,
        **{f"{header}: {title}": rows[part] * factor for part, header in headers.items()},
        "Stays": rows.n,
    }
    return figure(
        bands + lines,
        table=pd.DataFrame({header: column.to_numpy() for header, column in numbers.items()}),
        xaxis=axis("Hours from the onset of sepsis", dtick=12, anchor="y2"),
        yaxis=axis(plain(title), domain=[0.27, 1]),
        yaxis2=axis("Stays", domain=[0, 0.2], rangemode="tozero", nticks=3),
        shapes=[vertical(0)],
        hovermode="x unified",
        showlegend=True,
    )
