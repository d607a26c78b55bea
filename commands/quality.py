"""The command `quality`: the unit's report, of a stored cohort or of the feed."""

import json
import sys
import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from core.errors import AtlasError

from .shared import group, open_workspace, progress_bar

reports = group("Report on the unit's care.")


@reports.command()
def quality(
    cohort: Annotated[str | None, Argument(help="Leave it out for --feed.")] = None,
    start: Annotated[
        str | None, Option("--from", metavar="DATE", help="The first day, or month: 2025-03.")
    ] = None,
    end: Annotated[
        str | None, Option("--to", metavar="DATE", help="The last day, or month. It is included.")
    ] = None,
    ward: Annotated[str | None, Option(help="Only this ward's stays.")] = None,
    feed: Annotated[bool, Option("--feed", help="The feed's stays, ended and present.")] = False,
    report: Annotated[Path | None, Option(help="Write the report to this HTML file.")] = None,
) -> None:
    """Print sepsis episodes, bundle measures, deaths and antibiotic use as JSON."""
    from core.exhibits import write_html
    from core.quality import ledger_task, report_html, report_of
    from core.quality.calendar import day_named

    if bool(cohort) == feed:
        raise AtlasError("Name a cohort, or give --feed, but not both.")
    first, last, workspace = day_named(start), day_named(end, last=True), open_workspace()
    if cohort:
        with progress_bar() as progress:
            ledger = ledger_task(workspace, cohort).run(progress)
    else:
        from core.store.journal import Journal
        from core.ward.quality import FeedLedger

        ledger = FeedLedger(Journal(workspace.database), workspace.saved).current(time.time())
    found = report_of(ledger, first, last, ward)
    if found.no_months:
        print(found.no_months, file=sys.stderr)
    if report:
        write_html(report, report_html(found, cohort))
    print(json.dumps(found.as_json(), indent=1))
