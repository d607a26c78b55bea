"""The one widget for long work: a button, then progress and cancel, then how it ended."""

from typing import Any

from dash import Input, Output, clientside_callback, dcc, html

from .frame import button
from .url import COHORT

_STORES = ("started", "looked", "begun", "watched", "result")


class JobWidget:
    """Make one at a page's top level, and give it to `task_job` or `job` of `server.jobs`."""

    def __init__(self, name: str, per_cohort: bool = True) -> None:
        """Without `per_cohort`, it rejoins its job whichever cohort is chosen."""
        self.name, self.cohort = name, [COHORT] if per_cohort else []
        self.done = Input(f"{name}-result", "data")
        """Fires when the job has succeeded, with what an action returned."""
        self.start = Output(f"{name}-start", "n_clicks")
        """Another callback starts the job by writing any number above 0 here."""
        self.started = Input(f"{name}-started", "data")
        self.cancel = Input(f"{name}-cancel", "n_clicks")
        # Through a store, so that drawing the button starts nothing unless it is asked to.
        clientside_callback(
            "clicks => clicks ? Date.now() : dash_clientside.no_update",
            Output(f"{name}-started", "data"),
            Input(f"{name}-start", "n_clicks"),
        )
        for store, asked in (("looked", "false"), ("begun", "true")):
            follow = f"news => {{ atlasJobs.follow('{name}', news, {asked}); }}"
            clientside_callback(follow, Input(f"{name}-{store}", "data"))

    def layout(self, label: str, start_now: bool = False, primary: bool = True) -> html.Div:
        name = self.name
        named: dict[str, Any] = {"aria-label": f"Progress: {label}"}
        running = [
            html.Progress(id=f"{name}-bar", value="0", max="1", **named),
            html.Span(id=f"{name}-step", className="note"),
            button("Cancel", f"{name}-cancel"),
        ]
        return html.Div(
            [
                button(label, f"{name}-start", primary, n_clicks=int(start_now)),
                html.Div(running, id=f"{name}-running", className="job-running", hidden=True),
                html.Div(id=f"{name}-status", className="job-status", role="status"),
                *(dcc.Store(id=f"{name}-{store}") for store in _STORES),
            ],
            className="job",
        )
