"""One row a stay with every definition of sepsis. It is made when first asked for."""

import pandas as pd

from ..models import Source, Task, task
from ..progress import Progress
from ..records import Cohort
from ..scores.anchoring import stay_ends
from ..scores.definitions import DEFINITIONS, findings, judged
from ..scores.hourly import final
from ..store.workspace import Workspace
from ..summaries import recorded_by_site, summary_of
from .first_hours import first_day_extreme

EXTREMES = ("lowest", "highest")


def stay_table(workspace: Workspace, name: str) -> Task[pd.DataFrame]:
    """The summary, the `findings` of each definition, and such columns as `il_6.lowest`."""
    inherited = workspace.cohorts.manifest(name).inherited
    return task(workspace, name, _stay_table, inherited)


def overlap(stays: pd.DataFrame) -> pd.DataFrame:
    """For each definition its counts, and under each key how many of its stays meet that one too.

    That is empty where no stay can be judged by both.
    """
    verdicts = stays[list(DEFINITIONS)]
    known, met = verdicts.notna().to_numpy("int64"), verdicts.fillna(False).to_numpy("int64")
    can_tell = known.sum(axis=0) > 0
    counts = {
        "definition": [one.label for one in DEFINITIONS.values()],
        "yes": pd.Series(met.sum(axis=0), dtype="Int64").where(can_tell),
        "no": pd.Series((known - met).sum(axis=0), dtype="Int64").where(can_tell),
        "unjudged": len(stays) - known.sum(axis=0),
    }
    both = pd.DataFrame(met.T @ met, columns=verdicts.columns, dtype="Int64")
    return pd.DataFrame(counts).join(both.where(known.T @ known > 0))


def _stay_table(source: Source, progress: Progress, *_also_in_key: object) -> pd.DataFrame:
    workspace, name = source.workspace, source.name
    summary, parts, done = summary_of(workspace, name), [], 0
    for batch in workspace.cohorts.batches(name):
        progress(done / len(summary), "Judging the stays")
        found = [findings(batch, key) for key in DEFINITIONS]
        parts.append(
            pd.concat([*found, _own_first_day(batch)], axis=1).assign(record_ends=stay_ends(batch))
        )
        done += len(batch)
    added = pd.concat(parts, ignore_index=True)
    stays = summary.drop(columns=added.columns, errors="ignore").join(added)
    recorded = recorded_by_site(workspace, name)
    return stays.assign(**{key: judged(stays, recorded, key) for key in DEFINITIONS})


def _own_first_day(cohort: Cohort) -> pd.DataFrame:
    hourly = final(cohort)
    return pd.DataFrame(
        {
            f"{name}.{extreme}": first_day_extreme(hourly, name, extreme)
            for name in cohort.own.variables
            for extreme in EXTREMES
        }
    )
