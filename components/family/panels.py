"""The panels tab: what each axis reads, how well, and the septic-shock split."""

import numpy as np
import pandas as pd
from dash import html

from core.analyses.family import Model, Panel, shock_split
from core.concepts.proteins import accession
from core.sources.samples.names import made_distinct
from core.stats.verdict import Verdict

from ..frame import Child, card, columns
from ..graph import Figure, Trace, axis, error_bars, figure, graph, plain, segment
from ..numbers import estimate_text
from ..states import empty
from ..table import column, table
from ..theme import ACCENT, CATEGORIES, FAINT, INK, MUTED, ORGAN_COLOURS, WORSE
from .subphenotypes import groups_table
from .survival import DASHES, group_survival, survival_note

_IMPORTANCE = "Mean |SHAP| (log odds)"
_MOST_NAMED = 90
_LONGEST_NAME = 29


def named_panels(model: Model) -> dict[str, Panel]:
    """Those that beat chance come first."""
    axes = {panel.contrast.title: panel for panel in model.space.axes}
    axes |= {f"{panel.contrast.title} classifier": panel for panel in model.space.classifiers}
    return dict(sorted(axes.items(), key=lambda named: named[1].standing is not Verdict.BETTER))


def panel_view(model: Model, chosen: str | None) -> list[Child]:
    panels = named_panels(model)
    if not panels:
        return [empty("No panels", html.P("No yes/no label has enough patients on both sides."))]
    title = chosen if chosen in panels else next(iter(panels))
    panel = panels[title]
    importance = graph(
        "families-importance",
        _importance(model, panel),
        label=f"Importance for {title}",
        height=400,
    )
    answer = (
        f"{title} ({panel.contrast.rule}): {len(panel.features)} measurements are "
        f"{panel.standing} chance at telling {panel.cases:,} cases from {panel.controls:,} "
        f"controls, with a held-out AUROC of {estimate_text(panel.auroc)}."
        if len(panel.features)
        else f"{title} ({panel.contrast.rule}): no measurement differs at q < 0.1."
    )
    network = graph(
        "families-network", _network(model), label="Measurements and their axes", height=620
    )
    return [
        html.P(answer, className="answer"),
        columns(
            card(
                f"Importance: {title}",
                importance,
                note="The mean and the middle 95% of 100 class-balanced bootstraps.",
            ),
            card(
                "ROC of each panel",
                graph("families-roc", _roc(panels, title), label="ROC curves", height=400),
                note=(
                    "Each patient is scored by a panel chosen and fitted without them. Only "
                    "clear cases and controls count."
                ),
            ),
        ),
        columns(
            card(
                "Which measurement serves which axis",
                network,
                note="A measurement in several panels lies between them.",
            ),
            card(
                "All panels",
                _features_table(model, panels),
                note=(
                    "The CSV carries UniProt accessions, where names have them, for enrichment "
                    "tools."
                ),
            ),
        ),
        *_shock_split(model),
    ]


def _importance(model: Model, panel: Panel) -> Figure:
    features = panel.features
    names = np.array(made_distinct([plain(model.feature_title(n)[:40]) for n in features.index]))
    traces = []
    for name, side, colour, mark in (
        ("Higher in cases", features.difference > 0, WORSE, ""),
        ("Lower in cases", features.difference <= 0, ACCENT, "/"),
    ):
        part = features[side]
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "name": name,
                "y": names[side].tolist(),
                "x": part.importance.to_numpy(),
                "error_x": {**error_bars(part.importance, part.low, part.high), "color": INK},
                "marker": {"color": colour, "pattern": {"shape": mark, "fillmode": "overlay"}},
            }
        )
    order = {
        "type": "category",
        "categoryorder": "array",
        "categoryarray": names[::-1].tolist(),
        "dtick": 1,
    }
    numbers = {
        "Measurement": features.index.map(model.feature_title),
        "In cases it is": np.where(features.difference > 0, "higher", "lower"),
        _IMPORTANCE: features.importance,
        "2.5th percentile of the bootstraps": features.low,
        "97.5th percentile of the bootstraps": features.high,
    }
    return figure(
        traces,
        table=pd.DataFrame(numbers),
        xaxis=axis(_IMPORTANCE),
        yaxis=order,
        barmode="overlay",
        showlegend=True,
    )


def _short(title: str) -> str:
    return title if len(title) <= _LONGEST_NAME else f"{title[: _LONGEST_NAME - 1]}…"


def _colour(panel: Panel, number: int) -> str:
    return ORGAN_COLOURS.get(panel.contrast.name, (MUTED, *CATEGORIES[-2:], ACCENT)[number % 4])


