"""One stay: its handover, and the parts around its figure."""

from collections.abc import Sequence

from dash import html

from core.analyses.timelines import Kind, Timeline, handover

from ..frame import Child, card, columns
from ..graph import graph
from ..navigation import page_link
from .ids import Id
from .keys import cluster_key, level_key
from .patient_panel import copy_button
from .stay_figure import shown_hours
from .words import cluster_sentence, handover_sentence, shift_words


def stay_pane(choices: Sequence[Child]) -> list[Child]:
    """`choices` are the controls for the patient and the hour."""
    picture = card(
        "The whole stay",
        html.Div(list(choices), className="timeline-choices"),
        graph(Id.STAY, label="Clusters and fuzzy levels by hour", height=560, window="window"),
        html.Div([level_key(kind) for kind in Kind], className="level-keys"),
        note="Colours compare with this cohort, not with health; hover for the value and the "
        "limits. Blank is absent. A line joins a course's first and last dose. Rows below the "
        "wider gap take no part in the clusters. Click to choose an hour, and drag to zoom.",
    )
    return [
        html.Div(id=Id.HANDOVER, className="panel"),
        columns(picture, html.Div(id=Id.ASIDE, className="stack"), widths=(7, 2)),
    ]


def handover_part(timeline: Timeline, hour: int, cohort: str, si: bool) -> list[Child]:
    sentence = handover_sentence(handover(timeline.hourly, hour), si)
    actions = [
        copy_button(sentence),
        page_link("Open the patient page", "/patient", cohort),
    ]
    return [
        html.P([html.Strong(f"Hour {hour}. "), sentence], className="handover"),
        html.P(cluster_sentence(timeline, hour, si), className="note"),
        html.Div(actions, className="handover-actions"),
    ]


def stay_aside(timeline: Timeline, hour: int, si: bool) -> list[Child]:
    model, hours = timeline.model, shown_hours(timeline, hour)
    keys = [cluster_key(ribbon, hours, hour) for ribbon in timeline.ribbons]
    shifts = [
        html.Li(
            [html.Strong(f"Hour {shift.hour}"), f", {shift_words(model.monitoring, shift, si)}"]
        )
        for shift in timeline.shifts
        if hours[0] <= shift.hour <= hours[-1]
    ]
    part = (
        ""
        if len(hours) == len(timeline.hourly)
        else f" Hours {hours[0]} to {hours[-1]} are shown; move the hour to see the rest."
    )
    return [
        card("This stay's clusters", *keys),
        card(
            "Shifts, and what moved",
            html.Ul(shifts, className="shift-list", tabIndex=0) if shifts else html.P("None."),
            note=(
                "A shift is a new monitoring cluster that holds for "
                f"{model.settings.lasting_hours} h.{part}"
            ),
        ),
    ]
