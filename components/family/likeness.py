"""Who a family's members are, and why they are like the patient."""

import numpy as np
import pandas as pd
from dash import html

from core.analyses.family import Family

from ..graph import Figure, axis, error_bars, figure, plain
from ..table import column, patient_column, table
from ..theme import ACCENT, INK, MUTED, ORGAN_LABELS
from .words import digits, quartiles, shown_as, whose

_MOST_LABELS = 8
_AXIS_HEADERS = {
    "patient": "This patient (%)",
    "median": "Family median (%)",
    "lower": "Family lower quartile (%)",
    "upper": "Family upper quartile (%)",
    "others": "Median of all patients (%)",
}
_TRAIT_WIDTHS = {"In common": 110, "Patient": 64, "Family (quartiles)": 90, "All": 48}
_ORGAN_HEADERS = {f"sofa_{organ}": label for organ, label in ORGAN_LABELS.items()}


def axes_figure(family: Family) -> Figure:
    axes = family.axes()
    names = [plain(name) for name in axes.index]
    dots = {"y": names, "mode": "markers", "hovertemplate": "%{y}: %{x:.0%}"}
    traces = [
        {
            **dots,
            "name": "All patients",
            "x": axes.others.to_numpy(),
            "marker": {"symbol": "line-ns", "size": 14, "line": {"color": MUTED, "width": 2}},
        },
        {
            **dots,
            "name": "Family",
            "x": axes["median"].to_numpy(),
            "error_x": {
                **error_bars(axes["median"], axes.lower, axes.upper),
                "color": ACCENT,
                "thickness": 3,
                "width": 0,
            },
            "marker": {"color": ACCENT, "size": 10},
        },
        {
            **dots,
            "name": "This patient",
            "x": axes.patient.to_numpy(),
            "marker": {"symbol": "star", "color": INK, "size": 11},
        },
    ]
    return figure(
        traces,
        table=(100 * axes[list(_AXIS_HEADERS)]).rename(columns=_AXIS_HEADERS).rename_axis("Axis"),
        about=whose(family),
        xaxis=axis("Probability on the axis", tickformat=".0%", range=[-0.04, 1.04]),
        yaxis={"autorange": "reversed", "type": "category"},
    )


def traits_table(family: Family, si: bool) -> html.Div | html.P:
    traits = family.shared_traits()
    if traits.empty:
        return html.P(
            "No measurement sets this patient and family apart from the rest.", className="note"
        )
    rows = []
    for name, trait in traits.iterrows():
        title, factor = shown_as(family.model, str(name), si)
        own, others, *spread = trait[["patient", "others", "lower", "median", "upper"]] * factor
        arrow = "↑" if trait.high else "↓"
        cells = digits(own), quartiles(*spread), digits(others)
        rows.append((f"{arrow}\N{NO-BREAK SPACE}{title}", *cells))
    # The cells are text, which would sort 10 before 2.
    shown = [
        column(name, name, sortable=False, wrapText=True, autoHeight=True, minWidth=wide, flex=wide)
        for name, wide in _TRAIT_WIDTHS.items()
    ]
    frame = pd.DataFrame(rows, columns=list(_TRAIT_WIDTHS))
    label = f"What the family has in common. {whose(family)}"
    return table("families-in-common", frame, shown, label=label, visible_rows=len(rows))


def members_table(family: Family, cohort: str) -> html.Div:
    members, horizon = family.members(), family.model.horizon
    members["stay_id"] = members["id"]  # the name by which a download's audit finds stays
    shown = [
        patient_column(cohort, hour=family.peers.hour)
        if family.model.of_stays
        else column("id", "Sample"),
        column("distance", "Distance", 2),
    ]
    if horizon.name:
        members["fate"] = fates(members)
        shown.append(column("fate", f"Outcome {horizon.words}", minWidth=170))
    further = {"age": "Age", "sex": "Sex", **_ORGAN_HEADERS, "sofa_change": "SOFA change"}
    for name, header in further.items():
        if name in members and members[name].notna().any():
            shown.append(
                column(
                    name,
                    header,
                    0 if members[name].dtype.kind == "f" else None,
                    minWidth=104 if name in _ORGAN_HEADERS else 76,
                )
            )
    if len(shown) == 2:  # no survival and no SOFA: the labels are all that is known
        labels = family.peers.labels.iloc[family.places, :_MOST_LABELS].reset_index(drop=True)
        members = members.join(labels.add_prefix("label "))
        shown += [column(f"label {name}", name) for name in labels.columns]
    fields = [made["field"] for made in shown]
    label = f"Family members. {whose(family)}"
    return table("families-members", members[fields], shown, label=label, visible_rows=8)


def fates(members: pd.DataFrame) -> np.ndarray:
    day = members.days.map(lambda days: f" on day {int(days) + 1}" if pd.notna(days) else "")
    return np.select(
        [members.died, members.watched < 1], ["Died" + day, "Last seen" + day], "Alive"
    )
