"""The Policy page's parts, before any result is drawn in them."""

from collections.abc import Collection, Sequence

from dash import dcc, html

from core.analyses.policy import (
    BELIEF_CAUTION,
    CANNOT_RANK,
    IN_ICU,
    Dynamics,
    Model,
    SavedScenarios,
    Scenario,
)

from ..controls import menu
from ..downloads import download_button
from ..frame import Child, button, card, columns, field, group
from ..graph import graph
from ..table import Column, grid
from .answer import Menus
from .diagram import EVERY_STATE, LIKELIEST
from .ids import BOX, SLIDER, Id
from .ranking import AUTOMATIC, MAP_COLUMNS, NO_SECOND, RANKING_COLUMNS
from .words import number_labels

TABS = {"explorer": "Explorer", "evaluation": "Evaluation"}
METHOD = (
    "Each review is labelled with one of ten states, with the infection as it later turned out, "
    "and paired with the antibiotics given until the next review. Transitions are weighted so "
    "that every action meets equally sick patients, and drawn toward those of all actions.",
    "The belief uses only what was known at the hour shown. The bedside signs leave two states "
    "possible, with and without infection; vitals, cultures and treatment weigh them. It is not "
    "on the patient page, since it reads low in a septic patient whom nobody has yet suspected.",
    "A point-based solver of the Perseus family solves the model from cold at every move of a "
    "slider. An action that too few patients had never ranks first, nor does “none” while "
    "the patient is unwell or infection is suspected. “Stays first” is the share of 100 resamples "
    "of the patients in which an action comes first with no tie. Where under 10 patients had an "
    "action in a state, “Patients” counts them as the fewest that are needed, or as none.",
    "The model knows nothing of allergies, the site of infection, toxicity or resistance.",
)
_REWARD_RANGE, _DISCOUNT_RANGE, _COST_RANGE = (
    (-200_000, 200_000, 1000),
    (0.5, 0.99, 0.01),
    (0, 200_000, 1000),
)


def explorer(hours: html.Div, board: Sequence[Child]) -> list[Child]:
    answer = [html.Span(id=Id.BELIEF_WORDS), html.Span(id=Id.CHOICE_WORDS)]
    return [
        html.P(answer, className="answer policy-answer"),
        html.P(BELIEF_CAUTION, className="note"),
        hours,
        *board,
        _patient(),
        dcc.Store(Id.ASKED),
        dcc.Store(Id.MOVED_LATE),
    ]


def board(model: Model, scenario: Scenario, menus: Menus, saved_names: list[str]) -> list[Child]:
    """The sliders, the diagram, the tables and the saved scenarios."""
    dynamics, framing = model.dynamics, model.dynamics.framing
    actions = {name: name for name in framing.action_names(dynamics.offered).tolist()}
    seconds = {AUTOMATIC: "Runner-up", NO_SECOND: "Nothing", **actions}
    sources = {LIKELIEST: "Likeliest", EVERY_STATE: "Every state"}
    sources |= {str(s): name for s, name in enumerate(framing.state_names) if IN_ICU[s]}
    choices = [
        field("Left action", _menu(Id.LEFT, {AUTOMATIC: "First", **actions}, menus.left)),
        field("Right action", _menu(Id.RIGHT, seconds, menus.right)),
        field("Arrows from", _menu(Id.SOURCE, sources, menus.arrows)),
    ]
    diagram = card(
        "Where the next step leads",
        html.Div(choices, className="policy-menus"),
        graph(Id.DIAGRAM, label="State diagram", height="max(510px, 54vh)"),
        note="Boxes fill with the belief and give the reward. Arrows up are better. Hover on an "
        "arrow's dot for its patients. From every state, only arrows over 15% are drawn.",
    )
    tables = [
        card(
            "Ranked actions for this patient",
            html.Div(
                _table(Id.RANKING, RANKING_COLUMNS, "Ranked actions", 246), className="of-stay"
            ),
            note=None if dynamics.can_rank else f"{CANNOT_RANK}: read this order as noise.",
        ),
        card(
            "Policy map: the first action if the state were certain",
            _table(Id.MAP, MAP_COLUMNS, "Policy map", 276),
            note=("" if dynamics.can_rank else f"{CANNOT_RANK}: read this map as noise. ")
            + model.training.summary,
        ),
    ]
    parts = [_sliders(dynamics, scenario), diagram, html.Div(tables, className="stack")]
    return [
        html.Div(parts, className="policy-board"),
        _scenarios(saved_names, menus.compare),
        dcc.Store(Id.DRUGS, data=dynamics.framing.regimens.priced),
        dcc.Store(Id.SCENARIO),
        dcc.Store(Id.ANSWERED),
        dcc.Store(Id.LOADED),
    ]


