"""The subphenotypes tab."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from dash import html

from core.analyses.family import Group, Model, subphenotype_groups

from ..frame import Child, card, columns
from ..graph import Figure, axis, figure, graph, plain, vertical
from ..numbers import estimate_text
from ..states import empty
from ..table import column, table
from ..theme import CATEGORIES, SEQUENTIAL
from .survival import DASHES, group_survival, survival_note
from .words import at_hour, id_header, quartiles, shown_as

_MOST_COLUMNS = 600


def group_choices(model: Model) -> dict[str, str]:
    names = model.subphenotypes.names if model.subphenotypes else {}
    return {"all": "All subphenotypes"} | {str(n): f"Within {name}" for n, name in names.items()}


def subphenotype_view(model: Model, within: int | None, si: bool) -> list[Child]:
    """All subphenotypes or, `within` one, its subclusters."""
    found, groups = model.subphenotypes, subphenotype_groups(model, within)
    if found is None:
        return [empty("No subphenotypes", html.P("They need axes that do better than chance."))]
    who = "septic patients" if found.septic_only else "patients"
    count = sum(len(group.places) for group in groups)
    kind = ("subcluster" if within else "subphenotype") + "s" * (len(groups) != 1)
    top = [
        card(
            "Who had what",
            graph("families-radar", _radar(groups), label=f"Labels of the {kind}", height=380),
            note="The share of each group who were cases on each axis.",
        )
    ]
    if model.horizon.name:
        survival = graph(
            "families-group-survival",
            group_survival(model, groups),
            label=f"Survival of the {kind}",
            window="group-days",
            height=380,
        )
        top.append(card("Survival", survival, note=survival_note(model)))
    heat = graph(
        "families-heat", _heat_map(model, within), label="Axes of each patient", height=300
    )
    return [
        html.P(
            f"{count:,} {who}{at_hour(model)} fall into {len(groups)} "
            f"{kind}.{_range_sentence(model, groups)}",
            className="answer",
        ),
        columns(*top),
        card(
            "Each patient on each axis",
            heat,
            note=(
                "One column a patient, in the order of a Ward dendrogram; lines part the "
                f"{'subclusters' if within else 'subphenotypes and, dotted, their subclusters'}. "
                f"At most {_MOST_COLUMNS} are drawn."
            ),
        ),
        columns(
            card("Outcomes", groups_table("families-groups", model, groups)),
            card(
                "What sets each apart",
                _top_features(model, within, si),
                note="One against all, by SHAP importance. Medians with quartiles.",
            ),
            widths=(2, 3),
        ),
    ]


def groups_table(id: str, model: Model, groups: Sequence[Group]) -> html.Div:
    rows = pd.DataFrame(
        [
            (g.name, len(g.places), g.deaths, estimate_text(g.mortality, percent=True))
            for g in groups
        ],
        columns=["group", "patients", "deaths", "mortality"],
    )
    shown = [
        column("group", "Group", flex=3, minWidth=170),
        column("patients", "Patients", 0, minWidth=84),
    ]
    if model.horizon.name:
        shown += [
            column("deaths", "Deaths", 0, minWidth=78),
            column("mortality", f"Died {model.horizon.words} (95% CI)", flex=2, minWidth=140),
        ]
    return table(id, rows, shown, label="Outcomes of each group")


def _range_sentence(model: Model, groups: Sequence[Group]) -> str:
    known = sorted(
        (g for g in groups if np.isfinite(g.mortality.value)), key=lambda g: g.mortality.value
    )
    if len(known) < 2:
        return ""
    low, high = (
        f"{estimate_text(g.mortality, percent=True)} in “{g.name}”" for g in (known[0], known[-1])
    )
    return f" Death {model.horizon.words} runs from {low} to {high}."


def _radar(groups: Sequence[Group]) -> Figure:
    traces = []
    for number, group in enumerate(groups):
        titles, shares = [plain(title) for title in group.failing], list(group.failing.values())
        traces.append(
            {
                "type": "scatterpolar",
                "name": plain(group.name),
                "theta": titles + titles[:1],
                "r": shares + shares[:1],
                "mode": "lines+markers",
                "marker": {"size": 4},
                "line": {"color": CATEGORIES[number], "dash": DASHES[number]},
            }
        )
    polar = {
        "radialaxis": {
            "range": [0, 1],
            "tickformat": ".0%",
            "tickvals": [0.5, 1],
            "angle": 67,
            "tickangle": 67,
            "showline": False,
        },
        "angularaxis": {"type": "category", "direction": "clockwise"},
    }
    cases = [(g.name, title, 100 * share) for g in groups for title, share in g.failing.items()]
    numbers = pd.DataFrame(cases, columns=["Group", "Axis", "Cases (%)"])
    return figure(traces, table=numbers, polar=polar, legend={"y": 1.07}, margin={"t": 70, "b": 28})


def _heat_map(model: Model, within: int | None) -> Figure:
    assert model.subphenotypes
    peers, patients = model.peers_at(), model.subphenotypes.patients
    patients = patients[patients.subphenotype == within] if within else patients
    patients = patients[patients.patient_id.isin(peers.patients)].iloc[
        :: -(-len(patients) // _MOST_COLUMNS)
    ]
    rows, axes = peers.rows_of(patients.patient_id), model.space.informative_axes
    latent = peers.latent.iloc[rows][list(axes)]
    major = patients.subphenotype.astype(str).to_numpy()
    minor = (patients.subphenotype.astype(str) + "." + patients.subcluster.astype(str)).to_numpy()
    named = minor if within else major
    middles = pd.Series(np.arange(len(named))).groupby(named).mean()
    lines = [
        vertical(at - 0.5, width=2)
        if named[at] != named[at - 1]
        else vertical(at - 0.5, dash="dot")
        for at in range(1, len(minor))
        if minor[at] != minor[at - 1]
    ]
    cells = {
        "type": "heatmap",
        "z": latent.to_numpy().T.round(2).tolist(),
        "y": [plain(title) for title in axes.values()],
        "zmin": 0,
        "zmax": 1,
        "colorscale": SEQUENTIAL,
        "colorbar": {
            "tickformat": ".0%",
            "thickness": 10,
            "outlinewidth": 0,
            "title": {"text": "Probability", "side": "right"},
        },
        "hovertemplate": "%{y}: %{z:.0%}<extra></extra>",
    }
    groups = axis(
        "Subcluster" if within else "Subphenotype",
        tickvals=middles.to_numpy(),
        ticktext=list(middles.index),
        showgrid=False,
    )
    numbers = {
        id_header(model): peers.members.id.iloc[rows],
        "Subphenotype": patients.subphenotype.map(model.subphenotypes.names).to_numpy(),
        "Subcluster": minor,
        **{f"{title} axis (%)": 100 * latent[name] for name, title in axes.items()},
    }
    return figure(
        [cells],
        table=pd.DataFrame(numbers),
        xaxis=groups,
        yaxis={"autorange": "reversed", "type": "category", "showgrid": False},
        shapes=lines,
        margin={"t": 8},
    )


def _top_features(model: Model, within: int | None, si: bool) -> html.Div:
    assert model.subphenotypes
    rows = []
    for found in model.subphenotypes.top_features.itertuples():
        if within in (None, found.subphenotype):
            title, factor = shown_as(model, str(found.feature), si)
            inside, outside = (np.array(found[-6:]) * factor).reshape(2, 3)
            rows.append(
                (
                    found.subphenotype,
                    title,
                    quartiles(*inside),
                    quartiles(*outside),
                    found.importance,
                )
            )
    shown = [
        column("group", "Group", 0, minWidth=72),
        column("feature", "Measurement", flex=4, minWidth=180),
        column("inside", "In the group", flex=3, minWidth=140),
        column("outside", "In the others", flex=3, minWidth=140),
        column("importance", "SHAP", 2, minWidth=70),
    ]
    frame = pd.DataFrame(rows, columns=[made["field"] for made in shown])
    return table("families-top-features", frame, shown, label="Top features", visible_rows=10)
