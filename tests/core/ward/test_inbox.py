import json
import os

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock

from core.ward.leftovers import note_deletion
from tests.feeding import START, at, bundle, encounter, row
from tests.messaging import admit, result, urine

pytestmark = pytest.mark.usefixtures("no_models")

HEADER = "stay_id,time,variable,value,unit\n"
START_OF_A_FILE = f"stay_id,time,variable,value\nA,{at(11)},platelets,15"


def look(server, *seconds):
    for second in seconds:
        server.wards.inbox.look(START + second)
    return server.beds("Unassigned")


def names(server, folder):
    return sorted(p.name.split("-", 3)[3] for p in (server.wards.inbox.folder / folder).iterdir())


def test_tables_rows_and_bundles_are_fed_and_moved_aside(server):
    folder = server.wards.inbox.folder
    (folder / "a.csv").write_text(f"{HEADER}B,{at(11)},map,60,\n")
    (folder / "b.json").write_text(json.dumps([row("platelets", 40, 11, "B")]))
    (folder / "c.json").write_text(json.dumps(bundle(encounter())))
    (folder / "d.csv.part").write_text(f"{HEADER}C,{at(11)},map,60,\n")
    (folder / "e.csv").symlink_to(folder / "d.csv.part")
    assert look(server, 0) == {}
    assert {stay: bed.sofa for stay, bed in look(server, 1).items()} == {"B": 4}
    assert (list(server.beds()), names(server, "done")) == (["A"], ["a.csv", "b.json", "c.json"])
    server.hours = 7 * 24 + 1
    server.wards.tidy()
    assert names(server, "done") == []


def platelets(server):
    return server.wards.final_record("A").events.value.tolist()


def test_half_a_line_is_not_read_while_the_file_may_grow(server):
    path = server.wards.inbox.folder / "slow.csv"
    path.write_text(START_OF_A_FILE)
    os.utime(path, (0, 0))  # as a copy that keeps times does
    assert look(server, 0, 20) == {}
    path.write_text(f"{START_OF_A_FILE}0\n")
    assert look(server, 21, 22)["A"].sofa == 0


@pytest.mark.parametrize("written", ["", "0\n"])
def test_a_file_that_is_open_for_writing_is_not_read(server, written):
    path = server.wards.inbox.folder / "slow.csv"
    with path.open("w") as file:
        print(START_OF_A_FILE + written, end="", file=file, flush=True)
        os.utime(path, (0, 0))
        assert look(server, 0, 3600) == {}
        file.write("" if written else "0\n")
    assert look(server, 3605, 3606)["A"].sofa == 0


@pytest.mark.parametrize("seen_to_grow", [False, True])
def test_the_last_line_of_a_copy_that_died_is_rejected(server, seen_to_grow):
    path = server.wards.inbox.folder / "slow.csv"
    whole, last = START_OF_A_FILE + "0\n", f"A,{at(12)},platelets,12"
    if seen_to_grow:
        path.write_text(whole[:10])
        look(server, 0)
    path.write_text(whole.ljust(0 if seen_to_grow else 4096 - len(last), "\n") + last)
    look(server, 1, 40)
    answer = next(path.parent.glob("rejected/*answer*")).read_text()
    assert platelets(server) == [150] and "cut short" in answer
    with next(path.parent.glob("rejected/*.csv")).open("a") as file:
        file.write("0\n")
    look(server, 41, 42)
    assert (platelets(server), names(server, "done")) == ([150, 120], ["slow.csv"])


@pytest.mark.parametrize("reopened", [False, True])
@pytest.mark.parametrize(("first", "rest"), [("0\n", ""), ("", "0\n")])
def test_a_file_that_grows_after_it_was_moved_is_read_again(server, reopened, first, rest):
    path = server.wards.inbox.folder / "slow.csv"
    path.write_text(START_OF_A_FILE + first)
    look(server, 0, 40)
    with (path if reopened else next(path.parent.glob("done/*"))).open("a") as file:
        file.write(f"{rest}A,{at(12)},platelets,90\n")
    look(server, 41, 42, 43, 44)
    assert (platelets(server), names(server, "done")) == ([150, 90], ["slow.csv"])


