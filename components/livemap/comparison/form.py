"""The controls that define two groups, and those that set a drug's target."""

from collections.abc import Sequence
from enum import StrEnum

from dash import dcc, html
from dash.development.base_component import Component

from core.analyses.livemap import Design, Settings, target_rule
from core.concepts.own import Own
from core.features.own import on_offer

from ...controls import menu, number_box, switch
from ...frame import field
from ...numbers import titled
from ...settings_form import SettingsForm, Typed

FORM = SettingsForm("compare", Design, [name for name in Design.declared() if name != "seed"])


class Id(StrEnum):
    SIZES = "compare-sizes"
    SETTINGS = "compare-settings"
    NEWER = "compare-newer"
    EXPORT = "compare-export"
    DOWNLOAD = "compare-download"
    DRUG = "target-drug"
    LOWEST = "target-low"
    HIGHEST = "target-high"
    FREE = "target-free"


def group_form(typed: Typed, criteria: list[str], own: Own, opened: bool) -> html.Details:
    """`FORM`'s controls, in a row for each group."""

    def box(name: str, placeholder: str = "") -> html.Div:
        text, id = str(typed[name]), FORM.ids[name]
        made = dcc.Input(text, id=id, placeholder=placeholder, debounce=True, autoComplete="off")
        return labelled(name, made)

    def labelled(name: str, control: Component) -> html.Div:
        return field(FORM.declared[name].label, control)

    def group(side: str) -> html.Div:
        name = f"{side}_criteria"
        asked = typed[name]
        chosen = list(map(str, asked)) if isinstance(asked, list) else [str(asked)]
        options = list(dict.fromkeys([*criteria, *chosen]))
        who = menu(
            FORM.ids[name], options, chosen, multi=True, clearable=True, placeholder="Everyone"
        )
        fields = [
            labelled(name, who),
            box(f"{side}_youngest", "Years"),
            box(f"{side}_oldest", "Years"),
            box(f"{side}_stays", "Ids, with commas"),
            box(f"{side}_name", "Optional"),
        ]
        return html.Div(fields, className="compare-group")

    randomised = switch(
        FORM.ids["randomised"], {True: "Yes", False: "No"}, typed["randomised"] is True
    )
    shared = html.Div([box("days"), labelled("randomised", randomised)], className="form-row")
    numbers = [fact.label for fact in own.facts_of_kind("number")]
    split = str(typed["split_by"])
    splits = {"": "Nothing"} | {label: label for label in filter(None, [*numbers, split])}
    asked = typed["own_variables"]
    followed = list(map(str, asked)) if isinstance(asked, list) else [str(asked)]
    variables = {name: name for name in followed} | on_offer(own, facts=False)
    many = {"multi": True, "clearable": True, "placeholder": "The first six"}
    study = [
        labelled("split_by", menu(FORM.ids["split_by"], splits, split)),
        box("split_at", "A number"),
        labelled("own_variables", menu(FORM.ids["own_variables"], variables, followed, **many)),
    ]
    of_study = html.Div(study, className="compare-own", hidden=not (own or split or followed))
    heading = html.Summary(["Groups ", html.Span(id=Id.SIZES, className="note", role="status")])
    parts = [heading, group("a"), group("b"), of_study, shared]
    return html.Details(parts, open=opened, className="panel compare-form")


def target_form(
    drugs: Sequence[str], settings: Settings, keep: Component | None
) -> list[Component]:
    """Nothing where no level was measured. Without a `keep` button, only the rules."""
    rules = html.Ul([html.Li(f"{one.capitalize()}. {target_rule(one, settings)}") for one in drugs])
    if not drugs or keep is None:
        return [rules] if drugs else []
    free = Settings.declared()["free_fraction"]
    fields = [
        field("Drug", menu(Id.DRUG, list(drugs), drugs[0])),
        *(
            field(titled("drug_level", label=label), number_box(id, None, 0, optional=True))
            for id, label in (
                (Id.LOWEST, "Lowest total level"),
                (Id.HIGHEST, "Highest total level"),
            )
        ),
        field(free.label, number_box(Id.FREE, settings.free_fraction, free.low, free.high)),
    ]
    note = "Empty levels remove a drug's target. Patient pages use it too."
    return [rules, html.Div(fields, className="form-row"), keep, html.P(note, className="note")]
