import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from core.ward.pooling import part_of
from tests.feeding import row
from tests.services import wait_for


def body(form, *rows):
    if form == "json":
        return json.dumps(rows).encode()
    return "\r\n".join(
        ",".join(map(str, one)) for one in (rows[0], *map(dict.values, rows))
    ).encode()


@pytest.mark.parametrize("form", ["json", "csv"])
@pytest.mark.parametrize(("pressure", "commits", "accepted"), [(60, 1, 2), (900, 3, 1)])
def test_waiting_requests_share_a_commit_yet_each_gets_its_own_answer(
    server, monkeypatch, form, pressure, commits, accepted
):
    intake, journal, appended = server.wards.intake, server.wards.journal, []
    append = journal.append
    monkeypatch.setattr(journal, "append", lambda *given: (appended.append(1), append(*given)))
    sent = [[row("map", 60)], [row("gcs", 7), row("map", pressure, 1)], [row("map", 60, 0, "B")]]
    with ThreadPoolExecutor(3) as threads, intake._pool._turn:
        asked = [threads.submit(intake.accept, body(form, *rows), form, "e") for rows in sent]
        wait_for(lambda: sum(map(len, list(intake._pool._waiting.values()))) == 3)
    receipts = [one.result() for one in asked]
    assert [one.accepted for one in receipts] == [1, accepted, 1]
    faults = [fault["row"] for one in receipts for fault in one.rejected]
    assert faults == [2 + (form == "csv")] * (2 - accepted)
    assert (len(appended), len(journal.between(0, 99))) == (commits, 2 + accepted)


@pytest.mark.parametrize(
    "text", ['a,b\n"1\n2",3', "a,b\n1,2,3", "a;b\n1,5;2", "a,b", "", "a,b\n1,µ"]
)
def test_a_table_that_joining_could_change_goes_alone(text):
    assert part_of(text.encode(), "csv") is None