def test_no_bad_file_holds_up_the_others(server):
    folder, good = server.wards.inbox.folder, f"{START_OF_A_FILE}0\n"
    (folder / os.fsdecode(b"r\xe9a.csv")).write_text(good)
    (folder / os.fsdecode(b"m\xfcll.json")).write_text("{")
    rows = {"stay_id": "A", "time": at(1), "variable": "map", "value": np.full(300_000, 60)}
    pd.DataFrame(rows).to_parquet(folder / "long.parquet")
    wide = {name: np.full(100_000, 60) for name in ("map", "sbp", "dbp")}
    pd.DataFrame({"stay_id": "A", "time": at(1), **wide}).to_parquet(folder / "wide.parquet")
    (folder / "z.csv").write_text(good.replace("150", "90"))
    look(server, 0, 11)
    errors = [json.loads(path.read_text())["error"] for path in folder.glob("rejected/*answer*")]
    assert (sorted(platelets(server)), sum("250,000" in text for text in errors)) == ([90, 150], 2)
    assert len(errors) == 3


def test_a_file_that_cannot_be_moved_is_fed_once(server):
    folder = server.wards.inbox.folder
    (folder / "done").symlink_to("nowhere")
    for name in "AB":
        (folder / f"{name}.csv").write_text(f"{HEADER}{name},{at(11)},map,60,\n")
    assert (len(look(server, 0, 1, 2, 3)), server.wards.journal.head().position) == (2, 2)


def test_bad_rows_and_bad_files_are_set_aside_with_their_reasons(server):
    folder = server.wards.inbox.folder
    (folder / "some.csv").write_text(f"{HEADER}A,{at(11)},map,60,\nA,{at(13)},map,60,\n")
    (folder / "junk.json").write_text("{")
    assert look(server, 0, 11)["A"].sofa == 1
    answers = [
        json.loads(next(folder.glob(f"rejected/*{n}*answer*")).read_text())
        for n in ("some", "junk")
    ]
    assert (answers[0]["accepted"], answers[0]["rejected"][0]["row"]) == (1, 3)
    assert "not valid JSON" in answers[1]["error"]


def test_two_servers_read_a_file_once(server):
    other = server.restarted()
    (server.wards.inbox.folder / "a.csv").write_text(f"{HEADER}A,{at(11)},urine,60,\n")
    with FileLock(server.workspace.path / "inbox.lock"):
        assert look(server, 0, 1) == {}
    for second in (2, 3, 4):
        assert look(other, second).keys() == look(server, second).keys()
    assert (server.wards.journal.head().position, names(server, "done")) == (1, ["a.csv"])


def test_a_file_stays_in_place_while_it_cannot_be_stored(server, monkeypatch):
    path = server.wards.inbox.folder / "a.csv"
    path.write_text(f"{HEADER}A,{at(11)},map,60,\n")
    with monkeypatch.context() as changed:
        changed.setattr(server.wards.journal, "append", lambda *_: path.mkdir())
        with pytest.raises(Exception, match="not stored"):
            look(server, 0, 20)
    assert list(look(server, 21)) == ["A"]


def test_a_file_of_messages_is_fed_and_its_reasons_name_nobody(server):
    folder, odd = server.wards.inbox.folder, result(3, code="X1^Mood^L")
    (folder / "a.txt").write_bytes((admit() + odd + urine(1)).rstrip())
    (folder / "b.hl7").write_bytes(urine(1) + b"MSH|Planted\r" + result(40))
    look(server, 0, 3)
    assert (server.beds()["A"].sofa, platelets(server)) == (3, [1, 40])
    assert (names(server, "done"), len(names(server, "rejected"))) == (["a.txt"], 2)
    answer = next(folder.glob("rejected/*.json")).read_text()
    assert (json.loads(answer)["rejected"][0]["row"], "Planted" in answer) == (2, False)


def test_the_last_message_of_a_stalled_copy_is_not_read(server):
    path, whole = server.wards.inbox.folder / "a.hl7", admit() + result(150)
    path.write_bytes(admit())
    look(server, 0)
    path.write_bytes(whole[: whole.rindex(b"150") + 2])
    look(server, 0.1, 40)
    assert (list(server.beds()), platelets(server)) == (["A"], [])


def test_files_that_name_a_patient_go_early(server):
    folder = server.wards.inbox.folder
    (folder / "named.csv").write_text(f"{HEADER}A,{at(0)},name,Planted,\n")
    (folder / "nameless.csv").write_text(f"{HEADER}A,{at(1)},map,60,\n")
    (folder / "faulty.csv").write_text(f"{HEADER},{at(0)},name,Planted,\n")
    look(server, 0, 1)
    server.wards.tidy()
    assert (names(server, "done"), len(names(server, "rejected"))) == (["nameless.csv"], 2)
    note_deletion(server.workspace, server.now)
    assert (names(server, "done"), names(server, "rejected")) == (["nameless.csv"], [])
