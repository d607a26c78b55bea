"""Live map: a cohort hour by hour, and two patients with equal SOFA side by side."""

from dataclasses import dataclass, replace
from functools import cached_property

from dash import Input, Output, State, clientside_callback, html

from components.frame import Content, columns
from components.graph import BLANK, Figure
from components.livemap import map_layout
from components.livemap.cohort_map import CohortMap
from components.livemap.map_layout import METHOD, TOTALS, VIEWS, Id
from components.livemap.outcome_check import outcome_check
from components.livemap.pair import side_by_side
from components.patient_links import picker_id
from components.url import COHORT
from core.analyses import livemap
from core.analyses.evidence import Evaluation
from core.analyses.livemap import Details, Model, Positions, Settings
from core.errors import AtlasError
from core.models import Source, Task, task
from core.progress import Progress, part_of
from core.records import Cohort
from core.stats.embedding import Embedding
from pages.frame import AnalysisPage, ModelLook, Parts, control
from server import data

QUICK_STAYS = 4000
"""Up to this many stays are placed sooner than a background job would start."""
MOST_PATIENTS = 2000
"""Of a larger cohort, the map places so many random patients, and any stay that is chosen."""
PICKERS = picker_id(Id.FIRST.value), picker_id(Id.SECOND.value)


def _place(source: Source, progress: Progress, fit: Task[Model]) -> Positions:
    model, stays = fit.run(part_of(progress, 0, 0.2)), source.stays()
    most = MOST_PATIENTS if len(stays) > QUICK_STAYS else None
    return livemap.place_cohort(model, stays, part_of(progress, 0.2, 1), most)


def _umap(_source: Source, progress: Progress, placed: Task[Positions]) -> Embedding:
    progress(0.1, "Fitting the UMAP, which takes about a minute")
    return placed.run().fit_umap()


@dataclass(frozen=True)
class LiveMap(ModelLook[Settings, Model]):
    """The frame's stay is patient A."""

    drawn_as: str = control(Id.VIEW, "radial", among=VIEWS, url="view")
    sofa: int | None = control(Id.SOFA, None, among=TOTALS)
    other: str | None = control(PICKERS[1], None)

    def prepared(self) -> Task[Positions]:
        return task(data.workspace(), self.cohort, _place, self.fit_task())

    def quick(self) -> bool:
        return data.workspace().cohorts.manifest(self.cohort).size <= QUICK_STAYS

    def umap_task(self) -> Task[Embedding]:
        return task(data.workspace(), self.cohort, _umap, self.prepared())

    @cached_property
    def placed(self) -> Positions:
        if (found := self.prepared().result()) is None:
            raise AtlasError("This map is no longer kept. Reload the page to draw it again.")
        return found

    @cached_property
    def pair(self) -> list[Cohort | None]:
        """An unknown stay raises `AtlasError`."""
        chosen = self.asked_stay, self.other
        return [data.stay(self.cohort, stay_id) if stay_id else None for stay_id in chosen]

    def opening_hour(self) -> int:
        return 24

    def last_hour(self) -> int:
        return self.placed.last_hour


PAGE = AnalysisPage(
    livemap.ANALYSIS,
    LiveMap,
    "/map",
    "Live map",
    role="clinician",
    method=METHOD,
    settings=("reference", "sex", "youngest", "oldest", "baseline_hour", "own_features"),
    adoptable=False,
    picker=PICKERS[0],
    keeps_hour=True,
    earlier=lambda query: {"baseline_hour" if n == "baseline" else n: v for n, v in query.items()},
)
UMAP = PAGE.job("umap", LiveMap.umap_task)


@PAGE.result("check", LiveMap.evaluation_task, "Check on held-out patients")
def check(_look: LiveMap, found: Evaluation[Details]) -> Content:
    return outcome_check(found)


