"""Every model's held-out evaluation on one cohort, or the reason that it has none."""

from dataclasses import dataclass
from functools import partial

from .analyses.interface import Evaluation
from .errors import AtlasError
from .models import evaluated, kept_settings, lacking, ready_evaluation, recalled, remembered
from .progress import Progress, part_of
from .stats.verdict import Verdict
from .store.workspace import Workspace


@dataclass(frozen=True)
class Standing:
    """With neither, the model could be evaluated and has not been."""

    evaluation: Evaluation | None
    obstacle: str | None


def standing_of_all(workspace: Workspace, cohort: str) -> dict[str, Standing]:
    standing = {}
    for analysis, lacks in lacking(workspace, cohort).items():
        found = ready_evaluation(workspace, analysis, cohort)
        refusal = recalled(workspace, cohort, _refusal(workspace, analysis, cohort))
        obstacle = f"The cohort lacks {'; '.join(lacks)}." if lacks else refusal
        standing[analysis] = Standing(found, None if found else obstacle)
    return standing


def found_worse(workspace: Workspace, analysis: str, cohort: str) -> str | None:
    """The verdict, if the model has been evaluated and did worse than its baseline."""
    found = ready_evaluation(workspace, analysis, cohort)
    return found.verdict if found and found.standing is Verdict.WORSE else None


def evaluate_all(workspace: Workspace, cohort: str, progress: Progress) -> None:
    """A cohort too thin to test one model still tests the others."""
    standing = standing_of_all(workspace, cohort)
    waiting = [name for name, s in standing.items() if not s.evaluation and not s.obstacle]
    for at, analysis in enumerate(waiting):
        share = part_of(progress, at / len(waiting), (at + 1) / len(waiting))
        try:
            evaluated(workspace, analysis, cohort, progress=share)
        except AtlasError as error:
            remembered(
                workspace, cohort, _refusal(workspace, analysis, cohort), partial(str, error)
            )


def _refusal(workspace: Workspace, analysis: str, cohort: str) -> tuple[object, ...]:
    return "evaluation refused", analysis, kept_settings(workspace, analysis, cohort)
