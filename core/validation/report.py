"""A test as one HTML file for a journal's supplement. It holds no id and no script."""

from pathlib import Path
from typing import Any

import pandas as pd

from ..analyses.evidence import Evaluation
from ..analyses.registry import ANALYSES
from ..analyses.sampling import NOT_DRAWN
from ..cohorts.baseline import baseline_table, first_day, printed
from ..exhibits import Exhibit, render, write_html
from ..features.batches import part_with, stay_batches
from ..features.case_mix import FEWEST_PATIENTS
from ..records import Records, Stays
from ..scores.summary import stay_summary
from ..store.manifest import Manifest
from ..wording import number
from . import exhibits
from .external import Details
from .folds import Recalibration
from .overlap import SEEN, people

_OTHER = "No prediction, or no known outcome"


def report_html(
    result: Evaluation[Details] | Recalibration, data: Records, cohort: Manifest | str | None
) -> str:
    """Of a test on `data`. A stored cohort's manifest adds its source and how it was filtered."""
    found = result.before if isinstance(result, Recalibration) else result
    details, manifest = found.details, cohort if isinstance(cohort, Manifest) else None
    steps = manifest.details.get("steps", []) if manifest else []
    figures = list(found.figures)
    if details.fitted_on is None:  # the analysis's own evaluation has the discrimination
        risks = [claim for claim in details.claims if claim.kind == "risk"]
        figures += [f for claim in risks for f in claim.figures if not f.key.endswith("_auroc")]
    everyone = [one for one in figures if one.group == "all"]
    grouped = [one for one in figures if one.group != "all"]
    kind = "external validation" if details.fitted_on else "cross-validation"
    return render(
        Path(__file__).with_name("report.html"),
        title=f"{ANALYSES[details.analysis]}: {kind}",
        cohort=manifest.name if manifest else cohort,
        simulated=data.simulated,
        verdict=found.verdict,
        found=found,
        details=details,
        source=manifest.report if manifest else None,
        sites=people(data).site.nunique(),
        unit="stays" if isinstance(data, Stays) else "samples",
        size=steps[0]["remaining"] if steps else len(data),
        flow=_flow(details, len(data), steps),
        counts=exhibits.counts,
        table_one=_table_one(details, data),
        mix=exhibits.case_mix_table(details),
        inputs=exhibits.input_table(details),
        overall=exhibits.figure_table(everyone) if everyone else None,
        subgroups=_named_once(exhibits.figure_table(grouped)) if grouped else None,
        charts=[chart for claim in details.claims for chart in exhibits.charts(claim)],
        recalibration=result if isinstance(result, Recalibration) else None,
        recalibration_table=exhibits.recalibration_table,
    )


def write_report(
    result: Evaluation[Details] | Recalibration,
    data: Records,
    cohort: Manifest | str | None,
    path: Path,
) -> None:
    write_html(path, report_html(result, data, cohort))


def _named_once(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(Figure=table.Figure.mask(table.Figure.duplicated(), ""))


def _flow(details: Details, size: int, steps: list[Any]) -> list[list[tuple[str, int]]]:
    """For each stage that left stays out, its reasons with their counts."""
    stages = [
        [(f"Did not meet: {step['rule']}", step["excluded"]) for step in steps],
        [(SEEN, details.already_seen)],
        [(NOT_DRAWN, details.not_drawn)],
    ]
    for lead in details.claims[:1]:
        gone = size - details.already_seen - details.not_drawn - lead.stays
        rest = gone - sum(count for _, count in lead.left_out)
        # Where folds differ in whom they can predict, the first fold's reasons need not add up.
        stages.append([*lead.left_out, (_OTHER, rest)] if rest >= 0 else [(_OTHER, gone)])
    return [kept for stage in stages if (kept := [one for one in stage if one[1]])] or [
        [("Left out", 0)]
    ]


def _table_one(details: Details, data: Records) -> Exhibit | None:
    """Of the stays behind the leading claim, by its outcome. None for samples."""
    if not isinstance(data, Stays):
        return None
    groups, note = {}, "Median [quartiles], or count (share), of the stays analysed."
    if details.claims:
        lead = details.claims[0]
        data = part_with(data, data.stays.stay_id.isin(lead.rows.stay_id.unique()).to_numpy())
        if lead.gain and lead.events:
            had = data.stays.stay_id.isin(lead.rows.stay_id[lead.rows.observed == 1]).to_numpy()
            if min(had.sum(), (~had).sum()) >= FEWEST_PATIENTS:
                groups = {"No outcome": ~had, "Outcome": had}
                note += f" Outcome: {lead.name}. SMD is the standardised mean difference."
    elif details.not_drawn:
        note = "Median [quartiles], or count (share), of the whole cohort, not of the sample."
    if data.stays.patient_id.nunique() < FEWEST_PATIENTS:
        return None
    parts = [(stay_summary(batch), first_day(batch)) for batch in stay_batches(data)]
    summary, day = (pd.concat(frames, ignore_index=True) for frames in zip(*parts, strict=True))
    recorded = set().union(*data.recorded.values())
    lines = baseline_table(summary, day, groups, recorded, anchor=data.anchor)
    rows = printed(lines, len(data))
    sizes = {"All": len(data)} | {name: mask.sum() for name, mask in groups.items()}
    table = {
        "": rows.section,
        "Characteristic": rows.label,
        **{
            f"{name} (n\u00a0=\u00a0{n:,})": rows[f"group{at}"]
            for at, (name, n) in enumerate(sizes.items())
        },
        **({"SMD": [number(one, 2) for one in rows.difference]} if groups else {}),
        "Missing": rows.missing,
    }
    return Exhibit("patients", "The patients", pd.DataFrame(table), note)