@PAGE.layout
def layout(look: LiveMap) -> Parts:
    data.saw_cohort(look.cohort)
    first, second = look.pair
    if not second and (found := look.placed.unlike_pair(look.hour, look.sofa, first)):
        look = replace(look, asked_stay=found[0], other=found[1])
    # Drawn here, so that the page opens in one answer.
    shown, answer, _, drawn = draw(look)
    hour, fit_umap = PAGE.hour_control(look), UMAP.layout("Fit the UMAP")
    cohort_map = map_layout.map_card(look.placed, shown, look.hour, hour, fit_umap, drawn)
    pair = look.asked_stay, look.other
    beside = map_layout.side_cards(pair, *show_pair(look), check.layout(primary=False))
    return Parts(
        controls=map_layout.controls(look.cohort, look.drawn_as, look.sofa, data.may("researcher")),
        answer=html.P(answer, id=Id.ANSWER),
        content=[columns(cohort_map, beside, widths=(6, 5))],
    )


@PAGE.callback(
    Output(Id.GRAPH, "figure"),
    Output(Id.ANSWER, "children"),
    Output(Id.DRAWN_HOUR, "data"),
    Output(Id.NO_UMAP, "hidden"),
    on=["hour", "sofa", "drawn_as", "stay", "other", UMAP.done, check.job.done],
    prevent_initial_call=True,
)
def draw(look: LiveMap) -> tuple[Figure, str, int, bool]:
    umap = look.umap_task().result() if look.drawn_as == "umap" else None
    if look.drawn_as == "umap" and umap is None:
        return BLANK, "The UMAP of this map is not fitted yet.", look.hour, False
    flat = look.placed.projection if look.drawn_as == "pca" else umap
    shown = CohortMap(look.placed, look.hour, look.sofa, look.pair, flat)
    answer = shown.headline()
    if worse := look.found_worse():
        answer = f"Read this map with care. {worse} {answer}"
    if where := look.placed.model.training.where:
        answer += f" The map was fitted {where}."
    return shown.figure(), answer, look.hour, True


@PAGE.callback(
    *(
        Output(picker, part, allow_duplicate=True)
        for picker in PICKERS
        for part in ("value", "options")
    ),
    on=[Input(Id.SUGGEST, "n_clicks"), Input(Id.MATCH, "n_clicks")],
    prevent_initial_call=True,
)
def suggest(look: LiveMap) -> tuple[str, list[str], str, list[str]]:
    given = look.pair[0] if look.fired(Id.MATCH) else None
    if (pair := look.placed.unlike_pair(look.hour, look.sofa, given)) is None:
        raise AtlasError(f"No such pair with equal SOFA has a distance at hour {look.hour}.")
    return pair[0], [pair[0]], pair[1], [pair[1]]


@PAGE.callback(
    Output(Id.PAIR_WORDS, "children"),
    Output(Id.PAIR_TABLE, "children"),
    Output(Id.PAIR_GRAPH, "figure"),
    on=["hour", "stay", "other"],
    prevent_initial_call=True,
)
def show_pair(look: LiveMap) -> tuple[str, html.Table | None, Figure]:
    if len(stays := [stay for stay in look.pair if stay]) < 2:
        return "Choose two stays, or let the map find a pair.", None, BLANK
    return side_by_side(look.placed.model, look.cohort, stays, look.hour, look.si)


clientside_callback(
    "clicks => clicks % 2 ? [false, 'Pause'] : [true, 'Play']",
    Output(Id.CLOCK, "disabled"),
    Output(Id.PLAY, "children"),
    Input(Id.PLAY, "n_clicks"),
    prevent_initial_call=True,
)
# The next hour waits for the last to be drawn, or a slow server would never show one.
clientside_callback(
    """(_, hour, last, drawn) => drawn !== hour ? dash_clientside.no_update
        : hour >= last ? 0 : Math.min(last, hour + 1 + Math.floor(hour / 72))""",
    Output(PAGE.hour_id, "value", allow_duplicate=True),
    Input(Id.CLOCK, "n_intervals"),
    State(PAGE.hour_id, "value"),
    State(PAGE.hour_id, "max"),
    State(Id.DRAWN_HOUR, "data"),
    prevent_initial_call=True,
)
clientside_callback(
    """(click, action, cohort) => {
        const [value, hour] = click?.points[0].customdata ?? [];
        if (action === "open") return atlas.openPatient(cohort, value, hour);
        if (value) dash_clientside.set_props({patient_picker: action}, {options: [value], value});
    }""",
    Input(Id.GRAPH, "clickData"),
    State(Id.CLICK, "value"),
    COHORT,
    prevent_initial_call=True,
)
