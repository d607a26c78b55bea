"""The `sepsis-atlas` command: arguments in, results to standard output, notes to standard error.

Each command imports what it needs when it runs, which keeps `--help` quick.
"""

import gc
import json
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from commands.access import tokens, users
from commands.analyses import analyses
from commands.cohorts import studies
from commands.evaluation import evaluation
from commands.models import models
from commands.quality import reports
from commands.reading import (
    Anchor,
    DateOrder,
    Decimal,
    Encoding,
    Mapping,
    Source,
    Timezone,
    Units,
    print_table_of,
    read_options,
    scores,
)
from commands.shared import confirm, group, open_workspace, print_table, progress_bar
from core.errors import AtlasError
from core.parallel import one_thread_per_library

atlas = group("See and study sepsis in an ICU. The workspace is $ATLAS_HOME.")
atlas.add_typer(analyses)
atlas.add_typer(evaluation)
atlas.add_typer(studies)
atlas.add_typer(reports)
atlas.add_typer(models, name="model")
atlas.add_typer(tokens, name="token")
atlas.add_typer(users, name="user")

Convention = Annotated[Literal["bedside", "mimic-code"], Option(help="How ambiguities are read.")]


@atlas.command()
def serve(
    port: Annotated[int, Option(min=0, max=65535)] = 8050,
    host: str = "127.0.0.1",
    replay: Annotated[str | None, Option(help="Play this cohort on the ward screen.")] = None,
    mllp: Annotated[
        int | None, Option(min=0, max=65535, metavar="PORT", help="Take HL7 messages on this port.")
    ] = None,
) -> None:
    """Run the dashboard."""
    from commands import dashboard

    dashboard.serve(host, port, replay, mllp)


@atlas.command()
def worker() -> None:
    """Run the background jobs of the servers that share $ATLAS_BROKER_URL."""
    from core.models.workers import work

    work(open_workspace())


@atlas.command()
def score(
    context: typer.Context,
    path: Source,
    convention: Convention = "bedside",
    anchor: Anchor = None,
    mapping: Mapping = None,
    date_order: DateOrder = None,
    decimal: Decimal = None,
    unit: Units = None,
    timezone: Timezone = None,
    encoding: Encoding = None,
) -> None:
    """Print hourly scores as CSV. Stores nothing."""
    from core.scores.table import SCORED

    print_table_of(path, context, partial(scores, convention), SCORED, anchor)


@atlas.command("import")
def import_(
    context: typer.Context,
    path: Source,
    name: Annotated[str, Option(help="What to call the cohort.")],
    labels: Annotated[Path | None, Option(help="The labels of a sample table.")] = None,
    replace: Annotated[bool, Option("--replace", help="Replace a cohort of that name.")] = False,
    anchor: Anchor = None,
    mapping: Mapping = None,
    date_order: DateOrder = None,
    decimal: Decimal = None,
    unit: Units = None,
    timezone: Timezone = None,
    encoding: Encoding = None,
) -> None:
    """Store a cohort, and print what was read and what was left out."""
    from core.analyses.registry import ANALYSES
    from core.importing import import_path
    from core.models import lacking

    workspace = open_workspace()
    if name in workspace.cohorts.taken() and not replace:
        confirm(f"A cohort is already named {name!r}.", "Replace it and its settings?", "--replace")
        replace = True
    with progress_bar() as progress:
        options = read_options(context, progress)
        manifest = import_path(workspace, path, name, options, replace, anchor=anchor)
    print(manifest.report.describe())
    for analysis, lacks in lacking(workspace, name).items():
        print(f"{ANALYSES[analysis]}: {'needs ' + '; '.join(lacks) if lacks else 'can run'}")


