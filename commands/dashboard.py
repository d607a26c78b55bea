"""Putting the dashboard together, and running it."""

import gc
import importlib
import pkgutil
import sys
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import dash
from dash import dcc
from flask import Flask

from components.ward import screen
from core.access.accounts import any_accounts
from core.access.signing import signing_key
from core.access.tokens import list_tokens
from core.errors import AtlasError
from core.faults import log_fault
from core.models.workers import jobs_of
from core.parallel import one_import_at_a_time
from core.store.workspace import Workspace
from core.ward.service import Wards, start_wards
from pages.shell import framed
from server.building import attach_declared
from server.compression import compress_answers
from server.failures import answer_failures
from server.guard import Guard
from server.headers import DashWithNonce, add_security_headers
from server.listener import listen
from server.mllp_process import MllpProcess
from server.network import Network

ROOT = Path(__file__).resolve().parent.parent
LARGEST_CALLBACK = 64 * 2**20


def create_app(
    workspace: Workspace, wards: Wards | None, network: Network | None = None
) -> dash.Dash:
    for package in ("pages", "server"):
        for module in pkgutil.iter_modules([str(ROOT / package)]):
            importlib.import_module(f"{package}.{module.name}")
    # Dash annotates `server` as a bool or a function, though it takes a Flask app.
    server: Any = Flask("server", root_path=str(ROOT / "server"), static_folder=None)
    server.secret_key = signing_key(workspace.database)
    server.config["MAX_CONTENT_LENGTH"] = LARGEST_CALLBACK
    server.config["SEND_FILE_MAX_AGE_DEFAULT"] = 86_400  # Dash names each asset with its date
    jobs_of(workspace)  # a bad broker URL is refused now, not at the first job
    guard = Guard(workspace, network or Network(), wards)
    guard.attach(server)
    answer_failures(server)
    app = DashWithNonce(
        server=server,
        title="Sepsis Atlas",
        update_title=None,
        index_string=(ROOT / "server" / "templates" / "index.html").read_text(encoding="utf-8"),
        assets_folder=str(ROOT / "assets"),
        assets_path_ignore=["vendor"],  # listed below, so that our own styles come after it
        assets_ignore="theme.js|natives.js|screen_sign_in.js",  # the templates load these
        external_stylesheets=["/assets/vendor/bootstrap.min.css"],
        use_pages=True,
        pages_folder="",
        include_pages_meta=False,
        suppress_callback_exceptions=True,  # or every layout would be written into the index
    )
    app.renderer = "new DashRenderer({request_post: atlas.lighten});"
    app.layout = [dash.page_container, dcc.Store("download-request"), dcc.Download("download")]
    attach_declared(app, guard, framed)
    add_security_headers(server, guard.network)
    compress_answers(server)
    return app


def serve(
    host: str = "127.0.0.1", port: int = 8050, replay: str | None = None, mllp: int | None = None
) -> None:
    workspace, network = Workspace(), Network.from_environment(host)
    _require_sign_in(workspace, network)
    one_import_at_a_time()
    gc.disable()  # starting makes much that lasts, and little garbage
    with workspace.serving(), ExitStack() as running:
        line = None if mllp is None else MllpProcess(workspace, host, mllp)
        if line:
            running.callback(line.close)
        wards = start_wards(workspace, replay)
        running.callback(wards.stop)
        app = create_app(workspace, wards, network)
        if line:
            print(f"HL7 is taken over MLLP at {line.wait()}", file=sys.stderr)
        listener = listen(app.server, host, port)
        own = f"http://{f'[{host}]' if ':' in host else host}:{port}"
        if trouble := workspace.trouble():
            print(trouble, file=sys.stderr)
        address = network.public_url or own
        print(f"Sepsis Atlas is at {address} (Ctrl+C stops it)", file=sys.stderr, flush=True)
        gc.freeze()  # or each full collection walks every imported module, and delays a click
        gc.enable()
        threading.Thread(target=_draw_ahead, args=[wards], daemon=True).start()
        listener.run()


def _draw_ahead(wards: Wards) -> None:
    """While a browser loads its scripts, score the first ward and compile its templates."""
    audience = screen.Audience(kiosk=False, order="bed", wall=False)
    try:
        for board in map(wards.board, [*wards.names()][:1]):
            screen.heading(board, audience, [])
            screen.tiles(board, audience, {})
    except Exception as error:
        log_fault("drawing the first ward", error)


def _require_sign_in(workspace: Workspace, network: Network) -> None:
    if network.local:
        return
    database = workspace.database
    if not (network.directory or any_accounts(database)) and list_tokens(database).empty:
        raise AtlasError(
            "Beyond this machine's loopback address everyone must sign in, and there is no "
            "account yet. Add one with `sepsis-atlas user add NAME --role admin`."
        )
    if not network.public_url.startswith("https:"):
        print("Passwords and patient data need TLS: see docs/access.md.", file=sys.stderr)
