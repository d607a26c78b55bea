"""Compare: two arms, or any two groups, on the live map."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from dash import Input, Output, clientside_callback, dcc
from dash.exceptions import PreventUpdate

from components.frame import Content
from components.livemap.comparison.form import FORM, Id, group_form, target_form
from components.livemap.comparison.report import report_html
from components.livemap.comparison.view import METHOD, PATIENT_GRAPHS, comparison_view
from components.patient_links import open_patient_on_click
from components.settings_form import Typed
from components.states import lacks_data, newer_model
from core.analyses import livemap
from core.analyses.livemap import Comparison, Design, Settings
from core.errors import AtlasError
from core.models import Source, Task, Work, adopted_settings, lacking, task
from core.progress import Progress
from pages.frame import Look, Page, Parts, control, form_control
from server import data
from server.jobs import adoption


def _compare(source: Source, progress: Progress, design: Design, settings: Settings) -> Comparison:
    return livemap.compare(source.cohort(), design, settings, progress)


@dataclass(frozen=True)
class Compare(Look):
    typed: Mapping[str, object] = form_control(FORM)
    opened_with: Mapping[str, object] | None = control(Id.SETTINGS, None, url=False, prop="data")
    """The map's settings, which stay the same for as long as the page is open."""
    drug: str = control(Id.DRUG, "", url=False)
    lowest: float | None = control(Id.LOWEST, None, url=False)
    highest: float | None = control(Id.HIGHEST, None, url=False)
    free_fraction: float | None = control(Id.FREE, None, url=False)

    @property
    def adopted(self) -> Settings:
        return adopted_settings(data.workspace(), livemap.ANALYSIS, self.cohort)

    @cached_property
    def settings(self) -> Settings:
        return Settings.from_json(self.opened_with) if self.opened_with else self.adopted

    def sizes(self, typed: Typed) -> str:
        """Raises `AtlasError` unless the form spells two groups that can be compared."""
        sizes = FORM.read(typed).assign(data.cohort(self.cohort)).value_counts()
        return f"{sizes[0]:,} patients in A and {sizes[1]:,} in B."

    def comparison(self) -> Task[Comparison]:
        self.sizes(self.typed)
        return task(data.workspace(), self.cohort, _compare, FORM.read(self.typed), self.settings)

    def with_target(self) -> Work:
        """On the cohort's present settings, so that no one else's change is undone."""
        if (self.lowest is None) != (self.highest is None):
            raise AtlasError("Give both ends of the target, or neither.")
        targets: list[object] = [one for one in self.adopted.drug_targets if one[0] != self.drug]
        if self.lowest is not None:
            targets.append((self.drug, self.lowest, self.highest))
        changes = {"drug_targets": targets, "free_fraction": self.free_fraction}
        return adoption(livemap.ANALYSIS, self.cohort, self.adopted.changed(changes))


def _earlier(query: dict[str, str]) -> dict[str, str]:
    if query.get("randomised") in ("yes", "no"):
        query["randomised"] = str(query["randomised"] == "yes").lower()
    return {name.replace("-", "_"): value for name, value in query.items()}


PAGE = Page(Compare, "/compare", "Compare", role="clinician", method=METHOD, earlier=_earlier)
KEEP = PAGE.job("keep", Compare.with_target, role="researcher")
clientside_callback("done => { if (done) atlas.redraw(); }", KEEP.done, prevent_initial_call=True)
for graph_id in PATIENT_GRAPHS:
    open_patient_on_click(graph_id)


@PAGE.result(
    "result",
    Compare.comparison,
    "Compare",
    waiting=["These groups have not been compared yet"],
    on=["typed"],
)
def result(_look: Compare, found: Comparison) -> Content:
    return comparison_view(found, may_export=data.may("researcher"))


@PAGE.layout
def layout(look: Compare) -> Parts:
    if needs := lacking(data.workspace(), look.cohort)[livemap.ANALYSIS.name]:
        return Parts(content=[lacks_data(look.cohort, needs)])
    cohort, typed = data.cohort(look.cohort), look.typed
    blank, arms = FORM.typed(Design()), FORM.typed(Design.of_arms(cohort))
    if all(typed[name] == blank[name] for name in blank if name.startswith(("a_", "b_", "split_"))):
        typed = {**typed, "a_criteria": arms["a_criteria"], "b_criteria": arms["b_criteria"]}
    valid = bool(_sizes(look, typed))
    keep = KEEP.layout("Keep for this cohort", primary=False) if data.may("researcher") else None
    return Parts(
        content=[
            newer_model(Id.NEWER),
            group_form(typed, livemap.group_criteria(cohort), cohort.own, opened=not valid),
            result.layout(start_now=valid),
            dcc.Store(Id.SETTINGS, data=look.settings.as_json()),
        ],
        settings=target_form(cohort, look.settings, keep),
    )


@PAGE.callback(Output(Id.SIZES, "children"), on=["typed"])
def show_sizes(look: Compare) -> str:
    return _sizes(look, look.typed)


@PAGE.callback(Output(Id.NEWER, "hidden"), on=["typed", "drug", result.job.done])
def mind_newer_model(look: Compare) -> bool:
    return look.settings == look.adopted


@PAGE.callback(Output(Id.LOWEST, "value"), Output(Id.HIGHEST, "value"), on=["drug"])
def show_target(look: Compare) -> tuple[float | None, float | None]:
    return look.settings.drug_target(look.drug) or (None, None)


@PAGE.callback(Output(Id.DOWNLOAD, "data"), on=[Input(Id.EXPORT, "n_clicks")], role="researcher")
def export(look: Compare) -> dict[str, str]:
    if not look.causes.get(Id.EXPORT):
        raise PreventUpdate
    if (found := look.comparison().result()) is None:
        raise AtlasError("These groups have not been compared yet.")
    data.exported(look.cohort, "a comparison report")
    content = report_html(found, look.cohort)
    return {"content": content, "filename": f"{look.cohort}-comparison.html", "type": "text/html"}


def _sizes(look: Compare, typed: Typed) -> str:
    """Empty where the result's pane says what is wrong."""
    try:
        return look.sizes(typed)
    except AtlasError:
        return ""
