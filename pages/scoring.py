"""What stands in for a large cohort's pages while its stays are scored again."""

from dash import html

from components.frame import page_frame
from components.job import JobWidget
from components.states import empty
from components.url import COHORT, View, redraw_after
from core.models import Work
from core.summaries import Scoring
from server import data
from server.jobs import task_job
from server.registry import Page

SCORE = JobWidget("cohort-score")
_NEED_NO_SCORES = ("/data", "/data/models")
"""So that a cohort can be imported or deleted meanwhile."""


def stand_in(page: Page, view: View) -> html.Div | None:
    """None once the page can open."""
    if page.path in _NEED_NO_SCORES or not data.awaits_scoring(view.cohort):
        return None
    why = (
        "That is needed once after an upgrade or a restore, and takes a few minutes for the "
        "largest cohorts. It goes on if you leave this page."
    )
    waiting = empty(
        f"The stays of “{view.cohort}” must be scored again",
        html.P(why),
        SCORE.layout("Score the stays", True),
    )
    return page_frame(page.title, waiting)


@task_job(SCORE, COHORT, role="clinician")
def score(cohort: str) -> Work:
    return Scoring(data.workspace(), cohort)


redraw_after(SCORE.done)
