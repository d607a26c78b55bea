"""The menu: pages, cohort, units, theme and who is signed in."""

from collections.abc import Mapping, Sequence
from typing import Any

from dash import html

from .frame import group
from .url import View, href

_CARE = {"/": "Ward", "/patients": "Patients", "/quality": "Quality"}
_RESEARCH = {
    "/data": "Data",
    "/map": "Live map",
    "/timelines": "Timelines",
    "/families": "Families",
    "/policy": "Policy",
    "/dosing": "Dosing",
    "/compare": "Compare",
    "/validation": "Validation",
}
_ADMIN = {"/admin": "Admin"}
MENU = _CARE | _RESEARCH | _ADMIN
_BELONGS_TO = {"/patient": "/patients"}
_OF_ONE_STAY = ("/patient", "/map", "/timelines", "/families", "/policy", "/dosing")


def page_link(text: str, path: str, cohort: str, look: str = "") -> html.A:
    """assets/atlas.js adds the present units to it, and the stay and hour if its page has them."""
    keeps: dict[str, Any] = {"data-keeps": "units stay hour" if path in _OF_ONE_STAY else "units"}
    return html.A(text, href=href(path, cohort=cohort or None), className=f"inside {look}", **keeps)


def menu(
    view: View, path: str, allowed: Sequence[str], cohorts: Mapping[str, str], person: str | None
) -> html.Header:
    """`cohorts` gives each choice its label; `person` is None when nobody had to sign in."""
    current = _BELONGS_TO.get(path, f"/{path.split('/')[1]}")
    # Whoever is at the bedside sees one link in place of the eight that a study needs.
    way_in = "/map" if path in _OF_ONE_STAY and cohorts else "/data"
    research = _RESEARCH if current in _RESEARCH else {way_in: "Research"}
    links = {
        users: [
            page_link(title, target, view.cohort, "current" if target == current else "")
            for target, title in pages.items()
            if target in allowed
        ]
        for users, pages in (("Care", _CARE), ("Research", research), ("Admin", _ADMIN))
    }
    tools = [
        _cohort_choice(view.cohort, cohorts) if cohorts else None,
        _units_switch(view.si),
        html.Button(id="theme-switch", className="btn btn-quiet", title="Light or dark"),
        _sign_out(person) if person else None,
    ]
    return html.Header(
        [
            html.Button(
                "Skip to the page", className="skip visually-hidden-focusable btn btn-quiet"
            ),
            html.Span("Sepsis Atlas", className="brand"),
            html.Nav([group(users, *theirs) for users, theirs in links.items() if theirs]),
            html.Div(tools, className="menu-tools"),
        ],
        className="menu",
    )


def _cohort_choice(chosen: str, cohorts: Mapping[str, str]) -> html.Select:
    labels = cohorts if chosen in cohorts else {chosen: "Choose a cohort", **cohorts}
    options = [
        html.Option(label, value=name, selected=name == chosen) for name, label in labels.items()
    ]
    named: dict[str, Any] = {"aria-label": "Cohort", "key": chosen}
    return html.Select(options, id="cohort-choice", className="form-select form-select-sm", **named)


def _units_switch(si: bool) -> html.Div:
    buttons = []
    for units, label, example in (("conventional", "mg/dL", "Conventional"), ("si", "SI", "SI")):
        state: dict[str, Any] = {
            "data-units": units,
            "aria-pressed": str(si == (units == "si")).lower(),
        }
        look = "btn btn-sm btn-quiet"
        buttons.append(html.Button(label, className=look, title=f"{example} units", **state))
    return group("Units", *buttons, look="switch")


def _sign_out(person: str) -> html.Form:
    leave = html.Button(
        "Sign out", className="btn btn-sm btn-quiet", title=f"Signed in as {person}"
    )
    return html.Form(leave, action="/sign-out", method="post")
