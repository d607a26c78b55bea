"""The Policy page's parts, before any result is drawn in them."""

from typing import Any

from dash import dcc, html

from core.analyses.policy import (
    BELIEF_CAUTION,
    CANNOT_RANK,
    IN_ICU,
    Model,
    SavedScenarios,
    Scenario,
    Settings,
)

from ..downloads import download_button
from ..frame import button, card, columns, field, training_note
from ..graph import graph
from ..job import JobWidget
from ..states import empty
from ..table import Column, grid
from ..url import View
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
    "of the patients in which an action comes first with no tie.",
    "The model knows nothing of allergies, the site of infection, toxicity or resistance.",
)
_REWARD_RANGE, _DISCOUNT_RANGE, _COST_RANGE = (
    (-200_000, 200_000, 1000),
    (0.5, 0.99, 0.01),
    (0, 200_000, 1000),
)


def settings_fields(kept: Settings, drugs: list[str]) -> list[Any]:
    rules = Settings.declared()["infection"].choices
    chosen = dcc.Dropdown(
        drugs, list(kept.drugs), id=Id.CHOSEN_DRUGS, multi=True, placeholder="The five commonest"
    )
    return [
        field("Antibiotics", chosen, "Up to 5"),
        field("Infection means", _menu(Id.INFECTION, rules, kept.infection)),
        field("Hours between reviews", dcc.Input(kept.step_hours, "number", id=Id.STEP), "4 to 72"),
        field(
            "Fewest patients behind a first action",
            dcc.Input(kept.fewest_patients, "number", id=Id.FEWEST),
        ),
        html.P(
            "These are kept for the cohort, for everyone and for the predict command.",
            className="note",
        ),
    ]


def hour_bar(hour: int, last: int) -> html.Div:
    slider = dcc.Slider(0, max(last, 1), 1, value=hour, id=Id.HOUR, marks=None)
    steps = [
        button("← Review", Id.EARLIER, title="The review before"),
        field("Hour", slider),
        button("Review →", Id.LATER, title="The next review"),
        html.Div(id=Id.PATIENT_LINK),
    ]
    return html.Div(steps, className="panel policy-steps")


def policy_parts(model: Model, scenario: Scenario, view: View, names: list[str]) -> list[Any]:
    dynamics = model.dynamics
    actions = {name: name for name in dynamics.framing.action_names(dynamics.offered).tolist()}
    sources = {LIKELIEST: "Likeliest", EVERY_STATE: "Every state"}
    sources |= {str(s): name for s, name in enumerate(dynamics.framing.state_names) if IN_ICU[s]}
    menus = {
        "Left action": (Id.LEFT, "left", {AUTOMATIC: "First", **actions}),
        "Right action": (
            Id.RIGHT,
            "right",
            {AUTOMATIC: "Runner-up", NO_SECOND: "Nothing", **actions},
        ),
        "Arrows from": (Id.SOURCE, "from", sources),
    }
    choices = [
        field(label, _menu(id, options, view.choice(key, options, next(iter(options)))))
        for label, (id, key, options) in menus.items()
    ]
    diagram = card(
        "Where the next step leads",
        html.Div(choices, className="policy-menus"),
        graph(Id.DIAGRAM, label="State diagram", height="max(510px, 54vh)", tools=False),
        note="Boxes fill with the belief and give the reward. Arrows up are better. Hover on an "
        "arrow's dot for its patients. From every state, only arrows over 15% are drawn.",
    )
    tables = [
        card(
            "Ranked actions for this patient",
            _table(Id.RANKING, RANKING_COLUMNS, "Ranked actions", 246),
            note=None if dynamics.can_rank else f"{CANNOT_RANK}: read this order as noise.",
        ),
        card(
            "Policy map: the first action if the state were certain",
            _table(Id.MAP, MAP_COLUMNS, "Policy map", 276),
            note=("" if dynamics.can_rank else f"{CANNOT_RANK}: read this map as noise. ")
            + training_note(model.training),
        ),
    ]
    board = [_sliders(model, scenario), diagram, html.Div(tables, className="stack")]
    return [
        html.Div(board, className="policy-board"),
        _shelf(names, view.choice("compare", names, SavedScenarios.PAPER)),
        dcc.Store(Id.DRUGS, data=dynamics.framing.regimens.priced),
        dcc.Store(Id.ANSWERED),
        dcc.Store(Id.LOADED),
    ]


