"""A page that answers from one model of an analysis."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from dash import Input, Output, State, clientside_callback, dcc, html, no_update, set_props

from components.frame import button, tag
from components.settings_form import Choices, SettingsForm, Typed, differences
from components.states import empty, failed, lacks_data, newer_model, notice, reopen_button
from components.url import COHORT, View, redraw_after
from core.analyses.interface import Analysis
from core.errors import AtlasError
from core.features.own import on_offer
from core.models import Task, Work, adopted_settings, lacking
from server import data
from server.jobs import adoption
from server.registry import callback

from .look import ModelLook
from .page import Held, Page
from .parts import Parts

LookT = TypeVar("LookT", bound=ModelLook[Any, Any])


class AnalysisPage(Page[LookT]):
    """Its model has the cohort's settings, but for those that the address gives.

    Parameters
    ----------
    settings
        Those in the form, in order; all of them by default.
    adoptable
        Whether a researcher may make the settings of this view the cohort's.
    look, path, title, **page
        As for `Page`.
    """

    def __init__(
        self,
        analysis: Analysis[Any, Any, Any],
        look: type[LookT],
        path: str,
        title: str,
        *,
        settings: Sequence[str] | None = None,
        adoptable: bool = True,
        **page: Any,
    ) -> None:
        super().__init__(look, path, title, **page)
        self.analysis, self.adoptable = analysis, adoptable
        self.form = SettingsForm(self.name, analysis.Settings, settings)
        self._fit = self.job("fit", lambda look: _awaited(look) or look.prepared())
        self._adopt = self.job("adopt", self._adoption, role="researcher")
        redraw_after(self._fit.done, self._adopt.done)
        self._apply_form()

    def own_settings(self, look: LookT) -> dict[str, object]:
        """What a link must say for its page to open the model of this look."""
        return self.form.address(look.settings, self._adopted(look.cohort))

    def _adopted(self, cohort: str) -> Any:
        return adopted_settings(data.workspace(), self.analysis, cohort)

    def _hold(self, view: View) -> Held:
        settings = adopted = self._adopted(view.cohort)
        refusal = ""
        try:
            settings = self.form.read(self.form.asked(view), adopted)
        except AtlasError as error:
            refusal = f"The link's settings are not used. {error}"
        both = {"settings": settings.as_json(), "adopted": adopted.as_json()}
        return super()._hold(view) | both | {"refusal": refusal}

    def _fields(self, held: Held) -> dict[str, Any]:
        read = self.analysis.Settings.from_json
        both = {name: read(held[name]) for name in ("settings", "adopted")}
        return {"analysis": self.analysis, **both}

    def _look_at(self, values: Mapping[str, Any]) -> LookT:
        look = super()._look_at(values)
        if self._adopted(look.cohort) not in (look.adopted, look.settings):
            set_props(self.id("newer"), {"hidden": False})
            set_props(self.id("address"), {"data": self.own_settings(look)})
        return look

    def _adoption(self, look: LookT) -> Work:
        if self._adopted(look.cohort) not in (look.adopted, look.settings):
            raise AtlasError("Someone has changed the cohort's settings. Reload the page first.")
        return adoption(self.analysis, look.cohort, look.settings)

    def _draw(
        self,
        look: LookT,
        held: Held,
        address: Mapping[str, object],
        parts_of: Callable[[LookT], Parts],
    ) -> html.Div:
        address = {**address, **self.form.address(look.settings, look.adopted)}
        awaited = _awaited(look)
        if awaited and (needs := lacking(data.workspace(), look.cohort)[self.analysis.name]):
            return self._framed(
                look, held, address, Parts(content=[lacks_data(look.cohort, needs)])
            )
        gate = self._gate(look, awaited) if awaited else None
        parts = parts_of(look) if gate is None else Parts(content=[gate])
        parts = replace(
            parts,
            answer=None,
            content=[
                *self._notices(look, held["refusal"], offer=gate is None),
                html.Div(parts.answer, className="answer"),
                *parts.content,
            ],
            settings=[self._settings(look, parts.choices), *parts.settings],
        )
        return self._framed(look, held, address, parts)

    def _gate(self, look: LookT, awaited: Task[Any]) -> html.Div | None:
        """What stands in for the page until its model is ready."""
        if not (awaited.refusal() or look.quick()):
            waiting = "The fit goes on if you leave this page."
            # A full disk keeps no model, so each fit's end would start the next.
            fitting = self._fit.layout("Fit", start_now=not data.workspace().trouble())
            return empty("This model is not fitted yet", html.P(waiting), fitting)
        try:
            awaited.run()
            look.fit_task().run()
        except AtlasError as error:
            return failed(str(error))
        return None

    def _notices(self, look: LookT, refusal: str, offer: bool) -> list[html.Div]:
        notices = [newer_model(self.id("newer"), self.form.ids)]
        if refusal:
            notices.append(notice(refusal))
        if self.adoptable and (
            changes := differences(look.settings, look.adopted, self._own_choices(look))
        ):
            may_adopt = offer and data.may("researcher")
            adopt = self._adopt.layout("Adopt for the cohort", primary=False) if may_adopt else None
            words = f"This view has its own settings. {'; '.join(changes)}."
            back = reopen_button("Use the cohort's", self.form.ids)
            notices.append(notice(words, adopt, back, id=self.id("own")))
        return notices

    def _own_choices(self, look: LookT) -> Choices:
        own = data.workspace().cohorts.manifest(look.cohort).own
        return {"own_features": on_offer(own), "own_variables": on_offer(own, facts=False)}

    def _settings(self, look: LookT, choices: Choices) -> html.Div:
        reach = "They hold for this view and its link."
        if self.adoptable:
            reach += " A researcher can then adopt them for everyone, and for the patient page."
        submits: dict[str, Any] = {"data-submit": ""}
        apply = [
            button("Apply", self.id("apply"), primary=True),
            tag("Not applied yet", "caution"),
            html.Span(reach, className="note"),
        ]
        parts = [
            self.form.layout(
                self.form.typed(look.settings), {**self._own_choices(look), **choices}
            ),
            html.P(id=self.id("problem"), className="problem", role="alert"),
            html.Div(apply, className="apply"),
            dcc.Store(self.id("revision")),
        ]
        return html.Div(parts, className="stack", **submits)

    def _apply_form(self) -> None:
        @callback(
            output=[Output(self.id("revision"), "data"), Output(self.id("problem"), "children")],
            inputs=[
                Input(self.id("apply"), "n_clicks"),
                {name: State(id, "value") for name, id in self.form.ids.items()},
                COHORT,
            ],
            role=self.role,
            prevent_initial_call=True,
        )
        def apply(_clicks: int, typed: Typed, cohort: str) -> tuple[object, str]:
            adopted = self._adopted(cohort)
            try:
                return self.form.address(self.form.read(typed, adopted), adopted), ""
            except AtlasError as error:
                return no_update, str(error)

        clientside_callback(
            "changes => { if (changes) atlas.revise(changes); }",
            Input(self.id("revision"), "data"),
            prevent_initial_call=True,
        )


def _awaited(look: ModelLook[Any, Any]) -> Task[Any] | None:
    tasks = (look.prepared(), look.fit_task())
    return next((one for one in tasks if one.result() is None), None)
