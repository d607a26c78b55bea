"""What the Data pages share."""

from typing import Any

from dash import dcc, html

from components.frame import field, group, page_frame
from components.url import href

TABS = {
    "/data": "Import and reports",
    "/data/describe": "Describe",
    "/data/filter": "Filter",
    "/data/models": "Models",
}
# A full load, because Dash keeps a store's data when the same page is drawn again.
OPEN_NEW_COHORT = """made => {
    if (made) location.assign(`/data?${new URLSearchParams({cohort: made.name})}`);
}"""


def data_page(path: str, cohort: str, *content: Any, controls: Any = None, **more: Any) -> html.Div:
    links = [
        dcc.Link(
            title, href(tab, cohort=cohort or None), className="current" if tab == path else ""
        )
        for tab, title in TABS.items()
    ]
    named: dict[str, Any] = {"aria-label": "Data pages"}
    tabs = html.Nav(links, className="data-tabs", **named)
    return page_frame("Data", *content, controls=[tabs, controls], **more)


def name_fields(prefix: str, given: str = "") -> list[Any]:
    """A new cohort's name, and the question that shows when the name is taken."""
    name = dcc.Input(given, id=f"{prefix}-name", autoComplete="off", maxLength=60)
    replace = dcc.Checklist([], [], id=f"{prefix}-replace", labelClassName="asks-first")
    return [field("Name of the new cohort", name), group("Replace", replace)]


def replace_question(name: str | None, taken: list[str]) -> list[dict[str, str]]:
    """The answer is the name itself, so that it cannot carry over to another."""
    name = (name or "").strip()
    label = f"“{name}” exists. Replace it, its models and their settings"
    return [{"label": label, "value": name}] if name in taken else []
