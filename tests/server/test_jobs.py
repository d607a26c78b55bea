import os
import time
import warnings
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from dash import State

from components.job import JobWidget
from core.access.audit import trail
from core.errors import AtlasError
from core.models import jobs as core_jobs
from core.models import task
from core.models.job_list import CANCELLED, DIED, WAITING
from core.report import ImportReport
from core.store.workspace import Workspace
from server import data, jobs, registry
from tests.charts import chart
from tests.services import every_turn_taken, wait_for
from tests.web import bearer, call, client_of


def action(progress, ending):
    if ending == "refuses":
        raise AtlasError("Too few stays.")
    if ending == "dies":
        os._exit(9)
    if ending == "crashes":
        warnings.warn("Jane Roe", stacklevel=1)
        raise ValueError(" ".join(["Jane", "Roe"]))
    return [data.identity().role, data.may("admin")]


def endless(source, progress, pids):
    with Path(pids).open("a") as file:
        print(os.getpid(), file=file)
    progress(0.5, "Half way")
    time.sleep(100)


@pytest.fixture
def trial(monkeypatch):
    workspace = Workspace()
    workspace.cohorts.save("unit", [chart("0 heart_rate 80")], ImportReport())
    client_of(workspace)  # so that the real pages are declared before the list is borrowed
    callbacks = []
    monkeypatch.setattr(registry, "CALLBACKS", callbacks)
    monkeypatch.setattr("server.building.CALLBACKS", callbacks)
    given = State("given", "value")
    jobs.job(JobWidget("own"), given, role="researcher")(action)
    for name, role in (("shared", "researcher"), ("open", "clinician")):
        jobs.task_job(JobWidget(name), given, role=role)(
            lambda pids: task(workspace, "unit", endless, pids)
        )
    client = client_of(workspace)
    people = {role: bearer(workspace, role) for role in ("clinician", "researcher", "admin")}

    def ask(widget, store, trigger, values, who):
        cohorts = [("view-cohort.data", "unit")] * (2 if (widget, store) == ("own", "begun") else 1)
        states = [*cohorts, *(("given.value", value) for value in values)]
        asked = (f"{widget}-{trigger}", 1)
        answer = call(client, f"{widget}-{store}.data", asked, states=states, headers=people[who])
        if answer.status_code != 200:
            return answer.status_code
        return answer.json["response"][f"{widget}-{store}"]["data"]

    def start(widget, value, who="researcher"):
        return ask(widget, "begun", "started.data", [value], who)

    def look(widget, *values, who="researcher"):
        return ask(widget, "looked", "running.id", values, who)

    def watch(news, who="researcher"):
        return client.post(f"/jobs/{news['id']}", headers=people[who]).json

    def ending(news, who="researcher"):
        wait_for(lambda: "ended" in watch(news, who))
        return watch(news, who)

    def cancel(widget, news, who="researcher"):
        clicked, watched = (f"{widget}-cancel.n_clicks", 1), [(f"{widget}-watched.data", news)]
        output, states = f"{widget}-step.children", [*watched, ("view-cohort.data", "unit")]
        return call(client, output, clicked, states=states, headers=people[who]).status_code

    yield SimpleNamespace(**locals())
    for job in (left := core_jobs.Jobs(workspace)).all():
        left.cancel(job.id)


@pytest.fixture
def no_free_turn(trial):
    with every_turn_taken(trial.workspace):
        yield


def test_an_action_runs_as_the_person_who_started_it(trial):
    assert trial.ending(trial.start("own", "returns"))["value"] == ["researcher", False]
    assert trial.look("own")["failure"] is None  # it is announced once
    entry = trail(trial.workspace.database).iloc[0]
    assert (entry.role, entry.action, entry.source) == (
        "researcher",
        "asked for the job own",
        "unit",
    )


def test_whoever_comes_back_is_told_once_why_a_job_gave_nothing(trial):
    news = trial.start("own", "refuses")
    wait_for(lambda: core_jobs.Jobs(trial.workspace).get(news["id"]).ended)
    assert trial.look("own", who="admin")["failure"] is None
    assert trial.look("own")["failure"] == "Too few stays."
    assert trial.look("own")["failure"] is None


def test_an_action_refuses_a_cohort_that_was_replaced_while_it_waited(trial):
    with every_turn_taken(trial.workspace):
        news = trial.start("own", "returns")
        trial.workspace.cohorts.save("unit", [chart("0 heart_rate 90")], ImportReport(), True)
    assert trial.ending(news)["failure"] == "The cohort 'unit' was deleted or replaced."


def test_a_death_and_a_crash_are_reported_without_the_errors_text(trial, capfd):
    died, crashed = trial.start("own", "dies"), trial.start("own", "crashes")
    assert trial.ending(died)["failure"] == DIED
    assert "The server's log says where" in trial.ending(crashed)["failure"]
    log = capfd.readouterr().err
    assert "ValueError" in log and "Jane Roe" not in log


def test_a_task_is_one_job_for_everyone_and_cancel_ends_its_process(trial, tmp_path):
    pids = tmp_path / "pids"
    first = trial.start("shared", str(pids))
    assert {trial.start("shared", str(pids))["id"] for _ in range(7)} == {first["id"]}
    wait_for(lambda: trial.watch(first).get("step") == "Half way")
    joined = trial.look("open", str(pids), who="clinician")
    assert joined == {"id": first["id"], "share": 0.5, "step": "Half way"}
    assert trial.look("shared", "a form that a reload has reset") == joined
    assert psutil.Process(pid := int(pids.read_text())).nice() == 19

    assert trial.look("shared", str(pids), who="clinician") == 403
    assert trial.cancel("open", joined, "clinician") == 403
    assert trial.cancel("shared", first, "admin") == 200
    assert trial.ending(first)["failure"] == trial.watch(first, "clinician")["failure"] == CANCELLED
    assert not psutil.pid_exists(pid)
    assert task(trial.workspace, "unit", endless, str(pids)).refusal() is None
    assert trail(trial.workspace.database).iloc[0].action == "cancelled the job shared"


def test_waiting_jobs_are_capped_and_an_action_is_its_owners_alone(trial, no_free_turn):
    waiting = [trial.start("own", n) for n in range(core_jobs.MOST_WAITING)]
    wait_for(lambda: trial.watch(waiting[0])["step"] == WAITING)
    assert trial.start("own", "one more")["failure"] == core_jobs.BUSY
    assert trial.look("own")["id"] == waiting[-1]["id"]

    assert "id" not in trial.look("own", who="admin") | trial.watch(waiting[0], "admin")
    trial.cancel("own", waiting[0], "admin")
    assert trial.watch(waiting[0])["step"] == WAITING
    for news in waiting:
        trial.cancel("own", news)
    assert {trial.ending(news)["failure"] for news in waiting} == {CANCELLED}


def test_a_job_whose_server_was_killed_is_reported_and_can_be_started_again(trial, no_free_turn):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(core_jobs.Jobs, "_look_after", lambda _, job, alive: alive.release())
        lost = trial.start("own", "returns")
        assert trial.ending(lost)["failure"] == DIED
    again = trial.start("own", "returns")
    assert again["id"] != lost["id"]
    trial.cancel("own", again)
    assert trial.ending(again)["failure"] == CANCELLED
