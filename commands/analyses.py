"""The commands that every analysis has: `fit`, `predict` and `settings`."""

import json
import sys
from collections import Counter
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from core.analyses.registry import ANALYSES, analysis_named, analysis_of

from .reading import (
    Anchor,
    DateOrder,
    Decimal,
    Encoding,
    Mapping,
    Source,
    Timezone,
    Units,
    print_table_of,
)
from .settings_page import settings_page
from .shared import group, model_for, open_workspace, pairs, progress_bar

if TYPE_CHECKING:
    import pandas as pd

    from core.analyses.interface import FittedModel
    from core.analyses.settings import BaseSettings, Setting
    from core.records import Dataset

analyses = group("Fit and use the analyses.")

USING = "A cohort, a model file, `starter`, or the id of a kept model."
Name = Annotated[str, Argument(metavar="ANALYSIS", help=f"One of {', '.join(ANALYSES)}.")]
Horizon = Annotated[str | None, Option(help="Short for --set horizon=VALUE, which family has.")]
Changes = Annotated[
    list[str] | None,
    Option("--set", help="NAME=VALUE, with a list in JSON. `settings ANALYSIS` lists them."),
]


@analyses.command()
def fit(analysis: Name, cohort: str, horizon: Horizon = None, set_: Changes = None) -> None:
    """Fit and keep a model, which `predict` and the pages then use."""
    from core.access.roles import LOCAL_USER
    from core.models import Adoption, adopted_settings, fit_task

    chosen, workspace = analysis_named(analysis), open_workspace()
    asked = changed_settings(adopted_settings(workspace, chosen, cohort), horizon, set_)
    adoption = Adoption(fit_task(workspace, chosen, cohort, asked), LOCAL_USER, "command line")
    with progress_bar() as progress:
        training = adoption.run(progress).training
    own = f"Fitted {analysis} on {training.patients:,} patients of {cohort}. {training.rule}"
    print(training.summary if training.card else own + training.clock)


@analyses.command()
def predict(
    context: Context,
    analysis: Name,
    path: Source,
    using: Annotated[str, Option(help=USING)],
    hour: Annotated[float | None, Option(min=0, help="One row a stay, as known then.")] = None,
    anchor: Anchor = None,
    mapping: Mapping = None,
    date_order: DateOrder = None,
    decimal: Decimal = None,
    unit: Units = None,
    timezone: Timezone = None,
    encoding: Encoding = None,
) -> None:
    """Print predictions for the stays in PATH as CSV. Hours count from what the model's do."""
    import pandas as pd

    from core.features.case_mix import roster
    from core.records import ADMISSION

    chosen = analysis_named(analysis)
    with progress_bar() as progress:
        model = model_for(chosen, using, progress)
    if not anchor and model.training.anchor != ADMISSION:
        anchor = model.training.anchor
        print(f"The model counts its hours from {anchor}.", file=sys.stderr)
    tabulate = partial(_predictions, model, hour)
    said = print_table_of(path, context, tabulate, anchor=anchor, of_whole=chosen.reads_recorded)
    if listed := [stays for _, stays in said if stays is not None]:
        stays = pd.concat(listed, ignore_index=True)
        for note in model.training.overlap(roster(stays), stays.patient_id):
            print(f"Note: {note}", file=sys.stderr)
    for note, batches in Counter(note for notes, _ in said for note in notes).items():
        print(f"Note{', of some stays' * (batches < len(said))}: {note}", file=sys.stderr)


def _predictions(
    model: "FittedModel", hour: float | None, batch: "Dataset"
) -> "tuple[pd.DataFrame, tuple[list[str], pd.DataFrame | None]]":
    """With the batch's cautions, and who its stays are. A table of samples comes whole."""
    from core import api
    from core.records import Cohort

    table = api.predict_as_counted(model, batch, hour)
    stays = batch.stays[["stay_id", "patient_id", "age"]] if isinstance(batch, Cohort) else None
    return table, (analysis_of(model).cautions(model, batch, whole=stays is None), stays)


@analyses.command()
def settings(
    analysis: Annotated[str | None, Argument(help="Leave it out for all, as Markdown.")] = None,
    cohort: Annotated[str | None, Argument(help="Leave it out to see the defaults.")] = None,
) -> None:
    """List an analysis's settings, with their values and what `--set` takes for each."""
    if analysis is None:
        sys.stdout.buffer.write(settings_page().encode())
        return
    chosen = analysis_named(analysis)
    present = chosen.Settings()
    if cohort is not None:
        from core.models import adopted_settings

        workspace = open_workspace()
        workspace.cohorts.manifest(cohort)  # or a mistyped name would show the defaults
        present = adopted_settings(workspace, chosen, cohort)
    for name, declared in present.declared().items():
        print(f"{name}={json.dumps(getattr(present, name), ensure_ascii=False)}")
        print(f"    {declared.label}: {declared.allowed}. {declared.hint}".rstrip())


def changed_settings(
    present: "BaseSettings", horizon: str | None, texts: list[str] | None
) -> "BaseSettings":
    typed = ({"horizon": horizon} if horizon else {}) | pairs(texts, "--set")
    declared = present.declared()
    return present.changed({name: _value(declared.get(name), text) for name, text in typed.items()})


def _value(declared: "Setting | None", text: str) -> object:
    """JSON, but text needs no quotes, even if it looks like a number."""
    if declared and declared.optional and not text:
        return None
    try:
        value = json.loads(text)
    except ValueError:
        bare_list = declared and declared.many and declared.kind is str and "[" not in text
        return [word.strip() for word in text.split(",") if word.strip()] if bare_list else text
    takes_text = declared and declared.kind is str and not declared.many
    return text if takes_text and isinstance(value, int | float) else value