def panes(tab: str, hours: html.Div, board: list[Any], evaluating: JobWidget) -> list[html.Div]:
    answer = [html.Span(id=Id.BELIEF_WORDS), html.Span(id=Id.CHOICE_WORDS)]
    explorer = [
        html.P(answer, className="answer"),
        html.P(BELIEF_CAUTION, className="note"),
        hours,
        *board,
        _patient(),
        dcc.Store(Id.MOMENT),
    ]
    waiting = empty(
        "Not evaluated yet under these rewards",
        html.P("Five folds of patients, for the policy and the classifiers. Up to a few minutes."),
        evaluating.layout("Evaluate"),
    )
    evaluation = [
        html.P(id=Id.VERDICT, className="answer"),
        html.Div(waiting, id=Id.EVALUATING, hidden=True),
        html.Div(id=Id.EVALUATION, className="stack"),
    ]
    return [
        html.Div(content, id=id, className="stack policy-pane", hidden=tab != name)
        for name, id, content in (
            ("explorer", Id.EXPLORER_PANE, explorer),
            ("evaluation", Id.EVALUATION_PANE, evaluation),
        )
    ]


def _patient() -> html.Div:
    course = graph(Id.COURSE, label="Belief, states, antibiotics and vitals", height=620)
    similar = graph(Id.SIMILAR, label="Similar patients' trajectories", height=370)
    beside = [
        card("Predicted death and length of stay", html.Div(id=Id.FORECAST)),
        card("Similar patients", similar, note=html.Span(id=Id.SIMILAR_WORDS)),
    ]
    return columns(
        card("Through the stay", course, note="Click to move to an hour."),
        html.Div(beside, className="stack"),
        widths=(3, 2),
    )


def _sliders(model: Model, scenario: Scenario) -> html.Section:
    drugs = model.dynamics.framing.regimens.priced
    ranges = [*[_REWARD_RANGE] * len(IN_ICU), _DISCOUNT_RANGE, *[_COST_RANGE] * len(drugs)]
    numbers = zip(number_labels(model.dynamics), ranges, scenario.numbers(drugs), strict=True)
    rows = [_slider(at, label, limits, value) for at, (label, limits, value) in enumerate(numbers)]
    return card(
        [
            "Reward of each state",
            button("Reset", Id.RESET, title=f"To {SavedScenarios.PAPER.lower()}"),
        ],
        html.P(id=Id.PROBLEM, role="alert", className="policy-problem"),
        *rows[: len(IN_ICU) + 1],
        html.H3("Cost of a step on each antibiotic"),
        *rows[len(IN_ICU) + 1 :],
        id="policy-sliders",
    )


def _slider(at: int, label: str, limits: tuple[float, float, float], value: float) -> html.Div:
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
    name = html.Span(label.removeprefix("Cost of "), title=label)
    named: dict[str, Any] = {"role": "group", "aria-label": label}
    return html.Div([html.Label([name, box]), slider], className="policy-slider", **named)


def _shelf(names: list[str], reference: str) -> html.Section:
    row = [
        field("Compare with", _menu(Id.REFERENCE, names, reference)),
        button("Open it", Id.OPEN),
        button("Delete it", Id.DELETE),
        field("Name for these values", dcc.Input(id=Id.NAME, type="text", maxLength=200)),
        button("Save", Id.SAVE, primary=True),
        button("Download .pomdp", Id.EXPORT),
        html.A("Link to share", id=Id.SHARE, title="These values, without the patient"),
        html.Span(id=Id.SHELF_WORDS, role="status", className="note"),
        dcc.Download(Id.FILE),
    ]
    return card("Scenarios", html.Div(row, className="form-row"), html.P(id=Id.DIFFERENCES))


def _menu(id: Id, options: Any, value: str) -> dcc.Dropdown:
    if isinstance(options, dict):
        # A browser would move keys that look like numbers to the front.
        options = [{"label": label, "value": key} for key, label in options.items()]
    return dcc.Dropdown(options, value, id=id, clearable=False, searchable=False)


def _table(id: Id, shown: list[Column], label: str, height: int) -> html.Div:
    options = {"rowHeight": 29, "tooltipShowDelay": 400}
    named: dict[str, Any] = {"role": "group", "aria-label": label}
    parts = [
        grid(id, shown, height, rowData=[], dashGridOptions=options, getRowId="params.data.id"),
        download_button(label, id),
    ]
    return html.Div(parts, className="data-table", **named)
