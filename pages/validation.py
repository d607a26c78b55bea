"""Validation: how far each model, from here or elsewhere, can be trusted on the chosen cohort."""

from dataclasses import replace
from typing import Any

from dash import Input, Output, State, clientside_callback, dcc, html
from dash.development.base_component import Component

from components.controls import menu, switch
from components.frame import field, page_frame
from components.job import JobWidget
from components.url import COHORT, View, href, keep_in_url
from components.validation import (
    GROUPINGS,
    absent_card,
    detail_cards,
    evidence_card,
    recalibration_card,
)
from core import validation
from core.analyses.registry import ANALYSES, analysis_named
from core.models import Source, Work
from core.models.sharing import keep
from core.progress import Progress
from core.starter import STARTER
from core.stats.verdict import Verdict
from server import data
from server.jobs import job, task_job
from server.registry import callback, page

EVALUATE = JobWidget("validation-evaluate")
REPORT = JobWidget("validation-report")
RECALIBRATE = JobWidget("validation-recalibrate")
OWN, ALL = ".own", "all"
"""No cohort's name begins with a dot."""
CHOICE = Input("validation-using", "value"), Input("validation-analysis", "value")
CHOSEN = [State(one.component_id, "value") for one in CHOICE]
METHOD = (
    "The cohort's own models are fitted again without some patients, and then tried on them. A "
    "model from elsewhere is tried as it is, less any patients that it is known to have seen. Both "
    "use only what was known at the time. A naive baseline is measured on the same patients. A "
    "verdict is better, not clearly different, or worse, by the 95% interval of the difference. A "
    "figure at a given hour counts only those still in the unit then. Figures from one cohort say "
    "little of another hospital, and figures from simulated patients say nothing of real ones."
)


@page("/validation", "Validation", role="clinician")
def layout(view: View) -> html.Div:
    models, analyses = _models(view.cohort), {ALL: "All", **ANALYSES}
    using, analysis = view.choice("using", models, OWN), view.choice("analysis", analyses, ALL)
    controls = [
        field("Model", menu("validation-using", models, using, style={"width": 290})),
        field("Analysis", menu("validation-analysis", analyses, analysis, style={"width": 210})),
        field("Figures", switch("validation-by", GROUPINGS, view.choice("by", GROUPINGS, "all"))),
    ]
    offers = (
        ("validation-may-report", REPORT, "Download the report"),
        ("validation-may-recalibrate", RECALIBRATE, "Recalibrate to this cohort"),
    )
    may = data.may("researcher")
    actions = [
        html.Div(widget.layout(label, primary=False) if may else None, id=id, hidden=True)
        for id, widget, label in offers
    ]
    return page_frame(
        "Validation",
        html.Div(
            [EVALUATE.layout("Evaluate the models"), *actions], className="validation-actions"
        ),
        dcc.Download("validation-download"),
        html.Div(id="validation-cards", className="stack"),
        answer=html.P(id="validation-answer"),
        controls=controls,
        method=html.P(METHOD),
    )


keep_in_url(using=CHOICE[0], analysis=CHOICE[1], by=Input("validation-by", "value"))


@task_job(EVALUATE, COHORT, *CHOICE, role="clinician")
def evaluate(cohort: str, using: str, analysis: str) -> Work:
    return validation.every_evaluation(data.workspace(), cohort, *_choice(using, analysis))


@callback(
    Output("validation-answer", "children"),
    Output("validation-cards", "children"),
    Output("validation-may-report", "hidden"),
    Output("validation-may-recalibrate", "hidden"),
    *CHOICE,
    Input("validation-by", "value"),
    EVALUATE.done,
    Input(RECALIBRATE.done.component_id, "data", allow_optional=True),
    COHORT,
    role="clinician",
)
def show(
    using: str, analysis: str, by: str, _done: Any, _kept: Any, cohort: str
) -> tuple[Any, ...]:
    workspace, (other, only) = data.workspace(), _choice(using, analysis)
    standing = validation.standing_of_all(workspace, cohort, other)
    if only is None:
        cards = [
            _card(name, found, by, href("/validation", cohort=cohort, using=other, analysis=name))
            for name, found in standing.items()
        ]
        return _overview(standing), cards, True, True
    if (found := standing.get(only)) is None:
        return f"That choice of model has none for {ANALYSES[only]}.", [], True, True
    shown: list[Component] = [_card(only, found, by)]
    if other and found.evaluation and isinstance(found.evaluation.details, validation.Details):
        mended = validation.recalibration_task(
            workspace, analysis_named(only), cohort, other
        ).result()
        shown = [*([recalibration_card(mended)] if mended else []), *shown]
        shown += detail_cards(found.evaluation.details)
    return (
        _answer(ANALYSES[only], found),
        shown,
        not found.evaluation,
        not (found.evaluation and other),
    )


