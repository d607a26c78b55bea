"""Accounts, tokens and the audit trail."""

from typing import Any

import pandas as pd
from dash import Input, Output, State, ctx, dcc, html, no_update
from dash.development.base_component import Component

from components.frame import button, card, columns, field, page_frame
from components.table import column, rows, table
from components.url import View
from core.access import accounts, audit, tokens
from core.access.roles import LOCAL_USER, NO_WARD, ROLES, ward_key
from core.errors import AtlasError
from core.export import csv_text
from server import data
from server.guard import current_guard
from server.registry import callback, page

SHOWN_ENTRIES = 500
CHOOSE_ONE = {"rowSelection": {"mode": "singleRow", "enableClickSelection": True}}
_TIME = "%Y-%m-%d %H:%M:%S"
HEADERS = {
    "time": "Time (UTC)",
    "created": "Created (UTC)",
    "sign_in": "Signs in by",
    "source": "Cohort or ward",
    "stay_id": "Stay",
}
WIDTHS: dict[str, dict[str, Any]] = {
    "time": {"minWidth": 165},
    "created": {"minWidth": 165},
    "action": {"minWidth": 320},
}


@page("/admin", "Admin", role="admin", cohort=False)
def layout(view: View) -> html.Div:
    database = data.workspace().database
    answer = "Everyone signs in. Each look at a patient and each export is recorded below."
    if data.identity() == LOCAL_USER:
        answer = (
            "There are no accounts, so anyone at this machine is let in as an admin. "
            "Once you add one, everyone must sign in."
        )
    people = card(
        "Accounts",
        _table("accounts", accounts.list_users(database), 4, dashGridOptions=CHOOSE_ONE),
        _row(
            _confirmed("Remove the chosen account", "admin-remove"),
            button("Set its password to the one below", "admin-password-set"),
        ),
        _row(
            field("Name", dcc.Input(id="admin-name", autoComplete="off")),
            field(
                "Role",
                _roles(
                    "admin-role",
                    accounts.ACCOUNT_ROLES,
                    "admin" if data.identity() == LOCAL_USER else "clinician",
                ),
            ),
            field(
                "Password",
                dcc.Input(id="admin-password", type="password", autoComplete="new-password"),
            ),
            button("Add account", "admin-add", primary=True),
        ),
        html.P(id="admin-accounts-status", role="status"),
        note="Leave the password empty for someone whom your proxy signs in.",
    )
    programs = card(
        "Tokens",
        _table("tokens", tokens.list_tokens(database), 4, dashGridOptions=CHOOSE_ONE),
        _row(_confirmed("Revoke the chosen token", "admin-revoke")),
        _row(
            field("Name", dcc.Input(id="admin-token-name", autoComplete="off")),
            field("Role", _roles("admin-token-role", ROLES, "screen")),
            field("Ward", dcc.Input(id="admin-token-ward", list="admin-wards", autoComplete="off")),
            button("Add token", "admin-token-add", primary=True),
        ),
        html.Datalist([html.Option(value=ward) for ward in data.fed_wards()], id="admin-wards"),
        html.P(id="admin-tokens-status", role="status"),
        note="A screen's token sees one ward and nothing else.",
    )
    search = dcc.Input(id="admin-search", type="search", debounce=0.3)
    trail = card(
        "Audit trail",
        _row(
            field("Person, stay or source", search),
            button("Download all that match", "admin-csv"),
        ),
        _table("audit", audit.trail(database, SHOWN_ENTRIES), 12),
        note=f"The newest {SHOWN_ENTRIES} entries. Repeated looks within five minutes count once.",
    )
    wards = [
        dcc.Link("Feed", href="/admin/feed"),
        dcc.Link("Wards and their models", href="/admin/wards"),
    ]
    return page_frame(
        "Admin", columns(people, programs), _groups(), trail, answer=answer, controls=wards
    )


def _row(*controls: Any) -> html.Div:
    return html.Div(list(controls), className="form-row")


def _confirmed(label: str, id: str) -> Component:
    return button(label, id, confirm=f"{label}? It stops working at once.")


def _groups() -> html.Section | None:
    if (directory := current_guard().network.directory) is None:
        return None
    grants = [
        {"group": group, "role": grant.role, "wards": ", ".join(grant.wards or ["All"])}
        for group, grant in directory.groups.items()
    ]
    return card(
        "Directory groups",
        _table("groups", pd.DataFrame(grants), 6),
        note="From the server's groups file. The first of a person's groups here gives their role, "
        "unless they have an account.",
    )


def _roles(id: str, roles: tuple[str, ...], chosen: str) -> dcc.Dropdown:
    return dcc.Dropdown(list(roles), chosen, id=id, clearable=False, searchable=False)


