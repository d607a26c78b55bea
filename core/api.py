"""The verbs of the Python API, which the command line shares."""

import logging
import math
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from .analyses.evidence import Evaluation
from .analyses.interface import FittedModel
from .analyses.registry import analysis_named, analysis_of
from .errors import AtlasError
from .features.batches import stay_batches
from .records import ADMISSION, Cohort, Dataset, Records, Stays
from .report import ImportReport
from .scores.anchoring import anchored_batches
from .scores.table import score_table
from .sources.cleaning import LONGEST_STAY_DAYS
from .sources.options import ReadOptions
from .sources.reading import read

if TYPE_CHECKING:
    from .cohorts.filters import Selection
    from .quality import Report
    from .store.manifest import Manifest
    from .validation import Details, Recalibration


def load(
    path: str | Path | None = None,
    *,
    cohort: str | None = None,
    report: ImportReport | None = None,
    **options: Any,
) -> Dataset:
    """Read a file, folder or archive, or open a stored cohort.

    Parameters
    ----------
    path
        Its layout tells its format.
    cohort
        The name of a stored cohort, in place of a path. It is loaded whole, so give the name of a
        large one to `fit`, `predict` and the others instead.
    report
        Receives what was left out, which otherwise goes to the log.
    **options
        The fields of `ReadOptions`, such as `labels`, `mapping` and `date_order`.

    Returns
    -------
    A `Cohort`, whose `stays` and `events` are data frames, or a `SampleTable`.

    Examples
    --------
    >>> cohort = load("data/mimic-iv-demo")
    """
    if path is None and cohort is not None:
        from .store.workspace import Workspace

        return Workspace().cohorts.load(cohort)
    if path is None or cohort is not None:
        raise AtlasError("Give either a path or the name of a stored cohort.")
    options |= {name: Path(options[name]) for name in ("labels", "mapping") if options.get(name)}
    account = report or ImportReport()
    data = read(Path(path), ReadOptions(**options), account)
    if report is None and (account.left_out or account.notes):
        logging.getLogger("sepsis_atlas").warning(account.describe(examples=0))
    return data


def filter_cohort(
    cohort: str, name: str | None = None, *, replace: bool = False, **criteria: Any
) -> "Selection":
    """Narrow a stored cohort, as the Filter page does.

    Parameters
    ----------
    cohort
        The name of a stored cohort.
    name
        Store the stays that remain under this name. With `replace`, it may be taken already.
    **criteria
        `sepsis`, `definition` and `first_stay_only`; the ranges `admitted`, `age`, `days`, `sofa`
        and `onset`; the lists `sites`, `wards` and `diagnosis`; `where`, for any other fact; and
        `anchor`, from which the stored stays' hours then count.

    Returns
    -------
    The `flow`, a table with a row for each step; the ids that were `kept`; and the `excluded`.

    Examples
    --------
    >>> filter_cohort("mimic", "septic", sepsis="sepsis", age=(18, None), where={"sex": "female"})
    """
    from .cohorts.criteria import criteria_from
    from .cohorts.filters import save_selection, selection_of
    from .store.workspace import Workspace

    workspace, asked = Workspace(), criteria_from(**criteria)
    if name is not None:
        save_selection(workspace, cohort, name, asked, replace)
    return selection_of(workspace, cohort, asked)


def anchor(data: Dataset, at: str) -> Cohort:
    """Count a cohort's hours from another time. Earlier values stay known.

    Parameters
    ----------
    data
        From `load`.
    at
        `sepsis onset`, `admission`, or a fact of the study's own that is a time.

    Returns
    -------
    The stays that have such a time. How many others there were, and why, goes to the log.

    Examples
    --------
    >>> model = fit("family", anchor(cohort, "sepsis onset"))
    """
    (found,) = _anchored([data], at, len(data))
    return found


def export_table(
    cohort: str, table: str = "hourly", path: str | Path | None = None
) -> pd.DataFrame | None:
    """Give one of a stored cohort's tables, or write it.

    Parameters
    ----------
    table
        `hourly`, `stays`, `cultures`, `susceptibilities`, `doses` or `own`.
    path
        A .csv or .parquet file. It is written a part at a time, and nothing is returned.

    Examples
    --------
    >>> export_table("mimic", "stays").adult_sepsis_event.value_counts(dropna=False)
    """
    from .cohorts.exports import table_parts, write_table
    from .store.workspace import Workspace

    parts = table_parts(Workspace(), cohort, table)
    if path is None:
        return pd.concat(parts, ignore_index=True)
    write_table(parts, Path(path))
    return None


def score(data: Dataset, convention: str = "bedside") -> pd.DataFrame:
    """Score each hour of each stay.

    Parameters
    ----------
    data
        From `load`.
    convention
        How ambiguities are read: `bedside` or `mimic-code`.

    Returns
    -------
    `stay_id`, `hour`, `time`, then SOFA with its organs, and the other scores.

    Examples
    --------
    >>> score(cohort).groupby("stay_id").sofa.max()
    """
    if not isinstance(data, Cohort):
        raise AtlasError("A table of samples has no hours to score. Import it with its labels.")
    return score_table(data, convention)


