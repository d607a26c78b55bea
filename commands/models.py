"""The `model` commands: model files on their way out, and those that the workspace keeps."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument

from core.analyses.registry import analysis_named, analysis_of

from .analyses import Name
from .shared import group, model_for, open_workspace, progress_bar

models = group("Model files, which hold no patient.")


@models.command()
def export(
    analysis: Name,
    cohort: Annotated[str, Argument(help="Or `starter`, or the id of a kept model.")],
    file: Path,
) -> None:
    """Write the fitted model, with its held-out figures, as one file that holds no patient."""
    from core.model_files import write_model
    from core.models.sharing import export_task

    chosen, workspace = analysis_named(analysis), open_workspace()
    with progress_bar() as progress:
        if cohort in workspace.cohorts.taken():
            model = export_task(workspace, chosen, cohort).run(progress)
        else:
            model = model_for(chosen, cohort, progress)
    write_model(model, file)
    print(f"Wrote {file}. Its readers will see: {model.training.summary}")


@models.command("import")
def import_(file: Path) -> None:
    """Keep a model file in the workspace, for its wards and pages. Prints its id."""
    from core.model_files import read_model
    from core.models.sharing import keep

    print(keep(open_workspace(), read_model(file)))


@models.command()
def show(file: Path) -> None:
    """Print a model file's settings, what it was fitted on and its figures, as JSON."""
    from core.export import jsonable
    from core.model_files import read_model

    model = read_model(file)
    about = {"settings": model.settings.as_json(), "training": model.training}
    print(json.dumps(jsonable({"analysis": analysis_of(model).name} | about), indent=1))


@models.command("list")
def list_() -> None:
    """List the kept model files."""
    for kept in open_workspace().models.all().values():
        print(f"{kept.id}\t{kept.analysis}\t{kept.title}")