def _roc(panels: dict[str, Panel], chosen: str) -> Figure:
    traces = [
        {
            "name": f"{plain(title)} {panel.auroc.value:.2f}",
            "x": panel.roc.false_positive_rate.to_numpy(),
            "y": panel.roc.sensitivity.to_numpy(),
            "mode": "lines",
            "line": {
                "color": _colour(panel, number),
                "width": 3.5 if title == chosen else 1.3,
                "dash": DASHES[number % 4],
            },
        }
        for number, (title, panel) in enumerate(panels.items())
    ]
    curves = pd.concat(
        [p.roc.assign(title=title, area=p.auroc.value) for title, p in panels.items()]
    )
    numbers = {
        "Panel": curves.title,
        "AUROC": curves.area,
        "False positive rate (%)": 100 * curves.false_positive_rate,
        "Sensitivity (%)": 100 * curves.sensitivity,
    }
    return figure(
        traces,
        table=pd.DataFrame(numbers),
        xaxis=axis("False positive rate", tickformat=".0%"),
        yaxis=axis("Sensitivity", tickformat=".0%"),
        legend={
            "orientation": "v",
            "x": 1.02,
            "y": 0,
            "yanchor": "bottom",
            "title": {"text": "AUROC"},
        },
        shapes=[segment((0, 1), (0, 1), FAINT)],
    )


def _network(model: Model) -> Figure:
    """Axes in the middle column, and their measurements down the two sides, each near its axes."""
    axes, names = model.space.axes, model.space.panel_features
    uses = np.array([[name in panel.features.index for panel in axes] for name in names]).reshape(
        len(names), len(axes)
    )
    heights = (np.arange(len(axes)) + 0.5) / max(len(axes), 1)
    order = np.argsort(uses @ heights / uses.sum(axis=1), kind="stable")
    x, y = np.empty(len(names)), np.empty(len(names))
    x[order], y[order] = np.resize([-1, 1], len(names)), np.linspace(0, 1, len(names))
    traces: list[Trace] = []
    for number, panel in enumerate(axes):
        ends = np.flatnonzero(uses[:, number])
        spokes = [
            np.column_stack(
                [np.full(len(ends), hub), rim[ends], np.full(len(ends), np.nan)]
            ).ravel()
            for hub, rim in ((0, x), (heights[number], y))
        ]
        line = {"color": _colour(panel, number), "width": 1}
        traces.append(
            {
                "name": plain(panel.contrast.title),
                "x": spokes[0],
                "y": spokes[1],
                "mode": "lines",
                "line": line,
                "hoverinfo": "skip",
            }
        )
    traces += [
        {
            "name": "Measurements",
            "x": x,
            "y": y,
            "text": [plain(_short(model.feature_title(name))) for name in names],
            "mode": "markers+text" if len(names) <= _MOST_NAMED else "markers",
            "textposition": ["middle left" if side < 0 else "middle right" for side in x],
            "textfont": {"size": 11},
            "marker": {"color": MUTED, "size": 3 + 2 * uses.sum(axis=1).clip(max=4)},
            "hoverinfo": "text",
            "cliponaxis": False,
        }
    ]
    hubs = [
        {
            "x": 0,
            "y": height,
            "text": plain(panel.contrast.title),
            "showarrow": False,
            "bgcolor": "#ffffff",
            "bordercolor": _colour(panel, number),
            "borderwidth": 2,
            "borderpad": 3,
        }
        for number, (panel, height) in enumerate(zip(axes, heights, strict=True))
    ]
    links = [(p.contrast.title, model.feature_title(n)) for p in axes for n in p.features.index]
    return figure(
        traces,
        table=pd.DataFrame(links, columns=["Axis", "Measurement"]),
        xaxis={"visible": False, "range": [-2.4, 2.4]},
        yaxis={"visible": False, "range": [1.02, -0.02]},
        annotations=hubs,
        showlegend=False,
        margin={"l": 8, "r": 8, "t": 8, "b": 20},
    )


def _features_table(model: Model, panels: dict[str, Panel]) -> html.Div:
    rows = pd.concat(
        {title: panel.features for title, panel in panels.items()}, names=["panel", "feature"]
    ).reset_index()
    rows = rows.assign(
        accession=rows.feature.map(accession), feature=rows.feature.map(model.feature_title)
    )
    tiny = {"function": "params.value < 0.001 ? '<0.001' : d3.format('.3f')(params.value)"}
    shown = [
        column("panel", "Panel", flex=2, minWidth=110),
        column("feature", "Measurement", flex=3, minWidth=150),
        *([column("accession", "Accession")] if rows.accession.notna().any() else []),
        column("q", "q", 3, minWidth=76, valueFormatter=tiny),
        column("chosen", "Times chosen", 0, percent=True, minWidth=84),
        column("importance", "SHAP", 2, minWidth=70),
    ]
    return table("families-panels", rows, shown, label="Panels", visible_rows=17)


def _shock_split(model: Model) -> list[Child]:
    groups = shock_split(model)
    if not groups or not model.horizon.name:
        return []
    survival = graph(
        "families-shock",
        group_survival(model, groups),
        label="Survival by the shock panel",
        window="shock-days",
    )
    note = (
        "Patients with sepsis but no shock are parted by whether the shock classifier finds "
        "them more like shock than like no sepsis. "
    )
    return [
        card(
            "The septic-shock split",
            columns(survival, groups_table("families-shock-groups", model, groups)),
            note=note + survival_note(model),
        )
    ]