def fit(analysis: str, data: Dataset | str, **settings: object) -> FittedModel:
    """Fit a model, for `predict`.

    Parameters
    ----------
    analysis
        Its name, such as `livemap`.
    data
        From `load`, or the name of a stored cohort. Of many stays, a sample is taken.
    **settings
        Those that are to differ from the analysis's defaults.

    Returns
    -------
    The model, whose `training` says what it rests on.

    Examples
    --------
    >>> model = fit("family", cohort, horizon="hospital")
    """
    named = analysis_named(analysis)
    return named.fit(_opened(data), named.Settings().changed(settings))


def predict(
    model: FittedModel,
    data: Dataset | str,
    hour: float | None = None,
    *,
    notes: list[str] | None = None,
) -> pd.DataFrame:
    """Predict for each hour of each stay, from what was known then.

    Parameters
    ----------
    model
        From `fit`.
    data
        From `load`, or the name of a stored cohort. Unless it has an anchor, it takes the model's,
        as `anchor` would give it.
    hour
        Give one row a stay, from what was known that many hours after admission or the anchor.
    notes
        Receives the cautions. Without it, those about the anchor or own features go to the log.

    Returns
    -------
    `stay_id` and `hour`, or `sample_id`, then the analysis's own columns.

    Examples
    --------
    >>> day_one = predict(model, cohort, hour=24)
    """
    return pd.concat(predict_in_parts(model, data, hour, notes=notes), ignore_index=True)


def predict_in_parts(
    model: FittedModel,
    data: Dataset | str,
    hour: float | None = None,
    *,
    notes: list[str] | None = None,
) -> Iterator[pd.DataFrame]:
    """As `predict`, some stays at a time, for a table that would not fit in memory.

    The cautions come once the last part has been given.

    Examples
    --------
    >>> marked_hours = sum(part.marked.sum() for part in predict_in_parts(model, "eicu"))
    """
    analysis_of(model)  # refuses what is no model
    records = _opened(data)
    parts = stay_batches(records) if isinstance(records, Stays) else [records]
    if records.anchor == ADMISSION != model.training.anchor:
        parts = _anchored(parts, model.training.anchor, len(records))
    for part in parts:
        yield predict_as_counted(model, part, hour)
    _caution(model, records, part.anchor, notes)


def predict_as_counted(model: FittedModel, data: Dataset, hour: float | None) -> pd.DataFrame:
    """As `predict`, with the hours counted as the data count them, and with no cautions."""
    analysis = analysis_of(model)
    if hour is not None and not (math.isfinite(hour) and hour >= 0):
        raise AtlasError(f"The hour counts from {data.anchor}, so it is 0 or more, not {hour}.")
    if hour is None or not isinstance(data, Cohort):
        return analysis.predict(model, data)
    known = data.known_after(min(hour, 24 * LONGEST_STAY_DAYS))
    return analysis.predict(model, known, last_only=True)


def evaluate(
    analysis: str, data: Dataset | str, *, report: str | Path | None = None, **settings: object
) -> Evaluation[object]:
    """Measure an analysis on patients kept out of fitting. It takes what `fit` takes.

    Parameters
    ----------
    report
        An HTML file to write, for a journal's supplement.

    Returns
    -------
    A `verdict`, and `figures` that each have a `key`, an interval and a naive baseline.

    Examples
    --------
    >>> evaluate("livemap", cohort).verdict
    """
    named = analysis_named(analysis)
    chosen = named.Settings().changed(settings)
    records = _opened(data)
    found = named.evaluate(records, chosen)
    if report:
        from .validation import cross_validated, write_report

        validated = cross_validated(found, named, records, chosen)
        write_report(validated, records, _manifest(data), Path(report))
    return found


def validate(
    model: FittedModel,
    data: Dataset | str,
    *,
    fitted_on: Dataset | str | None = None,
    report: str | Path | None = None,
) -> "Evaluation[Details]":
    """Test a model as it is on other patients.

    Parameters
    ----------
    model
        From `fit`, `load_model` or `recalibrate`.
    data
        From `load`, or the name of a stored cohort.
    fitted_on
        The model's own data, if they are at hand. They tell its patients from others who share an
        id by chance, and give the case mix of a model from `fit`.
    report
        An HTML file to write, for a journal's supplement.

    Returns
    -------
    What `evaluate` does. Its `details` hold the curves, the case mix and the missing inputs.

    Examples
    --------
    >>> validate(load_model("warning.zip"), cohort, report="supplement.html").verdict
    """
    from . import validation

    records = _opened(data)
    origin = validation.Origin.of(model.training, None if fitted_on is None else _opened(fitted_on))
    found = validation.validate(model, records, origin=origin)
    if report:
        validation.write_report(found, records, _manifest(data), Path(report))
    return found


