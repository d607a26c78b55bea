"""What describing a stored cohort needs from its events, found in one pass and then recalled."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..models import Source, Task, task
from ..progress import Progress
from ..store.workspace import Workspace
from ..summaries import summary_of
from .alignment import LABEL, aligned, course, labelled_onsets
from .baseline import first_day
from .groups import EVERYONE, groups, useful_groupings


@dataclass(frozen=True)
class Description:
    first_day: pd.DataFrame
    onsets: int
    """How many stays have one."""
    by_label: bool
    """The onsets are the source's own, since Sepsis-3 cannot be judged."""
    courses: dict[str, dict[str, dict[str, pd.DataFrame]]]
    """By measure, grouping and group."""


def description(workspace: Workspace, name: str) -> Task[Description]:
    return task(workspace, name, _describe)


def _describe(source: Source, progress: Progress) -> Description:
    workspace, name = source.workspace, source.name
    manifest, summary = workspace.cohorts.manifest(name), summary_of(workspace, name)
    recorded = set(manifest.coverage)
    by_label = LABEL in recorded and not summary.sepsis3.count()
    days, parts, done = [], defaultdict(list), 0
    onsets = summary.onset_hour.to_numpy(copy=True)
    for batch in workspace.cohorts.batches(name):
        progress(done / manifest.size, "Reading the stays")
        own = onsets[done : done + len(batch)]
        if by_label:
            own[:] = labelled_onsets(batch)
        if (has := ~np.isnan(own)).any():
            septic = batch.select(batch.stays.stay_id[has])
            for measure, values in aligned(septic, own[has], recorded).items():
                parts[measure].append(values)
        days.append(first_day(batch))
        done += len(batch)
    stays = summary[~np.isnan(onsets)]
    everyone = {EVERYONE: np.ones(len(stays), bool)}
    masks = {
        by: groups(stays, by, manifest.own) or everyone
        for by in useful_groupings(summary, manifest.own)
    }
    courses = {}
    for measure, matrices in parts.items():
        values = np.concatenate(matrices)
        courses[measure] = {
            by: {group: course(values[mask]) for group, mask in each.items()}
            for by, each in masks.items()
        }
    return Description(pd.concat(days, ignore_index=True), len(stays), by_label, courses)
