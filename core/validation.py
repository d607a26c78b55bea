"""Every model's held-out evaluation on one cohort, or the reason that it has none."""

from dataclasses import dataclass

from .analyses.interface import Evaluation
from .analyses.registry import analysis_named
from .models import Batch, evaluation_task, lacking
from .store.workspace import Workspace


@dataclass(frozen=True)
class Standing:
    """With neither, the model could be evaluated and has not been."""

    evaluation: Evaluation[object] | None
    obstacle: str | None


def standing_of_all(workspace: Workspace, cohort: str) -> dict[str, Standing]:
    standing = {}
    for name, lacks in lacking(workspace, cohort).items():
        evaluation = evaluation_task(workspace, analysis_named(name), cohort)
        obstacle = f"The cohort lacks {'; '.join(lacks)}." if lacks else evaluation.refusal()
        standing[name] = Standing(evaluation.result(), obstacle)
    return standing


def every_evaluation(workspace: Workspace, cohort: str) -> Batch:
    """Of the analyses that the cohort can feed."""
    fed = [analysis_named(name) for name, lacks in lacking(workspace, cohort).items() if not lacks]
    return Batch([evaluation_task(workspace, analysis, cohort) for analysis in fed])
