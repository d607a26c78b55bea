"""The cohort's clusters: their sizes, outcomes, profiles and flows."""

import math
from typing import Any

import pandas as pd
from dash import dcc, html

from core.analyses.timelines import LONGEST_GIVEN_NAME, NO_CLUSTER, Clustering, Kind, Model
from core.wording import counted

from ..controls import menu
from ..frame import Child, button, card, field
from ..graph import Figure, graph
from ..numbers import estimate_text, number
from ..states import empty
from ..table import column, table
from .cluster_figures import STACKED_HEIGHT, flow_figure, profile_figure
from .colours import LABEL_INK, cluster_colour
from .ids import Id
from .keys import level_key
from .words import MOSTLY_ABSENCE

_STABLE = 0.6  # of the adjusted Rand index: a rule of thumb
_CELL, _PARAMETER_LABELS, _CODE_LABELS = 40, 230, 70  # widths in pixels


def cohort_answer(model: Model, kind: Kind) -> str:
    clustering, overview = model.clusters_of(kind)
    count, kind, unit = int(overview.records.sum()), clustering.kind, clustering.kind.record
    records = f"1 {unit} of {kind} falls" if count == 1 else f"{count:,} {unit}s of {kind} fall"
    words = f"{records} into {counted(clustering.k, 'cluster')}."
    agreement = overview.stability.agreement.value
    if math.isnan(agreement) or clustering.k == 1:
        return words
    agreed = number(agreement, 2)
    if agreement >= _STABLE:
        return (
            f"{words} Resampling the patients gives much the same clusters (agreement "
            f"{agreed}, where 1 is identical)."
        )
    return (
        f"{words} Resampling the patients draws the borders elsewhere (agreement {agreed}, "
        "where 1 is identical): read them as regions of a continuum, not as kinds of patient."
    )


def clusters_pane(picked: int, may_rename: bool) -> list[Child]:
    """What stays in place while the set, or the names, change."""
    stacked = card(
        "Stays as ribbons",
        html.Div(
            field("Pick out", menu(Id.PICKED, [picked], picked)), className="timeline-choices"
        ),
        graph(Id.STACKED, label="Stays as ribbons", height=STACKED_HEIGHT, window="ribbons"),
        note="A random sample of the stays; the longest are cut short. Click one to open its "
        "patient at that hour.",
    )
    beside = html.Div([stacked, html.Div(id=Id.FLOWS_PART)], className="stack")
    return [
        html.P(id=Id.CLUSTERS_ANSWER, className="answer"),
        html.Div(id=Id.CLUSTERS_PART),
        _rename_form(hidden=not may_rename),
        html.Div([html.Div(id=Id.PROFILE_PART), beside], className="cluster-overview"),
    ]


def pick_options(clustering: Clustering) -> dict[int, str]:
    titles = {n: f"{code}: {clustering.title(n)}" for n, code in enumerate(clustering.codes, 1)}
    return {NO_CLUSTER: "All clusters", **titles}


def profile_card(model: Model, kind: Kind, si: bool) -> html.Section:
    clustering, overview = model.clusters_of(kind)
    width = _PARAMETER_LABELS + _CELL * clustering.k
    notes = {
        Kind.MONITORING: "Medians, shaded by fuzzy level. In brackets, the share of hours, where "
        "it is absent in most.",
        Kind.THERAPY: "The share of the cluster's days on each drug, shaded by its days so far.",
    }
    return card(
        "Profiles",
        _matrix(Id.PROFILE, profile_figure(clustering, overview, si), "Cluster profiles", width),
        level_key(clustering.kind),
        note=notes[clustering.kind],
        style={"flexBasis": width + _CELL},
    )


def flows_card(model: Model, kind: Kind) -> html.Section:
    clustering, overview = model.clusters_of(kind)
    title, width = "Flows between clusters", _CODE_LABELS + _CELL * clustering.k
    if not overview.flows.any():
        return card(title, empty("No stay moved from one cluster to another for long enough."))
    hours = model.settings.lasting_hours
    return card(
        title,
        _matrix(Id.FLOWS, flow_figure(clustering, overview), title, width),
        note=f"{overview.flows.sum():,} shifts that lasted {hours} h or more.",
    )


