"""The commands with which a script rebuilds a study: `filter`, `definitions` and `export`."""

import sys
from collections import defaultdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from .reading import Anchor
from .shared import group, open_workspace, pairs, print_table, progress_bar

studies = group("")
Stored = Annotated[str, Argument(help="A stored cohort.")]
_DEFINITIONS = "sepsis3, sepsis3_mimic_code, antibiotics_only, adult_sepsis_event or recorded."
_TABLES = "hourly, stays, cultures, susceptibilities, doses or own."


def _range(about: str) -> Any:
    return Option(metavar="FROM..TO", help=about)


@studies.command("filter")
def filter_(
    cohort: Stored,
    name: Annotated[str | None, Option(help="Store the stays that remain as this cohort.")] = None,
    replace: Annotated[bool, Option("--replace", help="Replace a cohort of that name.")] = False,
    sepsis: Annotated[str, Option(help="any, sepsis, shock, none or unjudged.")] = "any",
    definition: Annotated[str, Option(help=_DEFINITIONS)] = "sepsis3",
    onset: Annotated[str | None, _range("Hours after admission.")] = None,
    admitted: Annotated[str | None, _range("Dates, as in 2024-01-01..2024-06-30.")] = None,
    age: Annotated[str | None, _range("Years. Either end may be left out, as in 18..")] = None,
    days: Annotated[str | None, _range("The length of stay.")] = None,
    sofa: Annotated[str | None, _range("The first day's.")] = None,
    site: Annotated[list[str] | None, Option(help="Repeat it for several.")] = None,
    ward: Annotated[list[str] | None, Option(help="Repeat it for several.")] = None,
    diagnosis: Annotated[list[str] | None, Option(help="Text that it contains.")] = None,
    where: Annotated[
        list[str] | None,
        Option(metavar="FACT=VALUE", help="As in sex=female, charlson=2..5 or il_6.highest=100.."),
    ] = None,
    first_stay_only: Annotated[bool, Option("--first-stay-only", help="Of each patient.")] = False,
    anchor: Anchor = None,
) -> None:
    """Narrow a cohort, and print as CSV how many stays each step excludes."""
    from core.cohorts.criteria import criteria_from
    from core.cohorts.filters import save_selection, selection_of

    conditions = defaultdict(list)
    for text in where or ():
        for fact, value in pairs([text], "--where").items():
            conditions[fact].append(value)
    criteria = criteria_from(
        sepsis=sepsis,
        definition=definition,
        onset=onset,
        admitted=admitted,
        age=age,
        days=days,
        sofa=sofa,
        sites=site,
        wards=ward,
        diagnosis=diagnosis,
        where=conditions,
        first_stay_only=first_stay_only,
        anchor=anchor,
    )
    workspace = open_workspace()
    with progress_bar() as progress:
        flow = selection_of(workspace, cohort, criteria, progress).flow
        if name is not None:
            stored = save_selection(workspace, cohort, name, criteria, replace, progress)
            print(f"Stored {name!r}, with {stored.size:,} stays.", file=sys.stderr)
    print_table(flow)


@studies.command()
def definitions(cohort: Stored) -> None:
    """Print as CSV how many stays meet each definition of sepsis, and how many meet two."""
    from core.cohorts.stay_table import overlap, stay_table

    with progress_bar() as progress:
        stays = stay_table(open_workspace(), cohort).run(progress)
    print_table(overlap(stays))


@studies.command()
def export(
    cohort: Stored,
    table: Annotated[str, Option(help=_TABLES)] = "hourly",
    output: Annotated[Path | None, Option(help="Write this .csv or .parquet file.")] = None,
) -> None:
    """Print one of a cohort's tables as CSV."""
    from core.cohorts.exports import as_csv, table_parts, write_table

    parts = table_parts(open_workspace(), cohort, table)
    if output:
        write_table(parts, output)
    else:
        sys.stdout.buffer.writelines(as_csv(parts))
