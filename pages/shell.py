"""What surrounds every page, and the callbacks of the widgets that pages share."""

import csv
import re
from collections.abc import Mapping
from io import StringIO
from typing import Any
from urllib.parse import parse_qsl, unquote
from uuid import uuid4

from dash import MATCH, Input, Output, dcc, html
from flask import request

from components.downloads import STAY, table_numbers, unpacked
from components.frame import Child, banner, page_frame
from components.navigation import menu
from components.patient_links import picker_id
from components.states import empty, failed
from components.url import COHORT, View, write_address
from core.access.roles import LOCAL_USER
from core.bedside.listing import stay_choices
from core.export import csv_text
from core.records import ADMISSION
from core.store.manifest import Manifest
from core.wording import counts_from
from pages.scoring import stand_in
from server import data
from server.failures import explain
from server.registry import PAGES, Page, callback
from server.visit import VISIT

SIMULATED = "Simulated data: none of these patients is real."
_LIVE_WITH = {"/patient": "ward", "/quality": "live"}
"""For a page that can show the feed in place of a cohort, what its address then names."""


def framed(page: Page, query: dict[str, Any]) -> html.Div:
    """The page inside the menu, or what went wrong in its place."""
    if not data.may("clinician"):
        data.require(page.role)  # a screen has no menu in which to be told
    query = {name: value for name, value in query.items() if isinstance(value, str)}
    manifests = _manifests()
    view = View(_chosen_cohort(query, manifests), preference(query, "units") == "si", query)
    # A live patient belongs to a ward, whatever cohort was chosen last.
    of_cohort = page.cohort and not query.get(_LIVE_WITH.get(page.path, ""))
    content: Child
    try:
        data.require(page.role)
        content = stand_in(page, view) if of_cohort and view.cohort in manifests else None
        if content is None:
            content = page.layout(view) if view.cohort or not of_cohort else _no_cohort(page, view)
    except Exception as error:
        content = page_frame(page.title, failed(explain(error)))
    simulated = of_cohort and view.cohort in manifests and manifests[view.cohort].simulated
    clock = _clock(page, manifests[view.cohort]) if of_cohort and view.cohort in manifests else None
    parts: list[Child] = [
        _menu(page, view, manifests if of_cohort else {}),
        # A new key each time, or React would keep one page's rows and open drawers for the next.
        html.Main(
            [_trouble(page), banner(SIMULATED) if simulated else None, clock, content],
            tabIndex=-1,
            key=uuid4().hex,
        ),
        html.Div(id="message", role="alert"),
        dcc.Store(id="view-cohort", data=view.cohort),
        dcc.Store(id="view-si", data=view.si),
        dcc.Store(id="view-address", data=_stated(view, of_cohort) if page.menu else {}),
    ]
    return html.Div(parts, className="shell")


def _stated(view: View, of_cohort: bool) -> dict[str, str]:
    """What a cookie chose goes into the address, so that the link opens alike for anyone."""
    units = {"units": "si" if view.si else "conventional"}
    return {"cohort": view.cohort, **units} if of_cohort else units


write_address("view-address")


def _trouble(page: Page) -> html.Div | None:
    """The ward says it in its own notice, which is kept up to date."""
    trouble = page.path not in ("/", "/kiosk") and VISIT.get().workspace.trouble()
    return banner(trouble) if trouble else None


def _clock(page: Page, manifest: Manifest) -> html.Div | None:
    """The patient's page says more, and the unit's report judges whole stays."""
    if manifest.anchor == ADMISSION or page.path in ("/patient", "/quality"):
        return None
    return banner(f"{counts_from(manifest.anchor)} Earlier values still count in the scores.")


def _manifests() -> dict[str, Any]:
    if not data.may_see_cohorts():
        return {}
    cohorts = data.workspace().cohorts
    return {name: cohorts.manifest(name) for name in cohorts.names()}


def preference(query: Mapping[str, str], name: str) -> str:
    """What the address says, or else what this browser chose last."""
    return query.get(name) or unquote(request.cookies.get(f"atlas-{name}", ""))


def _chosen_cohort(query: dict[str, str], manifests: dict[str, Any]) -> str:
    """The address's, else the last chosen, else real stays before simulated ones."""
    preferred = preference(query, "cohort")
    if query.get("cohort") or preferred in manifests:
        return preferred
    return min(
        manifests, key=lambda n: (manifests[n].kind != "stays", manifests[n].simulated), default=""
    )


def _no_cohort(page: Page, view: View) -> Child:
    if page.path in ("/data", "/data/models") or (page.path == "/quality" and data.fed_wards()):
        return page.layout(view)
    data.workspace()  # says so, when it is the role that hides the cohorts
    remedy = dcc.Link("Import one on the Data page", href="/data")
    return page_frame(page.title, empty("There is no cohort yet", remedy))


def _menu(page: Page, view: View, manifests: dict[str, Any]) -> html.Header | None:
    if not (page.menu and data.may("clinician")):
        return None
    allowed = [path for path, other in PAGES.items() if data.may(other.role)]
    if not VISIT.get().has_ward_page():
        allowed.remove("/")
    elif not data.may_see_cohorts():  # someone limited to wards
        allowed = ["/", "/quality"] if data.fed_wards() else ["/"]
    person = None if data.identity() == LOCAL_USER else data.identity().name
    return menu(view, page.path, allowed, {name: name for name in manifests}, person)


@callback(
    Output("download", "data"),
    Input("download-request", "data"),
    COHORT,
    role="clinician",
    prevent_initial_call=True,
)
def download(shown: dict[str, Any], cohort: str) -> dict[str, str]:
    if "rows" in shown:
        text = csv_text(table_numbers(shown["columns"], shown["rows"]))
        stay_ids = [str(row["stay_id"]) for row in shown["rows"] if "stay_id" in row]
    else:
        text = unpacked(shown.get("table") or "")
        stay_ids = [row[STAY] for row in csv.DictReader(StringIO(text)) if row.get(STAY)]
    address = dict(parse_qsl(shown["page"].lstrip("?")))
    what, source = _slug(shown["label"])[:60] or "numbers", cohort
    if address.get("live") or not cohort:
        source = address.get("ward", data.LIVE_WARDS)
    if stay := address.get("stay"):
        source = address.get("ward", cohort)
        if (origin := address.get("from", cohort)) == cohort:
            stay_ids.append(stay)
        else:  # Families can show a patient of one cohort among those of another
            data.exported(origin, what, [stay])
            stay_ids = [other for other in stay_ids if other != stay]
    data.exported(source, what, sorted(set(stay_ids)))
    name = _slug(shown.get("name", ""))[:120] or "numbers"
    return {"content": text, "filename": f"{name}.csv", "type": "text/csv"}


def _slug(words: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", words.lower()))


@callback(
    Output(picker_id(MATCH), "options"),
    Input(picker_id(MATCH), "search_value"),
    Input(picker_id(MATCH), "value"),
    COHORT,
    role="clinician",
)
def find_stays(search: str | None, chosen: str | None, cohort: str) -> list[dict[str, str]]:
    choices = stay_choices(data.summary(cohort), search or "", chosen)
    if chosen in choices:
        data.saw_patient(cohort, str(chosen))
    return [{"value": stay_id, "label": label} for stay_id, label in choices.items()]