@job(REPORT, COHORT, *CHOSEN, role="researcher")
def write_report(progress: Progress, cohort: str, using: str, analysis: str) -> dict[str, str]:
    workspace, (other, only) = data.workspace(), _choice(using, analysis)
    named = analysis_named(only or ALL)
    if other:
        mended = validation.recalibration_task(workspace, named, cohort, other).result()
        found = mended or validation.validation_task(workspace, named, cohort, other).run(progress)
    else:
        found = validation.cross_validation_task(workspace, named, cohort).run(progress)
    progress(1, "Writing the report")
    data.saw_cohort(cohort)
    records = Source.of(workspace, cohort).open()
    content = validation.report_html(found, records, workspace.cohorts.manifest(cohort))
    data.exported(cohort, f"a validation report of {only}")
    return {"content": content, "filename": f"{cohort}-{only}-validation.html", "type": "text/html"}


clientside_callback(
    "file => file", Output("validation-download", "data"), REPORT.done, prevent_initial_call=True
)


@job(RECALIBRATE, COHORT, *CHOSEN, role="researcher")
def recalibrate(progress: Progress, cohort: str, using: str, analysis: str) -> str:
    workspace, (_, only) = data.workspace(), _choice(using, analysis)
    named = analysis_named(only or ALL)
    found = validation.recalibration_task(workspace, named, cohort, using).run(progress)
    data.record(f"recalibrated the {only} model {using!r}, and kept it", cohort, required=True)
    return keep(workspace, found.model)


def _models(cohort: str) -> dict[str, str]:
    workspace = data.workspace()
    return {
        OWN: "This cohort's own, cross-validated",
        STARTER: "The starter, from open ICU data",
        **{name: f"Fitted on {name}" for name in workspace.cohorts.names() if name != cohort},
        **{
            id: f"File: {ANALYSES[one.analysis]}, {one.title}"
            for id, one in workspace.models.all().items()
        },
    }


def _choice(using: str, analysis: str) -> tuple[str | None, str | None]:
    """The name of a model from elsewhere, and the one analysis to show. A file has only one."""
    if kept := data.workspace().models.all().get(using):
        analysis = kept.analysis if analysis == ALL else analysis
    return None if using == OWN else using, analysis if analysis in ANALYSES else None


def _card(name: str, found: validation.Standing, by: str, address: str = "") -> html.Section:
    if found.evaluation is None:
        return absent_card(ANALYSES[name], found.obstacle or "Not evaluated yet.")
    # Shown alone, its verdict is the page's answer.
    evaluation = found.evaluation if address else replace(found.evaluation, verdict="")
    more = dcc.Link(f"{ANALYSES[name]} in full, with its report", href=address) if address else None
    return evidence_card(name, ANALYSES[name], evaluation, by, more)


def _answer(title: str, found: validation.Standing) -> str:
    if found.evaluation is None:
        return f"{title} {'cannot be' if found.obstacle else 'has not yet been'} tested here."
    return found.evaluation.verdict


def _overview(standing: dict[str, validation.Standing]) -> str:
    possible = sum(not found.obstacle for found in standing.values())
    done = {name: found.evaluation for name, found in standing.items() if found.evaluation}
    words = [
        f"This cohort can test {possible} of the {len(standing)} models; {len(done)} of them "
        f"{'has' if len(done) == 1 else 'have'} been tried on patients kept out of fitting."
    ]
    for verdict in (Verdict.WORSE, Verdict.BETTER):
        if titles := [ANALYSES[name] for name, found in done.items() if found.standing is verdict]:
            words.append(f"{verdict.capitalize()} its baseline: {', '.join(titles)}.")
    return " ".join(words)
