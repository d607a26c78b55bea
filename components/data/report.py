"""What a stored cohort holds, what was left out of it, and what it can feed."""

from collections.abc import Collection
from typing import Any

import pandas as pd
from dash import dcc, html

from components.frame import button, card, stat, tag
from components.table import Column, column, table
from components.url import href
from core.analyses.registry import ANALYSES
from core.cohorts.exports import TABLES
from core.concepts.variables import VARIABLES
from core.report import EDITION
from core.scores.definitions import DEFINITIONS
from core.sources.preview import MEANINGS
from core.store.cohorts import Manifest

from .remedies import for_the_page

_PAGES = {"warning": "/validation", "livemap": "/map", "family": "/families"}
_UNUSED = "no analysis uses"
_BAR = (
    "({'background': 'linear-gradient(90deg, rgba(43,123,196,0.22) ' + 100 * params.value + "
    "'%, transparent 0)'})"
)


def headline(manifest: Manifest) -> str:
    report, what = manifest.report, f"{'simulated ' * manifest.simulated}{manifest.kind}"
    words = f"“{manifest.name}” holds {manifest.size:,} {what}"
    if report.rows_left_out:
        unused = sum(e.count for reason, e in report.left_out.items() if _UNUSED in reason)
        why = ", most because no analysis uses them" * (2 * unused > report.rows_left_out)
        return f"{words}; {report.rows_left_out:,} of {report.rows_read:,} rows were left out{why}."
    return f"{words}."


def overview(manifest: Manifest, may_change: bool, may_mend: bool) -> html.Section:
    report = manifest.report
    counts = {manifest.kind.capitalize(): manifest.size}
    if report.rows_read:
        counts |= {
            "Rows read": report.rows_read,
            "Kept": report.rows_kept,
            "Left out": report.rows_left_out,
        }
    stats = html.Div([stat(label, f"{n:,}") for label, n in counts.items()], className="stats")
    origin = f"{report.source}, stored" if report.source else "Stored"
    return card(
        manifest.name,
        stats,
        _outdated(manifest),
        *(_unknown_words(*entry) for entry in report.unknown_words.items()),
        html.Ul([html.Li(for_the_page(note)) for note in report.notes], className="data-notes")
        if report.notes
        else None,
        _exports(manifest) if may_change and manifest.kind == "stays" else None,
        _actions(manifest, may_mend) if may_change else None,
        note=f"{origin} on {manifest.created[:10]}.",
    )


def _outdated(manifest: Manifest) -> html.P | None:
    if manifest.report.edition >= EDITION or manifest.simulated:
        return None
    return html.P(
        "An earlier release read this cohort. Import it again to gain what is now read better: "
        "specimens, routes, doses apart from orders, stains, room air, coded diagnoses and fluid "
        "removed by dialysis.",
        className="data-problem",
    )


def _unknown_words(variable: str, words: dict[str, int]) -> html.P:
    listed = ", ".join(f"{word} ({count:,})" for word, count in words.items())
    under = MEANINGS.get(variable, variable)
    return html.P(
        f"Not understood under {under}, and left out: {listed}.", className="data-problem"
    )


def readiness(
    cohort: str, lacking: dict[str, list[str]], fitted: Collection[str], refused: dict[str, str]
) -> html.Dl:
    """Only a fit can tell that there are patients enough, so nothing else is called ready."""
    lines: list[Any] = []
    for name, needs in lacking.items():
        if needs:
            state, why = tag("Lacks data", "caution"), f"Needs {'; '.join(needs)}."
        elif name in fitted:
            state, why = tag("Ready", "better"), ""
        elif name in refused:
            state, why = tag("Cannot be fitted", "caution"), for_the_page(refused[name])
        else:
            state, why = tag("Not tried"), "It has the variables."
        link = dcc.Link(ANALYSES[name], href(_PAGES.get(name, f"/{name}"), cohort=cohort))
        lines += [html.Dt(link), html.Dd(state), html.Dd(why)]
    return html.Dl(lines, className="data-list")


def left_out(manifest: Manifest) -> html.Section:
    entries = sorted(manifest.report.left_out.items(), key=lambda item: -item[1].count)
    if not entries:
        return card("Rows left out", html.P("None."))
    reasons = pd.DataFrame(
        [
            (reason, entry.count, for_the_page("\n".join(entry.examples[:3])))
            for reason, entry in entries
        ],
        columns=["reason", "rows", "examples"],
    )
    wraps: Column = {"wrapText": True, "autoHeight": True, "cellClass": "wraps"}
    columns = [
        column("reason", "Reason", flex=2.5, **wraps),
        column("rows", "Rows", 0),
        column("examples", "Examples", flex=5, **wraps),
    ]
    return card(
        "Rows left out",
        table("data-left-out", reasons, columns, label="Rows left out"),
        note="In a wide table, each value counts as a row.",
    )


