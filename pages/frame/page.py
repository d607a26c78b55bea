"""A page whose layout and callbacks are given one value, which the address holds."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import wraps
from typing import Any, Generic, TypeVar

import orjson
from dash import Input, Output, State, clientside_callback, ctx, dcc, html, set_props, stringify_id
from dash.exceptions import PreventUpdate

from components.controls import hour_control, switch
from components.downloads import ComponentId
from components.frame import Content, field, page_frame
from components.job import JobWidget
from components.navigation import page_link
from components.patient_links import patient_picker, picker_id
from components.states import empty
from components.url import COHORT, SI, View, write_address
from core.errors import AtlasError
from core.models import Work
from server import data
from server.jobs import task_job
from server.registry import callback, page

from .controls import Control, FormControl, controls_of
from .look import Look
from .parts import Parts, Recalled, ResultPane

LookT = TypeVar("LookT", bound=Look)
Result = TypeVar("Result")
Cause = str | Input
"""The name of a control ("stay", "hour", "tab" or a field of the look), or any other input."""
Held = dict[str, Any]
"""What a page was opened with, as JSON. The browser holds it and sends it with each callback."""


class Page(Generic[LookT]):
    """Make one at the top level of a page's module.

    Parameters
    ----------
    look
        The page's own `Look`.
    path, title, role
        As for `server.registry.page`. The path starts the ids of the frame's components.
    tabs
        The label of each, by its name in the address. The first opens.
    method
        The paragraphs of the Method drawer.
    research
        Marks a page that ranks treatments.
    earlier
        Turns the query of a link that an earlier release made into today's.
    picker
        The id of the page's own dropdown of patients, in place of the frame's.
    keeps_hour
        Whether the hour stays when the stay changes.
    """

    def __init__(
        self,
        look: type[LookT],
        path: str,
        title: str,
        *,
        role: str,
        tabs: Mapping[str, str] | None = None,
        method: Sequence[str] = (),
        research: bool = False,
        earlier: Callable[[dict[str, str]], dict[str, str]] = lambda query: query,
        picker: ComponentId | None = None,
        keeps_hour: bool = False,
    ) -> None:
        self.look, self.path, self.title, self.role = look, path, title, role
        self.tabs, self.method, self.research, self.earlier = tabs or {}, method, research, earlier
        self.name = path.strip("/").replace("/", "-")
        self.tab_id, self.hour_id = self.id("tab"), self.id("hour")
        self.stay_id = picker or picker_id(self.name)
        self._own = controls_of(look)
        self._controls: dict[str, Control | FormControl] = {
            "tab": Control(self.tab_id, next(iter(self.tabs), ""), self.tabs, url="tab"),
            "stay": Control(self.stay_id, url="stay"),
            "hour": Control(self.id("asked-hour"), low=0, url="hour", prop="data"),
            **self._own,
        }
        self._keep_address()
        self._follow_stay(keeps_hour)
        if self.tabs:
            self._follow_tab()

    def id(self, part: str) -> str:
        return f"{self.name}-{part}"

    def layout(self, parts_of: Callable[[LookT], Parts]) -> Callable[[LookT], Parts]:
        """Declare the page. An `AtlasError` from `parts_of` is shown in its place."""

        @page(self.path, self.title, role=self.role)
        @wraps(parts_of)
        def draw(opened: View) -> html.Div:
            view = replace(opened, query=self.earlier(dict(opened.query)))
            held = self._hold(view)
            given = {name: one.from_address(view) for name, one in self._controls.items()}
            look = self._look(view, held, given)
            if look.asked_stay:
                look.require_stay()
            address = {**dict.fromkeys(opened.query), **view.query}
            return self._draw(look, held, address, parts_of)

        return parts_of

    def callback(
        self,
        *outputs: Output | Mapping[str, Output],
        on: Sequence[Cause] = (),
        tab: str | Collection[str] = (),
        role: str | None = None,
        prevent_initial_call: bool = False,
    ) -> Callable[[Callable[[LookT], Result]], Callable[[LookT], Result]]:
        """Call a function with the present look as the page opens, and when `on` changes.

        With `tab`, it runs only while that tab, or one of those, is open. `outputs` are Dash's:
        several, or one dict.
        """
        tabs = [tab] if isinstance(tab, str) else tab
        openings = [Input(self.id(f"opened-{name}"), "data") for name in tabs]

        def declare(answer: Callable[[LookT], Result]) -> Callable[[LookT], Result]:
            @wraps(answer)
            def run(values: dict[str, Any]) -> Result:
                if tabs and values["controls"]["tab"] not in tabs:
                    raise PreventUpdate
                return answer(self._look_at(values))

            given = (
                {"output": outputs[0] if len(outputs) == 1 else list(outputs)} if outputs else {}
            )
            callback(
                inputs=[self._dependencies([*on, *openings])],
                role=role or self.role,
                prevent_initial_call=prevent_initial_call or bool(tabs),
                **given,
            )(run)
            return answer

        return declare

    def job(
        self,
        name: str,
        work_of: Callable[[LookT], Work],
        on: Sequence[Cause] = (),
        role: str | None = None,
    ) -> JobWidget:
        """A widget for the work that the present look names. It rejoins that work if it runs."""
        widget = JobWidget(self.id(name))
        declare = task_job(widget, self._dependencies(on), role=role or self.role)
        declare(lambda values: work_of(self._look_at(values)))
        return widget

    def result(
        self,
        name: str,
        task_of: Callable[[LookT], Recalled[Result]],
        label: str,
        *,
        waiting: Sequence[str] = (),
        on: Sequence[Cause] = (),
        tab: str | Collection[str] = (),
    ) -> Callable[[Callable[[LookT, Result], Content]], ResultPane]:
        """Make a pane of a function that draws a result: always that of the present look.

        Parameters
        ----------
        task_of
            Names the task. Its `AtlasError`, as for a form half filled in, is shown in the pane.
        label, waiting
            The job's button, and the words above it.
        on
            All that the task depends on.
        """

        def declare(draw: Callable[[LookT, Result], Content]) -> ResultPane:
            pane = ResultPane(self.id(name), self.job(f"{name}-job", task_of, on), label, waiting)
            outputs = Output(pane.id, "children"), Output(f"{pane.id}-waiting", "hidden")

            @self.callback(*outputs, on=[*on, pane.job.done], tab=tab)
            def show(look: LookT) -> tuple[Content, bool]:
                try:
                    found = task_of(look).result()
                except AtlasError as error:
                    return empty(str(error)), True
                return (None, False) if found is None else (draw(look, found), True)

            return pane

        return declare

    def picker(self, look: LookT) -> html.Div:
        return field("Patient", patient_picker(self.name, look.stay_id))

    def hour_control(self, look: LookT, step: int = 0, label: str = "Hour") -> html.Div:
        """To move it from a callback, write to the `value` of `hour_id`."""
        made = hour_control(self.hour_id, look.hour, look.last_hour(), step, label)
        made.children += [
            dcc.Store(self.id("asked-hour"), data=look.hour),
            dcc.Store(self.id("placed-hour")),
        ]
        return made

    def hour_bar(self, look: LookT, step: int = 0) -> html.Div:
        """The hour's control across the page, with a link to the patient at that hour."""
        link = page_link("Open the patient page", "/patient", look.cohort)
        return html.Div([self.hour_control(look, step), link], className="panel hour-bar")

    def move_hour_on_click(self, graph_id: str) -> None:
        """To the point's `customdata` if that is a number, and else to its x."""
        clientside_callback(
            """(click, last) => {
                const { x, customdata } = click.points[0];
                const hour = Math.round(typeof customdata === "number" ? customdata : x);
                return Math.min(Math.max(hour, 0), last);
            }""",
            Output(self.hour_id, "value", allow_duplicate=True),
            Input(graph_id, "clickData"),
            State(self.hour_id, "max"),
            prevent_initial_call=True,
        )

    def _hold(self, view: View) -> Held:
        manifest = data.workspace().cohorts.manifest(view.cohort)
        return {"query": view.query, "fingerprint": manifest.fingerprint}

    def _fields(self, held: Held) -> dict[str, Any]:
        """Those of the look that come from what is held."""
        return {}

    def _look(self, view: View, held: Held, given: Mapping[str, Any], **more: Any) -> LookT:
        frames = {"tab": given["tab"], "asked_stay": given["stay"], "asked_hour": given["hour"]}
        own = {name: given[name] for name in self._own}
        return self.look(view=view, **frames, **own, **self._fields(held), **more)

    def _look_at(self, values: Mapping[str, Any]) -> LookT:
        held, view = values["held"], View(values["cohort"], values["si"], values["held"]["query"])
        if data.workspace().cohorts.manifest(view.cohort).fingerprint != held["fingerprint"]:
            raise AtlasError(f"The cohort {view.cohort!r} has been replaced. Reload the page.")
        given = {n: one.from_page(values["controls"][n]) for n, one in self._controls.items()}
        causes = {one["prop_id"].rpartition(".")[0]: one["value"] for one in ctx.triggered if one}
        for name, one in self._controls.items():
            parts = [one] if isinstance(one, Control) else one.in_address().values()
            if any(stringify_id(part.id) in causes for part in parts):
                causes[name] = given[name]
        return self._look(view, held, given, causes=causes)

    def _dependencies(self, on: Sequence[Cause]) -> dict[str, Any]:
        names = {cause for cause in on if isinstance(cause, str)}
        if unknown := names - self._controls.keys():
            raise ValueError(f"{self.look.__name__} has no control named {unknown}")
        return {
            "held": Input(self.id("held"), "data"),
            "cohort": COHORT,
            "si": SI,
            "controls": {n: one.dependency(n in names) for n, one in self._controls.items()},
            "others": [cause for cause in on if not isinstance(cause, str)],
        }

    def _draw(
        self,
        look: LookT,
        held: Held,
        address: Mapping[str, object],
        parts_of: Callable[[LookT], Parts],
    ) -> html.Div:
        return self._framed(look, held, address, parts_of(look))

    def _framed(
        self, look: LookT, held: Held, address: Mapping[str, object], parts: Parts
    ) -> html.Div:
        panes = [
            html.Div(
                list(pane), self.id(f"pane-{tab}"), className="stack pane", hidden=tab != look.tab
            )
            for tab, pane in parts.panes.items()
        ]
        tabs = field("View", switch(self.tab_id, self.tabs, look.tab)) if panes else None
        return page_frame(
            self.title,
            *parts.content,
            *panes,
            *(dcc.Store(self.id(f"opened-{tab}")) for tab in self.tabs if panes),
            *parts.foot,
            dcc.Store(self.id("held"), data=held),
            dcc.Store(self.id("address"), data=dict(address)),
            answer=parts.answer,
            controls=[tabs, *parts.controls],
            settings=list(parts.settings) or None,
            method=[html.P(paragraph) for paragraph in self.method] or None,
            research=self.research,
        )

    def _keep_address(self) -> None:
        """From the start, so that a link names the stay and the hour that the page chose."""
        write_address(self.id("address"))
        shown = self._controls | {"hour": Control(self.hour_id, url="hour")}
        kept = [pair for one in shown.values() for pair in one.in_address().items()]
        plan = orjson.dumps([[name, one.id, one.default] for name, one in kept]).decode()
        clientside_callback(
            f"(_, ...values) => {{ atlas.keep({plan}, values); return null; }}",
            Output(self.id("held"), "clear_data"),
            Input(self.id("address"), "clear_data"),
            *(one.dependency(fires=True) for _, one in kept),
        )

    def _follow_tab(self) -> None:
        """Each tab has a store that tells its callbacks when it opens, so no other's are asked."""
        tab, names = Input(self.tab_id, "value"), list(self.tabs)
        panes = [Output(self.id(f"pane-{name}"), "hidden") for name in names]
        hide = f"tab => {names}.map(name => name !== tab)"
        clientside_callback(hide, panes, tab, prevent_initial_call=True)
        tell = f"tab => {names}.map(name => name === tab ? Date.now() : dash_clientside.no_update)"
        clientside_callback(tell, [Output(self.id(f"opened-{n}"), "data") for n in names], tab)

    def _follow_stay(self, keeps_hour: bool) -> None:
        """Callbacks hear of the hour through a store, which is empty after a change of stay.

        Each then works out the opening hour itself, and none waits for the control to be set.
        """
        asked, placed = self.id("asked-hour"), self.id("placed-hour")
        clientside_callback(
            f"""(hour, stay, asked, placed) => {{
                const {{ triggered }} = dash_clientside.callback_context;
                if (triggered.some((one) => one.prop_id === "{self.hour_id}.value")) {{
                    return hour === (asked ?? placed) ? dash_clientside.no_update : hour;
                }}
                atlas.forgetWindows();
                return {"dash_clientside.no_update" if keeps_hour else "null"};
            }}""",
            Output(asked, "data"),
            Input(self.hour_id, "value", allow_optional=True),
            Input(self.stay_id, "value", allow_optional=True),
            State(asked, "data", allow_optional=True),
            State(placed, "data", allow_optional=True),
            prevent_initial_call=True,
        )

        @self.callback(Output(self.hour_id, "max"), on=["stay"], prevent_initial_call=True)
        def place_hour(look: LookT) -> int:
            look = look if keeps_hour else replace(look, asked_hour=None)
            set_props(placed, {"data": look.hour})
            if look.hour != look.asked_hour:
                set_props(self.hour_id, {"value": look.hour})
            return look.last_hour()