def _matrix(id: Id, cells: Figure, label: str, width: int) -> html.Div:
    """It scrolls sideways before its numbers would run into each other."""
    drawn = graph(id, cells, label=label, height=cells["layout"].pop("height"), tools=False)
    return html.Div(html.Div(drawn, style={"minWidth": width}), className="sideways", tabIndex=0)


def cluster_card(model: Model, kind: Kind) -> html.Section:
    clustering, overview = model.clusters_of(kind)
    title = f"{clustering.kind.capitalize()} clusters"
    numbers, outcome = range(1, clustering.k + 1), model.overview.outcome
    frame = pd.DataFrame(
        {
            "code": clustering.codes,
            "name": [
                f"{clustering.given[n]} ({clustering.names[n]})"
                if n in clustering.given
                else clustering.names[n]
                for n in numbers
            ],
            "records": overview.records,
            "share": overview.records / overview.records.sum(),
            "stays": overview.stays,
            "died": [
                f"{estimate_text(d, percent=True)} of {d.n:,}" if d.n else "–"
                for d in overview.deaths
            ],
            "overlap": overview.stability.overlap,
        }
    )
    shown = [
        column("code", "Cluster", maxWidth=90, cellStyle=_code_colours(clustering)),
        column(
            "name",
            "What marks it out",
            flex=5,
            minWidth=170,
            wrapText=True,
            autoHeight=True,
            cellClass="cluster-name",
        ),
        column("records", f"{clustering.kind.record.capitalize()}s", 0),
        column("share", "Share", 0, percent=True),
        column("stays", "Stays ever in it", 0),
        column("overlap", "Stability", 2),
    ]
    note = (
        f"Stability is the overlap, 0 to 1, with the most alike cluster of "
        f"{overview.stability.refits} refits on resampled patients."
    )
    if outcome:
        shown.insert(5, column("died", f"Died {outcome} (95% CI)", flex=2, minWidth=180))
        note += (
            " Deaths are among the stays that spent most hours in the cluster: hindsight, not a "
            "forecast."
        )
    else:
        note += " The cohort records no outcomes."
    if clustering.absence_share:
        frame["absence"] = clustering.absence_share[1:]
        shown.insert(2, column("absence", "Owed to absence", 0, percent=True))
        note = f"{_absence_note(clustering)} {note}"
    return card(
        title,
        table(Id.CLUSTERS, frame, shown, label=title, visible_rows=25),
        note=note,
    )


def _rename_form(hidden: bool) -> html.Div:
    name = dcc.Input(
        id=Id.NEW_NAME, maxLength=LONGEST_GIVEN_NAME, placeholder="Empty for the automatic name"
    )
    note = "For everyone, and for this fit alone. Beside a patient it shows only where they fit it."
    parts = [
        field("Cluster", menu(Id.TO_RENAME, [1], 1)),
        field("Your name for it", name),
        button("Rename", Id.RENAME, primary=True),
        html.Span(note, className="note"),
        dcc.Store(Id.RENAMED),
    ]
    form = html.Div(parts, className="form-row cluster-rename")
    enter_submits: dict[str, Any] = {"data-submit": ""}
    return html.Div(form, className="panel", hidden=hidden, **enter_submits)


def _absence_note(clustering: Clustering) -> str:
    mostly = [
        clustering.kind.code(at)
        for at, share in enumerate(clustering.absence_share)
        if share > MOSTLY_ABSENCE
    ]
    note = (
        "Owed to absence: how much of what sets a cluster apart is what is measured, not how it "
        "reads."
    )
    return f"{note} Mostly defined by that: {', '.join(mostly)}." if mostly else note


def _code_colours(clustering: Clustering) -> dict[str, object]:
    styles = [
        {
            "condition": f"params.value == '{code}'",
            "style": {"backgroundColor": cluster_colour(cluster), "color": LABEL_INK},
        }
        for cluster, code in enumerate(clustering.codes, 1)
    ]
    return {"styleConditions": styles}
