"""The command `evaluate`: by cross-validation, or of a model from elsewhere."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from core.analyses.registry import analysis_named
from core.errors import AtlasError
from core.progress import Progress

from .analyses import USING, Changes, Horizon, Name, changed_settings
from .shared import group, model_for, open_workspace, progress_bar

if TYPE_CHECKING:
    from core.analyses.evidence import Evaluation
    from core.analyses.interface import AnyAnalysis
    from core.validation import Details, Recalibration

evaluation = group("Test the analyses.")


@evaluation.command()
def evaluate(
    analysis: Name,
    cohort: str,
    using: Annotated[str | None, Option(help=f"Test this model as it is. {USING}")] = None,
    recalibrate: Annotated[
        Path | None, Option(help="Recalibrate that model to the cohort, and write it to this file.")
    ] = None,
    report: Annotated[Path | None, Option(help="Write a report to this HTML file.")] = None,
    horizon: Horizon = None,
    set_: Changes = None,
) -> None:
    """Print held-out figures and their baselines as JSON."""
    from core.export import jsonable
    from core.model_files import write_model
    from core.models import Source, adopted_settings, evaluation_task
    from core.validation import Recalibration, cross_validation_task, write_report

    if using and (horizon or set_):
        raise AtlasError("--using tests a model as it is, so it takes no --set or --horizon.")
    if recalibrate and not using:
        raise AtlasError("--recalibrate needs --using, to name the model.")
    chosen, workspace = analysis_named(analysis), open_workspace()
    with progress_bar() as progress:
        if using:
            workspace.cohorts.manifest(cohort)  # before a model is fitted for a mistyped name
            found = _tested(chosen, cohort, using, bool(recalibrate), progress)
            printed = jsonable(found.before if isinstance(found, Recalibration) else found)
        else:
            asked = changed_settings(adopted_settings(workspace, chosen, cohort), horizon, set_)
            printed = jsonable(evaluation_task(workspace, chosen, cohort, asked).run(progress))
            if report:
                found = cross_validation_task(workspace, chosen, cohort, asked).run(progress)
    if recalibrate and isinstance(found, Recalibration):
        write_model(found.model, recalibrate)
        printed["recalibration"] = jsonable({"verdict": found.verdict, "after": found.after})
        print(found.verdict, file=sys.stderr)
    if report:
        data = Source.of(workspace, cohort).open()
        write_report(found, data, workspace.cohorts.manifest(cohort), report)
    print(json.dumps(printed, indent=1))


def _tested(
    analysis: "AnyAnalysis", cohort: str, using: str, recalibrating: bool, progress: Progress
) -> "Evaluation[Details] | Recalibration":
    from core import validation
    from core.models import Source

    workspace = open_workspace()
    model = model_for(analysis, using, progress)
    data = Source.of(workspace, cohort).open()
    origin = validation.origin_in(workspace, model, using)
    if recalibrating:
        return validation.recalibrate(model, data, cohort, progress, origin)
    return validation.validate(model, data, progress, origin)