def _readable(frame: pd.DataFrame) -> pd.DataFrame:
    times = frame.select_dtypes("datetimetz")
    return frame.assign(**{name: times[name].dt.strftime(_TIME) for name in times.columns})


def _table(name: str, frame: pd.DataFrame, visible_rows: int, **more: Any) -> html.Div:
    shown = [
        column(field, HEADERS.get(field, field.capitalize()), **WIDTHS.get(field, {}))
        for field in frame.columns
    ]
    label = name.capitalize()
    return table(
        f"admin-{name}", _readable(frame), shown, label=label, visible_rows=visible_rows, **more
    )


def _chosen(selected: list[dict] | None, what: str) -> str:
    if not selected:
        raise AtlasError(f"Choose {what} in the table first.")
    return selected[0]["name"]


@callback(
    Output("admin-accounts", "rowData"),
    Output("admin-accounts-status", "children"),
    Output("admin-password", "value"),
    Input("admin-add", "n_clicks"),
    Input("admin-remove", "n_clicks"),
    Input("admin-password-set", "n_clicks"),
    State("admin-accounts", "selectedRows"),
    [State(f"admin-{name}", "value") for name in ("name", "role", "password")],
    role="admin",
    running=[(Output("admin-add", "disabled"), True, False)],
    prevent_initial_call=True,
)
def change_account(*values: Any) -> tuple:
    selected, name, role, password = values[-4:]
    database = data.workspace().database
    if ctx.triggered_id == "admin-add":
        if data.identity() == LOCAL_USER and not (role == "admin" and password):
            raise AtlasError(
                "Make the first account an admin with a password, or you are locked out."
            )
        accounts.add_user(database, name := (name or "").strip(), role, password or None)
        done = f"added the {role} account {name}"
    elif ctx.triggered_id == "admin-remove":
        if (name := _chosen(selected, "an account")) == data.identity().name:
            raise AtlasError("You cannot remove the account that you are using.")
        accounts.remove_user(database, name)
        done = f"removed the account {name}"
    else:
        accounts.set_password(database, name := _chosen(selected, "an account"), password or "")
        done = f"changed the password of {name}"
    data.record(done)
    return rows(_readable(accounts.list_users(database))), f"You {done}.", ""


@callback(
    Output("admin-tokens", "rowData"),
    Output("admin-tokens-status", "children"),
    Input("admin-token-add", "n_clicks"),
    Input("admin-revoke", "n_clicks"),
    State("admin-tokens", "selectedRows"),
    [State(f"admin-token-{name}", "value") for name in ("name", "role", "ward")],
    role="admin",
    # Dash drops the answer to a click that another follows, and the secret with it.
    running=[(Output("admin-token-add", "disabled"), True, False)],
    prevent_initial_call=True,
)
def change_token(*values: Any) -> tuple:
    selected, name, role, ward = values[-4:]
    database = data.workspace().database
    if ctx.triggered_id == "admin-token-add":
        status = _add_token((name or "").strip(), role, (ward or "").strip())
    else:
        tokens.revoke_token(database, name := _chosen(selected, "a token"))
        data.record(f"revoked the token {name}")
        status = [f"You revoked the token {name}."]
    return rows(_readable(tokens.list_tokens(database))), status


def _add_token(name: str, role: str, ward: str) -> list:
    known = {ward_key(one): one for one in [NO_WARD, *data.fed_wards()]}
    spelled = known.get(ward_key(ward), ward)
    secret = tokens.add_token(data.workspace().database, name, role, spelled or None)
    data.record(f"added the {role} token {name}")
    status = [f"Copy the token “{name}” now, as it cannot be shown again: ", html.Code(secret)]
    if ward and ward_key(ward) not in known:
        status += [html.Br(), f"The feed has not named a ward “{ward}” yet. Check the spelling."]
    return status


@callback(
    Output("admin-audit", "rowData"),
    Input("admin-search", "value"),
    role="admin",
    prevent_initial_call=True,
)
def search_trail(search: str | None) -> list:
    found = audit.trail(data.workspace().database, SHOWN_ENTRIES, (search or "").strip())
    return rows(_readable(found))


@callback(
    Output("download", "data", allow_duplicate=True),
    Input("admin-csv", "n_clicks"),
    State("admin-search", "value"),
    role="admin",
    prevent_initial_call=True,
)
def download_trail(clicks: int | None, search: str | None) -> Any:
    if not clicks:
        return no_update
    data.exported(None, "the audit trail")
    found = audit.trail(data.workspace().database, search=(search or "").strip())
    return dcc.send_string(csv_text(found), "audit.csv", type="text/csv")
