"""Feature search: find the features that best predict SOFA, edit them, and adopt them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dash import Input, NoUpdate, Output, html, no_update

from components.frame import Content
from components.livemap.search_layout import FORM, METHOD, Id, feature_card, search_card
from components.livemap.search_results import search_results, time_needed
from components.livemap.words import feature_list, reference_note
from components.states import lacks_data
from core.analyses import livemap
from core.analyses.livemap import Candidates, SearchResult, SearchSettings, Settings
from core.concepts.variables import spelling_key
from core.errors import AtlasError, MissingDataError
from core.models import Source, Task, Work, adopted_settings, fit_task, lacking, task
from core.progress import Progress
from pages.frame import Look, Page, Parts, control, form_control
from server import data
from server.jobs import adoption


def _patient_days(source: Source, _progress: Progress) -> Candidates:
    return livemap.patient_days(source.stays())


def _search(
    _source: Source, progress: Progress, days: Task[Candidates], settings: SearchSettings
) -> SearchResult:
    return livemap.search_features(days.run(), settings, progress)


@dataclass(frozen=True)
class Search(Look):
    typed: Mapping[str, object] = form_control(FORM)
    to_adopt: Sequence[str] | None = control(Id.SET, None, url=False)

    @property
    def adopted(self) -> Settings:
        return adopted_settings(data.workspace(), livemap.ANALYSIS, self.cohort)

    def candidates(self) -> Task[Candidates]:
        return task(data.workspace(), self.cohort, _patient_days)

    def search(self) -> Task[SearchResult]:
        settings = FORM.read(self.typed)
        return task(data.workspace(), self.cohort, _search, self.candidates(), settings)

    def with_features(self) -> Work:
        settings = self.adopted.changed({"features": self.to_adopt or (), "own_features": ()})
        return adoption(livemap.ANALYSIS, self.cohort, settings)


PAGE = Page(
    Search,
    "/map/features",
    "Feature search",
    role="researcher",
    method=METHOD,
    earlier=lambda query: {
        n: {"yes": "true", "no": "false"}.get(v, v) if n in FORM.ids else v
        for n, v in query.items()
    },
)
ADOPT = PAGE.job("adopt", Search.with_features)


@PAGE.result(
    "result",
    Search.search,
    "Start the search",
    waiting=["No result for these settings yet"],
    on=["typed"],
)
def result(_look: Search, found: SearchResult) -> Content:
    return search_results(found)


@PAGE.layout
def layout(look: Search) -> Parts:
    if needs := lacking(data.workspace(), look.cohort)[livemap.ANALYSIS.name]:
        return Parts(content=[lacks_data(look.cohort, needs)])
    data.saw_cohort(look.cohort)
    days, settings = look.candidates().run(), look.adopted
    own = set(map(spelling_key, settings.own_features))  # a setting may give a label
    adopted = [*settings.features, *(n.name for n in days.own if spelling_key(n.name) in own)]
    on_offer = {*adopted, *Settings.features, *days.names}
    adopt = ADOPT.layout("Adopt for the map")
    features = feature_card(look.cohort, on_offer, adopted, adopt, days.own)
    return Parts(
        answer=html.P("Which features best describe how ill this cohort's patients are?"),
        content=[search_card(look.typed, days.own), result.layout(), features],
    )


@PAGE.callback(Output(Id.TIME, "children"), on=["typed"])
def foresee(look: Search) -> str:
    try:
        settings = FORM.read(look.typed)
        days = look.candidates().run().allowed_by(settings)
        seconds = livemap.expected_seconds(days, settings)
    except MissingDataError as error:
        return str(error)
    except AtlasError:
        return ""  # the result's pane says what is wrong with the form
    size = f"{len(days.sofa):,} patient-days and {len(days.names)} candidate features"
    if days.sampled_from:
        size += f", from a random sample of the {days.sampled_from:,} patients"
    return f"With {size}, this search will take {time_needed(seconds)}."


@PAGE.callback(
    Output(Id.SET, "value"),
    Output(Id.TAKE, "disabled"),
    on=["typed", result.job.done, Input(Id.TAKE, "n_clicks"), Input(Id.DEFAULT, "n_clicks")],
)
def fill_set(look: Search) -> tuple[tuple[str, ...] | NoUpdate, bool]:
    try:
        found = look.search().result()
    except AtlasError:
        found = None
    if look.fired(Id.DEFAULT):
        return Settings.features, found is None
    taken = look.fired(Id.TAKE, str(result.job.done.component_id))
    return found.chosen if found and taken else no_update, found is None


@PAGE.callback(Output(Id.LISTED, "children"), on=["to_adopt"])
def list_set(look: Search) -> str:
    return feature_list(look.to_adopt or (), look.candidates().run().own)


@PAGE.callback(Output(Id.ADOPTED, "children"), on=[ADOPT.done])
def show_adopted(look: Search) -> str:
    features = look.adopted.all_features
    kind = "the default" if set(features) == set(Settings.features) else "an adopted"
    model = fit_task(data.workspace(), livemap.ANALYSIS, look.cohort).result()
    note = reference_note(model) if model else ""
    return f"The map now uses {kind} set of {len(features)} features. {note}"