def _patient() -> html.Div:
    course = graph(
        Id.COURSE, label="Belief, states, antibiotics and vitals", height=620, window="window"
    )
    similar = graph(Id.SIMILAR, label="Similar patients' trajectories", height=370)
    beside = [
        card("Predicted death and length of stay", html.Div(id=Id.FORECAST, className="of-stay")),
        card("Similar patients", similar, note=html.Span(id=Id.SIMILAR_WORDS)),
    ]
    return columns(
        card("Through the stay", course, note="Click to move to an hour."),
        html.Div(beside, className="stack"),
        widths=(3, 2),
    )


def _sliders(dynamics: Dynamics, scenario: Scenario) -> html.Section:
    states, drugs = dynamics.framing.state_names, dynamics.framing.regimens.priced
    ranges = [*[_REWARD_RANGE] * len(states), _DISCOUNT_RANGE, *[_COST_RANGE] * len(drugs)]
    names = [*states, "Discount", *drugs]
    numbers = zip(names, number_labels(dynamics), ranges, scenario.numbers(drugs), strict=True)
    rows = [_slider(at, *number) for at, number in enumerate(numbers)]
    reset = button("Reset", Id.RESET, title=f"To {SavedScenarios.PAPER.lower()}")
    return card(
        ["Reward of each state", reset],
        html.P(id=Id.BAD_NUMBER, role="alert", className="problem"),
        *rows[: -len(drugs)],
        html.H3("Cost of a step on each antibiotic"),
        *rows[-len(drugs) :],
        id="policy-sliders",
    )


def _slider(
    at: int, name: str, label: str, limits: tuple[float, float, float], value: float
) -> html.Div:
    low, high, step = limits
    slider = dcc.Slider(
        *(low, high, step),
        value=min(max(value, low), high),
        id={SLIDER: at},
        marks=None,
        updatemode="drag",
        allow_direct_input=False,
    )
    # Text, so that what is not a number reaches the server and gets its message.
    box = dcc.Input(f"{value:.12g}", "text", id={BOX: at}, debounce=True, autoComplete="off")
    named = html.Label([html.Span(name, title=label), box])
    return group(label, named, slider, look="policy-slider")


def _scenarios(names: list[str], reference: str) -> html.Section:
    row = [
        field("Compare with", _menu(Id.REFERENCE, names, reference)),
        button("Open it", Id.OPEN),
        button("Delete it", Id.DELETE, confirm="Delete this scenario for everyone?"),
        field("Name for these values", dcc.Input(id=Id.NAME, type="text", maxLength=200)),
        button("Save", Id.SAVE, primary=True),
        button("Download .pomdp", Id.EXPORT),
        html.A(
            "Link to share",
            id=Id.SHARE,
            className="btn btn-sm btn-quiet",
            title="These values, without the patient",
        ),
        html.Span(id=Id.SAVED_WORDS, role="status", className="note"),
        dcc.Download(Id.FILE),
    ]
    return card("Scenarios", html.Div(row, className="form-row"), html.P(id=Id.DIFFERENCES))


def _menu(id: Id, options: Collection[str], asked: str) -> dcc.Dropdown:
    """On its first option, if a link asks for one that it lacks."""
    return menu(id, options, asked if asked in options else next(iter(options)), searchable=False)


def _table(id: Id, shown: list[Column], label: str, height: int) -> html.Div:
    unsolved = {"noRowsToShow": "Not solved"}  # the usual "None" would read as "no antibiotic"
    options = {"rowHeight": 29, "tooltipShowDelay": 400, "localeText": unsolved}
    cells = grid(id, shown, height, dashGridOptions=options, getRowId="params.data.id")
    return group(label, cells, download_button(label, id), look="data-table")
