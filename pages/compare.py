"""Compare: two arms, or any two groups, on the live map."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from dash import Input, Output, dcc
from dash.exceptions import PreventUpdate

from components.frame import Content
from components.livemap.comparison.form import FORM, Id, group_form, target_form
from components.livemap.comparison.report import report_html
from components.livemap.comparison.view import METHOD, PATIENT_GRAPHS, comparison_view
from components.patient_links import open_patient_on_click
from components.settings_form import Typed
from components.states import lacks_data, newer_model, notice
from components.url import redraw_after
from core.analyses import livemap
from core.analyses.livemap import Comparison, Design, Drugs, Settings
from core.errors import AtlasError
from core.models import Source, Task, Work, adopted_settings, lacking, task
from core.progress import Progress
from pages.frame import Look, Page, Parts, control, form_control
from server import data
from server.jobs import adoption

QUICK_STAYS = 5000
"""The drugs of up to this many stays are read sooner than a background job would start."""
UNREAD = "Groups by antibiotic, and drug targets, are offered once the drugs have been read."


def _drugs(source: Source, progress: Progress) -> Drugs:
    return livemap.drugs_in(source.stays(), progress)


def _compare(
    source: Source, progress: Progress, design: Design, settings: Settings, drugs: Task[Drugs]
) -> Comparison:
    known = drugs.run() if design.by_antibiotic else None
    return livemap.compare(source.stays(), design, settings, progress, known)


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

    def drugs_task(self) -> Task[Drugs]:
        return task(data.workspace(), self.cohort, _drugs)

    @cached_property
    def drugs(self) -> Drugs | None:
        """None until a job has read those of a large cohort."""
        quick = data.workspace().cohorts.manifest(self.cohort).size <= QUICK_STAYS
        return self.drugs_task().run() if quick else self.drugs_task().result()

    def sizes(self, typed: Typed) -> str:
        """Raises `AtlasError` unless the form spells two groups that can be compared."""
        if (design := FORM.read(typed)).by_antibiotic and not self.drugs:
            raise AtlasError("These groups go by an antibiotic, so read the drugs first.")
        sizes = design.assign(data.stays(self.cohort), self.drugs).value_counts()
        return f"{sizes[0]:,} patients in A and {sizes[1]:,} in B."

    def comparison(self) -> Task[Comparison]:
        self.sizes(self.typed)
        arguments = FORM.read(self.typed), self.settings, self.drugs_task()
        return task(data.workspace(), self.cohort, _compare, *arguments)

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
READ = PAGE.job("read", Compare.drugs_task)
redraw_after(KEEP.done, READ.done)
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
    cohort, typed, drugs = data.stays(look.cohort), look.typed, look.drugs or Drugs.none()
    blank, arms = FORM.typed(Design()), FORM.typed(Design.of_arms(cohort))
    if all(typed[name] == blank[name] for name in blank if name.startswith(("a_", "b_", "split_"))):
        typed = {**typed, "a_criteria": arms["a_criteria"], "b_criteria": arms["b_criteria"]}
    valid = bool(_sizes(look, typed))
    keep = KEEP.layout("Keep for this cohort", primary=False) if data.may("researcher") else None
    return Parts(
        content=[
            newer_model(Id.NEWER),
            None if look.drugs else notice(UNREAD, READ.layout("Read the drugs", primary=False)),
            group_form(typed, livemap.group_criteria(cohort, drugs), cohort.own, opened=not valid),
            result.layout(start_now=valid),
            dcc.Store(Id.SETTINGS, data=look.settings.as_json()),
        ],
        settings=target_form(drugs.measured, look.settings, keep),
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
