"""Two servers and a worker on PostgreSQL and Redis, behind the nginx site that the docs give."""

from contextlib import ExitStack
from datetime import datetime

import pytest
import requests
from playwright.sync_api import expect

from benchmarks.processes import free_port
from benchmarks.serving import serving
from core.access.accounts import add_user
from core.access.tokens import add_token
from core.models.job_list import DIED
from core.models.jobs import NO_WORKER
from core.report import ImportReport
from core.store.workspace import Workspace
from core.validation import standing_of_all
from tests.proxy import proxy, worker
from tests.services import every_turn_taken, wait_for

PASSWORD = "a long enough password"


@pytest.fixture
def cluster(tmp_path, monkeypatch, postgres_url, redis_url):
    port = free_port()
    monkeypatch.setenv("ATLAS_DATABASE_URL", postgres_url)
    monkeypatch.setenv("ATLAS_BROKER_URL", redis_url)
    monkeypatch.setenv("ATLAS_PUBLIC_URL", public := f"https://127.0.0.1:{port}")
    monkeypatch.setenv("ATLAS_TRUSTED_PROXY", "127.0.0.1")
    workspace = Workspace()
    add_user(workspace.database, "admin", "admin", PASSWORD)
    with ExitStack() as stack:
        servers = [stack.enter_context(serving(workspace.path)) for _ in range(2)]
        stack.enter_context(proxy(tmp_path, port, servers))
        yield workspace, servers, public


def test_two_servers_and_a_worker(cluster, browser, real_cohort):
    workspace, servers, public = cluster
    feed, clinician = (
        {"Authorization": f"Bearer {add_token(workspace.database, role, role)}"}
        for role in ("feed", "clinician")
    )
    now = f"{datetime.now():%Y-%m-%d %H:%M}"
    rows = [
        {"stay_id": "A7", "time": now, "variable": variable, "value": value}
        for variable, value in (("ward", "North"), ("bed", "3"), ("platelets", "<20"))
    ]
    sent = requests.post(f"{servers[0]}/api/events", json=rows, headers=feed)
    assert sent.json() == {"accepted": 3, "rejected": []}
    scores = f"{servers[1]}/api/stays/A7/scores"
    wait_for(lambda: requests.get(scores, headers=clinician).ok)
    assert requests.get(scores, headers=clinician).text.splitlines()[1].split(",")[3] == "4"

    cohort = real_cohort("challenge-2012/set-a.zip")
    workspace.cohorts.save("unit", [cohort.select(cohort.stays.stay_id[:60])], ImportReport())
    with browser.new_context(base_url=public, ignore_https_errors=True) as context:
        page = context.new_page()
        page.goto("/?ward=North")
        page.get_by_label("Name").fill("admin")
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        expect(page.locator("main")).to_contain_text("North")
        assert all(cookie["secure"] for cookie in context.cookies())

        page.goto("/validation?cohort=unit")
        start, job = page.get_by_role("button", name="Evaluate"), page.locator(".job").first
        start.click()
        expect(job).to_contain_text(NO_WORKER)

        with every_turn_taken(workspace), worker(workspace):  # the worker is killed first
            start.click()
            expect(job).to_contain_text("Waiting for another job")
        expect(job).to_contain_text(DIED)
        assert standing_of_all(workspace, "unit")["livemap"].evaluation is None

        with worker(workspace):
            start.click()
            expect(page.locator("main")).to_contain_text("Training data", timeout=180_000)
    assert standing_of_all(workspace, "unit")["livemap"].evaluation.training.stays > 0