def coverage(manifest: Manifest) -> html.Section:
    """A study's own variables and facts come first."""
    stays, kept = manifest.coverage | manifest.fact_coverage, manifest.report.kept
    labels = {one.name: f"{one.label} (the study's own)" for one in manifest.own.declared}
    names = [*labels, *sorted(VARIABLES, key=lambda name: -stays.get(name, 0))]
    found = pd.DataFrame(
        {
            "variable": [labels.get(name) or VARIABLES[name].label for name in names],
            "share": [stays.get(name, 0) / manifest.size for name in names],
            "stays": [stays.get(name, 0) for name in names],
            "rows": [None if name in manifest.own.facts else kept.get(name, 0) for name in names],
        }
    )
    columns = [
        column("variable", "Variable", flex=2),
        column("share", "Share of stays", 0, True, flex=2, cellStyle={"function": _BAR}),
        column("stays", "Stays", 0),
        column("rows", "Rows", 0, hide=not kept),
    ]
    return card(
        "Coverage by variable",
        table("data-coverage", found, columns, label="Coverage by variable"),
        note=f"Stays with at least one value. {len(manifest.coverage)} of "
        f"{len(VARIABLES) + len(manifest.own.variables)} variables occur.",
    )


def steps_table(id: str, steps: list[dict[str, Any]]) -> html.Div:
    columns: list[Column] = [
        column("rule", "Kept if", flex=3, tooltipField="rule", sortable=False),
        column("excluded", "Excluded", 0, sortable=False),
        column("unknown", "Of those, not recorded", 0, sortable=False),
        column("unjudged", "Of those, cannot be judged", 0, sortable=False),
        column("remaining", "Remaining", 0, minWidth=100, sortable=False),
    ]
    return table(id, pd.DataFrame(steps), columns, label="Exclusions at each step")


def overlap_table(overlap: pd.DataFrame) -> html.Div:
    counts = {"yes": "Sepsis", "no": "No sepsis", "unjudged": "Cannot be judged"}
    both = {key: f"And {one.label}" for key, one in DEFINITIONS.items()}
    columns = [
        column("definition", "Definition", flex=2, minWidth=172, sortable=False),
        *(column(key, label, 0, minWidth=70, sortable=False) for key, label in counts.items()),
        *(column(key, label, 0, minWidth=94, sortable=False) for key, label in both.items()),
    ]
    return table("filter-definitions", overlap, columns, label="Stays by each definition")


def damage(name: str, fault: str, may_change: bool) -> html.Section:
    actions = html.Div(_delete(f"“{name}”"), className="data-actions") if may_change else None
    return card(name, html.P(fault, className="data-problem"), actions)


def cohort_list(manifests: list[Manifest], damaged: Collection[str], chosen: str) -> html.Section:
    facts: dict[str, tuple[str, Any]] = {name: ("", tag("Damaged", "worse")) for name in damaged}
    facts |= {
        each.name: (
            f"{each.size:,} {each.kind}",
            "Simulated" if each.simulated else each.report.source,
        )
        for each in manifests
    }
    lines: list[Any] = []
    for name, (size, source) in facts.items():
        link = name if name == chosen else dcc.Link(name, href("/data", cohort=name))
        lines += [html.Dt(link), html.Dd(size), html.Dd(source, className="note")]
    return card("All cohorts", html.Dl(lines, className="data-list"))


def _exports(manifest: Manifest) -> html.Dl:
    lines: list[Any] = []
    for key, one in TABLES.items():
        if key != "own" or manifest.own.variables:
            lines.append(html.Dt(one.label))
            for ending, label in {"csv": "CSV", "parquet": "Parquet"}.items():
                address = href("/data/export", cohort=manifest.name, table=key, format=ending)
                named: dict[str, Any] = {"aria-label": f"{one.label} as {label}"}
                lines.append(html.Dd(html.A(label, href=address, download="", **named)))
    return html.Dl(lines, className="data-list data-exports")


def _actions(manifest: Manifest, may_mend: bool) -> html.Div:
    links = []
    if may_mend:
        again = href("/data", cohort=manifest.name, mend=1)
        links.append(html.A("Mend and import again", href=again, className="btn btn-sm btn-quiet"))
    what = f"“{manifest.name}”, with its {manifest.size:,} {manifest.kind} and its fitted models"
    return html.Div([*links, *_delete(what)], className="data-actions")


def _delete(what: str) -> list[Any]:
    question = f"Delete the cohort {what}? This cannot be undone."
    return [
        dcc.ConfirmDialog(id="data-confirm", message=question),
        button("Delete…", "data-delete"),
    ]