def recalibrate(
    model: FittedModel,
    data: Dataset | str,
    title: str = "a cohort",
    *,
    fitted_on: Dataset | str | None = None,
    report: str | Path | None = None,
) -> "Recalibration":
    """Fit a model's level to other patients. It takes what `validate` takes.

    A model from `fit` needs `fitted_on`.

    Parameters
    ----------
    title
        What the new model calls the data, as in "recalibrated on North ICU".

    Returns
    -------
    The new `model`, a `verdict`, and evaluations from `before` and, held out, from `after`.

    Examples
    --------
    >>> save_model(recalibrate(model, cohort, "North ICU").model, "north.zip")
    """
    from . import validation

    records = _opened(data)
    origin = validation.Origin.of(model.training, None if fitted_on is None else _opened(fitted_on))
    found = validation.recalibrate(model, records, title, origin=origin)
    if report:
        validation.write_report(found, records, _manifest(data) or title, Path(report))
    return found


def save_model(
    model: FittedModel, path: str | Path, data: Dataset | str | None = None, title: str = "a cohort"
) -> None:
    """Write a model as one file that holds no patient.

    Parameters
    ----------
    model
        From `fit`, `recalibrate` or `load_model`.
    path
        The file, which is a zip.
    data
        What a model from `fit` was fitted on. The file gets its case mix and held-out figures.
    title
        What the file calls that data, as in "fitted on North ICU, 2025".

    Examples
    --------
    >>> save_model(fit("warning", cohort), "warning.zip", cohort, title="North ICU, 2025")
    """
    from .model_files import card_for, write_model

    analysis = analysis_of(model)
    if model.training.card is None:
        if data is None or not model.training.is_within(records := _opened(data)):
            raise AtlasError(
                "Give the data that the model was fitted on, which the file describes."
            )
        card = card_for(title, records, lambda: analysis.evaluate(records, model.settings))
        model = analysis.shareable(model, card)
    write_model(model, Path(path))


def starter_model(analysis: str) -> FittedModel:
    """Give the `livemap` or the `warning` that ships with the product, fitted on open ICU data.

    Examples
    --------
    >>> predict(starter_model("livemap"), cohort, hour=24)
    """
    from . import starter

    return starter.starter_model(analysis)


def load_model(path: str | Path) -> FittedModel:
    """Read a model file. No code in it is run.

    Returns
    -------
    The model, for `predict` and `validate`. Its `training.card` says what it was fitted on.

    Examples
    --------
    >>> predict(load_model("warning.zip"), cohort, hour=24)
    """
    from .model_files import read_model

    return read_model(Path(path))


def quality_report(
    data: Dataset | str,
    start: str | date | None = None,
    end: str | date | None = None,
    ward: str | None = None,
    report: str | Path | None = None,
) -> "Report":
    """Count sepsis episodes, bundle measures, deaths and antibiotic use, by month and ward.

    Parameters
    ----------
    data
        From `load`, or the name of a stored cohort.
    start, end
        The first and the last day, or month. Refused where dates are shifted or absent.
    ward
        Only this ward's stays.
    report
        An HTML file to write, which names no patient.

    Returns
    -------
    Its `figures` by key, the missed `cases` as a data frame, and `as_json()`.

    Examples
    --------
    >>> quality_report(cohort, "2025-01", "2025-03").figures["antibiotic_3h"].text
    """
    from . import quality
    from .exhibits import write_html
    from .store.workspace import Workspace

    if isinstance(data, str):
        ledger = quality.ledger_task(Workspace(), data).run()
    elif isinstance(data, Cohort):
        ledger = quality.Ledger.joined(list(map(quality.ledger_of, stay_batches(data))))
    else:
        raise AtlasError("A table of samples has no stays to report on.")
    found = quality.report_of(ledger, start, end, ward)
    if report:
        write_html(Path(report), quality.report_html(found))
    return found


def _opened(data: Dataset | str) -> Records:
    """A stored cohort's events stay on disk."""
    if not isinstance(data, str):
        return data
    from .models import Source
    from .store.workspace import Workspace

    return Source.of(Workspace(), data).open()


def _manifest(data: Dataset | str) -> "Manifest | None":
    from .store.workspace import Workspace

    return Workspace().cohorts.manifest(data) if isinstance(data, str) else None


def _anchored(parts: Iterable[Dataset], at: str, stays: int) -> Iterator[Cohort]:
    notes: list[str] = []
    for part in anchored_batches(parts, at, notes.append):
        stays -= len(part)
        yield part
    logging.getLogger("sepsis_atlas").log(logging.WARNING if stays else logging.INFO, notes[0])


def _caution(model: FittedModel, data: Records, counted_from: str, notes: list[str] | None) -> None:
    analysis, mismatch = analysis_of(model), model.training.other_anchor(data)
    mended = mismatch if counted_from != data.anchor else ""
    if notes is not None:
        notes += [one for one in analysis.cautions(model, data) if one != mended]
        return
    for caution in (mismatch, *analysis.lacking_own(model, data)[:1]):
        if caution not in ("", mended):
            logging.getLogger("sepsis_atlas").warning(caution)