@atlas.command()
def download(
    name: Annotated[str | None, Argument(help="Leave it out to list the sets.")] = None,
    into: Annotated[Path, Option(help="The set becomes a folder within this one.")] = Path(),
    mirror: Annotated[str | None, Option(help="Stands for https://physionet.org/files.")] = None,
) -> None:
    """Fetch an open PhysioNet data set, check it, and print its folder."""
    from core.sources.download import OPEN_SETS, download

    if name is None:
        print("\n".join(f"{key}\t{found.title}" for key, found in OPEN_SETS.items()))
        return
    with progress_bar() as progress:
        print(download(name, into, mirror, progress))
    print(f"Please cite: {OPEN_SETS[name].credit}", file=sys.stderr)


@atlas.command()
def simulate(
    name: Annotated[str, Option(help="What to call the cohort.")],
    kind: Literal["stays", "trial", "proteomes"] = "stays",
    size: Annotated[int, Option(min=10, max=200_000, help="How many patients.")] = 2000,
    seed: Annotated[int, Option(min=0)] = 0,
    effect: Annotated[float, Option(min=0, max=3, help="Of the trial; 0 is none.")] = 1,
) -> None:
    """Store a simulated cohort, two-arm piperacillin trial or table of proteomes."""
    from core.simulated import store_simulated

    store_simulated(open_workspace(), name, kind, size, seed, effect)


@atlas.command()
def solve(
    model: Annotated[Path, Argument(help="A POMDP, as .npz or .pomdp text.")],
    text: Annotated[bool, Option("--text", help="Print the model as .pomdp text instead.")] = False,
) -> None:
    """Solve a POMDP and print the result as JSON."""
    from core import pomdp

    print(
        pomdp.pomdp_text(pomdp.read_model(model)) if text else json.dumps(pomdp.solve_file(model))
    )


@atlas.command()
def cohorts() -> None:
    """List the stored cohorts."""
    stored = open_workspace().cohorts
    for manifest in map(stored.manifest, stored.names()):
        print(f"{manifest.name}\t{manifest.size} {manifest.kind}\t{manifest.report.source}")
    for name, fault in stored.damaged().items():
        print(f"{name}\tdamaged\t{fault}")


@atlas.command()
def delete(cohort: str, yes: Annotated[bool, Option("--yes", help="Do not ask.")] = False) -> None:
    """Delete a cohort and its models."""
    from core.importing import delete_cohort
    from core.models.serving import keep_models_of

    workspace = open_workspace()
    stored = workspace.cohorts
    if not yes:
        manifest = None if cohort in stored.damaged() else stored.manifest(cohort)
        state = f"holds {manifest.size:,} {manifest.kind}" if manifest else "is damaged"
        confirm(f"{cohort!r} {state}.", "Delete it?", "--yes")
    keep_models_of(workspace, cohort)
    delete_cohort(workspace, cohort)


@atlas.command()
def backup(file: Path) -> None:
    """Write the workspace to one file. The server may keep running."""
    from core.backups.backup import backup

    print(backup(open_workspace(), file))


@atlas.command()
def restore(
    file: Path,
    replace: Annotated[bool, Option("--replace", help="Replace what the workspace holds.")] = False,
) -> None:
    """Bring a backup into the workspace. The server may keep running."""
    from core.backups.restore import restore

    restored = restore(open_workspace(), file, replace)
    for note in restored.notes:
        print(note, file=sys.stderr)
    if restored.replaced:
        print(f"What was replaced is kept in {restored.replaced}", file=sys.stderr)


@atlas.command()
def audit() -> None:
    """Print who saw or exported which patient, as CSV."""
    from core.access.audit import trail

    print_table(trail(open_workspace().database))


def main() -> None:
    one_thread_per_library()
    gc.set_threshold(100_000)  # by default, importing pandas alone sets off hundreds of sweeps
    try:
        atlas(prog_name="sepsis-atlas")
    except AtlasError as error:
        sys.exit(f"Error: {error}")
    except Exception as error:
        from core.store.faults import storage_fault

        if fault := storage_fault(error):
            sys.exit(f"Error: {fault}")
        raise
    finally:
        gc.freeze()  # nor is one needed on the way out


if __name__ == "__main__":
    main()
