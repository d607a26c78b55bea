"""Validation: how far each model can be trusted on the chosen cohort."""

from typing import Any

from dash import Input, Output, dcc, html

from components.frame import field, page_frame
from components.job import JobWidget
from components.url import COHORT, View, keep_in_url
from components.validation import GROUPINGS, absent_card, evidence_card
from core.analyses.registry import ANALYSES
from core.models import Work
from core.stats.verdict import Verdict
from core.validation import every_evaluation, standing_of_all
from server import data
from server.jobs import task_job
from server.registry import callback, page

EVALUATE = JobWidget("validation-evaluate")
METHOD = (
    "Each model is fitted again without some patients, and then tried on them, using only what "
    "was known at the time. A naive baseline is measured on the same patients. A verdict is "
    "better, not clearly different, or worse, by the 95% interval of the difference. A figure at "
    "a given hour counts only those still in the unit then. Figures from one cohort say "
    "little of another hospital, and figures from simulated patients say nothing of real ones."
)


@page("/validation", "Validation", role="clinician")
def layout(view: View) -> html.Div:
    groups: Any = GROUPINGS
    choice = dcc.RadioItems(
        groups, view.choice("by", GROUPINGS, "all"), inline=True, id="validation-by"
    )
    return page_frame(
        "Validation",
        EVALUATE.layout("Evaluate the models"),
        html.Div(id="validation-cards", className="stack"),
        answer=html.P(id="validation-answer"),
        controls=field("Figures", choice),
        method=html.P(METHOD),
    )


keep_in_url(by=Input("validation-by", "value"))


@task_job(EVALUATE, COHORT, role="clinician")
def evaluate(cohort: str) -> Work:
    return every_evaluation(data.workspace(), cohort)


@callback(
    Output("validation-answer", "children"),
    Output("validation-cards", "children"),
    Input("validation-by", "value"),
    EVALUATE.done,
    COHORT,
    role="clinician",
)
def show(grouping: str, _done: Any, cohort: str) -> tuple[str, list[html.Section]]:
    standing = standing_of_all(data.workspace(), cohort)
    cards = [
        evidence_card(name, ANALYSES[name], found.evaluation, grouping)
        if found.evaluation
        else absent_card(ANALYSES[name], found.obstacle or "Not evaluated yet.")
        for name, found in standing.items()
    ]
    possible = sum(not found.obstacle for found in standing.values())
    done = sum(found.evaluation is not None for found in standing.values())
    answer = (
        f"This cohort can test {possible} of the {len(ANALYSES)} models; {done} of them "
        f"{'has' if done == 1 else 'have'} been tried on patients kept out of fitting."
    )
    worse = [
        ANALYSES[name]
        for name, found in standing.items()
        if found.evaluation and found.evaluation.standing is Verdict.WORSE
    ]
    return answer + (f" Worse than its baseline: {', '.join(worse)}." if worse else ""), cards
