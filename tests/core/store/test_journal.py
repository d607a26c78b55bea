import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from core.fed_row import Row
from core.store.database import sqlite_file, upgrade
from core.store.journal import Journal
from core.store.remains import forget_remains
from core.store.workspace import Workspace
from tests.feeding import FedServer, admission, encounter, observation, row

pytestmark = pytest.mark.usefixtures("either_database")


def reading(second, stay_id="A"):
    return Row(stay_id, None, "map", second, None, None, "utc", 60.0, 0, *[None] * 6)


def test_a_row_is_kept_once_in_the_order_of_its_first_arrival():
    journal = Journal(Workspace().database)
    journal.append([reading(2), reading(1), reading(2)], 100)
    journal.append([reading(1), reading(3), reading(1, "B")], 200)
    journal.append([], 300)
    assert sorted(journal.of_stay("A").items()) == [
        (1, reading(2)),
        (2, reading(1)),
        (5, reading(3)),
    ]
    assert (journal.head()[1:], journal.open_stays(0)) == ((6, 300), {"A": 200, "B": 200})


def test_a_stay_with_newer_rows_is_neither_marked_nor_removed():
    journal = Journal(Workspace().database)
    journal.append([reading(1), reading(2)], 100)
    journal.mark("A", True, through=1)
    journal.remove("A", 1, [], [])
    assert (journal.stays(), len(journal.of_stay("A"))) == ({"A": (2, False)}, 2)
    journal.mark("A", True, through=2)
    assert journal.stays() == {"A": (2, True)}


def test_a_journal_from_before_wards_were_timed_opens_whole(tmp_path):
    server = FedServer()
    server.send(*admission(), row("platelets", 40, 11))
    with sqlite_file(tmp_path / "then.db") as old:
        upgrade(old, "0003")
        then = set(sa.inspect(old).get_table_names())
    with server.workspace.database.begin() as connection:
        for table in set(sa.inspect(connection).get_table_names()) - then:
            connection.exec_driver_sql(f"DROP TABLE {table}")
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '0003'")
    server.hours += 0.1
    upgraded = server.restarted()
    assert upgraded.beds()["A"].sofa == 3
    assert upgraded.wards.status("North").feed_age == pytest.approx(360)


def test_a_slow_commit_is_not_overtaken_and_so_not_skipped():
    slow_database = Workspace().database
    slow, quick = Journal(slow_database), Journal(Workspace().database)
    committing, may_commit = threading.Event(), threading.Event()
    sa.event.listen(slow_database, "commit", lambda _: (committing.set(), may_commit.wait(60)))
    with ThreadPoolExecutor() as pool:
        first = pool.submit(slow.append, [reading(1)], 100)
        committing.wait(60)
        second = pool.submit(quick.append, [reading(2, "B")], 100)
        with pytest.raises(TimeoutError):
            second.result(0.3)
        position = quick.head().position
        may_commit.set()
        first.result(), second.result()
    assert quick.between(position, quick.head().position) == {1: reading(1), 2: reading(2, "B")}


def test_what_one_server_is_sent_shows_on_the_other():
    one = FedServer()
    other = one.restarted()
    assert other.beds() == {}
    one.send(*admission("B", "2"), row("platelets", 40, 11, "B"))
    other.send_fhir(encounter(), observation("o", 55, 11, encounter=None))
    for server in (one, other):
        assert [(bed.stay_id, bed.sofa) for bed in server.beds().values()] == [("A", 1), ("B", 3)]
    assert one.beds()["A"].key == other.beds()["A"].key


def test_only_unclaimed_rows_and_old_remains_are_cleared():
    database = Workspace().database
    journal, owners = Journal(database), ((None, "p"), (None, "q"), ("A", "q"), ("B", None))
    journal.append([reading(1, stay)._replace(patient_id=who) for stay, who in owners], 100)
    assert journal.patients_without_stays() == ["p"]
    journal.remove_loose([1, 2])
    journal.remove("B", 4, [], [reading(50, "B")])
    assert sorted(journal.between(0, 4)) == [2, 3]
    assert [forget_remains(database, moment) for moment in (50, 51, 51)] == [False, True, False]
