"""The Timelines page before any result, and the parts around one stay's figure."""

from typing import Any

from dash import dcc, html

from core.analyses.timelines import Kind, Settings, Timeline, handover

from ..frame import button, card, columns, field, page_frame
from ..graph import graph
from ..job import JobWidget
from ..patient_links import patient_link, patient_picker
from ..url import View
from .ids import Id
from .keys import cluster_key, level_key
from .patient_panel import copy_button
from .stay_figure import shown_hours
from .words import cluster_sentence, handover_sentence, shift_words

VIEWS = {
    "patient": "Patient",
    "clusters": "Clusters",
    "fitting": "Sets and elbow",
    "tables": "Tables",
}
KINDS = {"monitoring": "Monitoring", "therapy": "Therapy"}
LABS = {"sepsis": "Sepsis labs", "all": "All labs"}
BY_ELBOW = 0
MOST_CLUSTERS, LONGEST_LASTING_HOURS = 25, 24
_METHOD = (
    "Each parameter has five overlapping fuzzy sets over the central 95% of this cohort's values, "
    "and each hour takes the set that fits best. Days of therapy, overall and by drug, are treated "
    "alike. The distinct patterns are clustered by k-modes, which counts unlike columns.",
    "Each hour uses only what was known by then, and a value is carried forward for as long as it "
    "may hold. The fuzzy words compare a patient with the cohort, not with health: a lactate of 4 "
    "can be medium. So the handover sentence goes by clinical ranges instead.",
    "Clusters have no order of severity. In their names, high and low mean outside the usual adult "
    "range; higher and lower mean than the rest of the cohort. Beside a patient, a name keeps only "
    "what is true of that hour. It reads atypical when nothing is, or when a value is critical in "
    "a way that the cluster's typical hour is not.",
)


def settings_in(view: View, kept: Settings) -> Settings:
    """The address's settings, or else those kept for the cohort."""
    counts = range(MOST_CLUSTERS + 1)
    return settings_of(
        kept,
        view.choice("km", counts, kept.monitoring_clusters),
        view.choice("kt", counts, kept.therapy_clusters),
        view.choice("labs", LABS, "all" if kept.all_labs else "sepsis"),
        view.choice("lasting", range(1, LONGEST_LASTING_HOURS + 1), kept.lasting_hours),
    )


def settings_of(
    kept: Settings, monitoring: int | None, therapy: int | None, labs: str, lasting: int
) -> Settings:
    return Settings(monitoring or None, therapy or None, labs == "all", lasting, seed=kept.seed)


def timelines_page(
    view: View,
    settings: Settings,
    fit: JobWidget,
    fitted: bool,
    stay_id: str | None,
    may_keep: bool,
) -> html.Div:
    views = dcc.RadioItems(VIEWS, view.choice("view", VIEWS, "patient"), id=Id.VIEW, inline=True)
    kinds = dcc.RadioItems(KINDS, view.choice("set", KINDS, "monitoring"), id=Id.KIND, inline=True)
    return page_frame(
        "Timelines",
        html.Div(
            fit.layout("Fit with these settings", start_now=not fitted),
            id=Id.UNFITTED,
            hidden=fitted,
        ),
        html.Div(_patient_part(view, stay_id), id=Id.PATIENT, hidden=True),
        html.Div(id=Id.COHORT, className="stack"),
        html.P(id=Id.BASIS, className="note"),
        dcc.Store(id=Id.RENAMED),
        dcc.Store(id=Id.CHOSEN, data=view.text("parameter")),
        answer=html.P(id=Id.ANSWER),
        controls=[
            html.Div(field("Set", kinds), id=Id.KIND_FIELD, hidden=True),
            field("Show", views),
        ],
        settings=_settings(settings, may_keep),
        method=[html.P(paragraph) for paragraph in _METHOD],
    )


def handover_part(timeline: Timeline, hour: int, cohort: str, si: bool) -> list[Any]:
    sentence = handover_sentence(handover(timeline.hourly, hour), si)
    actions = [
        copy_button(sentence),
        patient_link(cohort, timeline.stay_id, hour, "Open the patient page"),
    ]
    return [
        html.P([html.Strong(f"Hour {hour}. "), sentence], className="handover"),
        html.P(cluster_sentence(timeline, hour, si), className="note"),
        html.Div(actions, className="handover-actions"),
    ]


def stay_aside(timeline: Timeline, hour: int, si: bool) -> list[Any]:
    model, hours = timeline.model, shown_hours(timeline, hour)
    keys = [cluster_key(ribbon, hours, hour) for ribbon in timeline.ribbons]
    shifts = [
        html.Li([html.Strong(f"Hour {shift.hour}"), f", {shift_words(shift, si)}"])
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


def _patient_part(view: View, stay_id: str | None) -> html.Div:
    hour = dcc.Slider(0, 20_000, 1, value=view.number("hour", None, 0), id=Id.HOUR, marks=None)
    choices = [field("Patient", patient_picker(Id.PICKER, stay_id)), field("Hour", hour)]
    picture = card(
        "The whole stay",
        html.Div(choices, className="timeline-choices"),
        graph(Id.STAY, label="Clusters and fuzzy levels by hour", height=560),
        html.Div([level_key(kind) for kind in Kind], className="level-keys"),
        note="Colours compare with this cohort, not with health; hover for the value and the "
        "limits. Blank is absent. "
        "A line joins a course's first and last dose. Rows below the wider gap take no part "
        "in the clusters. Click to choose an hour.",
    )
    return html.Div(
        [
            html.Div(id=Id.HANDOVER, className="panel"),
            columns(picture, html.Div(id=Id.ASIDE, className="stack"), widths=(7, 2)),
        ],
        className="stack",
    )


def _settings(settings: Settings, may_keep: bool) -> list[Any]:
    counts = [{"value": k, "label": str(k or "By the elbow")} for k in range(MOST_CLUSTERS + 1)]
    hours = [{"value": h, "label": f"{h} h"} for h in range(1, LONGEST_LASTING_HOURS + 1)]

    def choice(options: Any, value: int | None, id: Id) -> dcc.Dropdown:
        return dcc.Dropdown(options, value or BY_ELBOW, id=id, clearable=False, searchable=False)

    labs = dcc.RadioItems(LABS, "all" if settings.all_labs else "sepsis", id=Id.LABS, inline=True)
    keep: list[Any] = [
        button("Use on the patient page and the ward", Id.KEEP),
        " ",
        html.Span(id=Id.KEPT, role="status"),
    ]
    return [
        field("Monitoring clusters", choice(counts, settings.monitoring_clusters, Id.MONITORING_K)),
        field("Therapy clusters", choice(counts, settings.therapy_clusters, Id.THERAPY_K)),
        field(
            "Beside vitals, gases and fluids, cluster on",
            labs,
            "The sepsis labs are those of SOFA and SIRS. With all labs, clusters mostly "
            "follow which panels were ordered.",
        ),
        field("A shift must last", choice(hours, settings.lasting_hours, Id.LASTING)),
        html.Div(keep, hidden=not may_keep),
    ]
