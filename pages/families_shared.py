"""The controls and the data that the callbacks of the Families page share."""

from dash import Input, State
from dash.exceptions import PreventUpdate

from components.family.layout import Id
from components.job import JobWidget
from core import models
from core.analyses.family import Family, Mapped, Model, find_family, map_database, one_sample
from core.bedside.listing import stay_choices
from core.records import Dataset, SampleTable
from server import data

ROLE = "clinician"
FIT, UMAP, EVALUATE = (JobWidget(f"families-{name}") for name in ("fit", "umap", "evaluate"))
TAB, PATIENT, SOURCE, HOUR, COLOUR, PROJECTION, VARIABLE, GROUP, PANEL = (
    Input(Id[name], "value")
    for name in (
        "TAB",
        "PATIENT",
        "SOURCE",
        "HOUR",
        "COLOUR",
        "PROJECTION",
        "VARIABLE",
        "GROUP",
        "PANEL",
    )
)
MODEL = Input(Id.MODEL, "data")
"""Fires when a model is ready, and again after each new fit."""
DRAWN = Input(Id.DRAWN, "data")
"""Fires when the UMAP is ready."""
FROM = State(Id.SOURCE, "value")


def ready_model(cohort: str, in_view: bool = True) -> Model:
    model = models.ready(data.workspace(), "family", cohort) if in_view else None
    if model is None:
        raise PreventUpdate
    return model


def family_of(cohort: str, source: str, name: str | None, hour: int | None) -> Family:
    model = ready_model(cohort)
    if not name or hour is None:
        raise PreventUpdate
    _note_look(cohort)
    return find_family(model, record_of(source, name), int(hour))


def record_of(source: str, name: str) -> Dataset:
    if (samples := _samples(source)) is None:
        return data.stay(source, name)
    record = one_sample(samples, name)
    data.saw_patient(source, name)
    return record


def patient_choices(source: str, search: str, chosen: str | None) -> dict[str, str]:
    if (samples := _samples(source)) is None:
        return stay_choices(data.summary(source), search, chosen)
    ids = samples.values.index
    found = ids[ids.str.contains(search.strip(), case=False, regex=False)][:30]
    return {name: name for name in (*ids[ids == chosen], *found)}


def _samples(source: str) -> SampleTable | None:
    """None for stays, which are too many to load for one patient."""
    found = (
        data.dataset(source)
        if data.workspace().cohorts.manifest(source).kind == "samples"
        else None
    )
    return found if isinstance(found, SampleTable) else None


def _note_look(cohort: str) -> None:
    """A model holds its cohort's patients, so showing them is audited as reading the cohort."""
    if _samples(cohort) is None:
        data.summary(cohort)


def mapped(cohort: str, model: Model, hour: int = 24) -> Mapped:
    _note_look(cohort)
    key = result_key("map", model, hour)
    return models.remembered(data.workspace(), cohort, key, lambda: map_database(model, hour))


def result_key(what: str, model: Model, *more: object) -> tuple:
    return "family", what, model.settings, *more
