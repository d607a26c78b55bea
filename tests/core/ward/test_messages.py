import pytest
import sqlalchemy as sa

from core.backups.backup import backup
from core.backups.restore import restore
from core.ward import gate
from core.ward.desk.choices import choose_wards
from core.ward.desk.desk import MESSAGES, REJECTIONS
from core.ward.fed import FedWards
from tests.feeding import FedServer
from tests.messaging import admit, codes, message, result, urine

pytestmark = pytest.mark.usefixtures("no_models")


def queue(server, *messages):
    return [code for one in messages for code in codes(server.wards.messages.queue(one))]


def total(server, variable="urine"):
    events = server.wards.final_record("A").events
    return events.value[events.variable == variable].sum()


def counted(server, what):
    tallies = server.wards.intake.desk.tallies
    tallies.write()
    return {(one.sender, one.label): one.total for one in tallies.of(what)}


def test_what_was_acknowledged_outlives_the_server_and_leaves_no_name_in_the_queue(either_database):
    server = FedServer()
    assert queue(server, admit(), result(40)) == ["AA", "AA"]
    assert server.restarted().beds()["A"].sofa == 3
    with server.workspace.database.connect() as connection:
        assert "Planted" not in str(connection.exec_driver_sql("SELECT * FROM feed_messages").all())


def test_a_repeat_counts_once_and_another_message_under_its_id_is_no_repeat(server):
    assert queue(server, admit(), urine(1), urine(1), urine(2)) == ["AA"] * 4
    server.wards.refresh()
    assert queue(server, urine(1, sent=11.5), message("DFT^P03")) == ["AA"] * 2
    assert (
        codes(server.wards.messages.accept(urine(2) + urine(3), "engine", None, {})) == ["AA"] * 2
    )
    assert total(server) == 3
    kinds = {kind: n for (_, kind), n in counted(server, MESSAGES).items()}
    assert kinds == {"ADT^A01": 1, "ORU^R01": 3, "DFT^P03": 1, "repeat": 3}


def test_a_message_that_left_nothing_may_be_sent_again(server):
    choose_wards(server.workspace.saved, ["South"])
    queue(server, admit())
    assert server.beds() == {}
    choose_wards(server.workspace.saved, ["North"])
    queue(server, admit())
    assert list(server.beds()) == ["A"]
    queue(server, result(40, hours=13))  # from a clock that is an hour ahead
    assert total(server, "platelets") == 0
    server.hours += 1
    queue(server, result(40, hours=13))
    assert total(server, "platelets") == 40


def test_other_types_are_no_sign_that_the_wards_feed_is_alive(server):
    queue(server, admit())
    server.wards.refresh()
    server.hours += 1
    queue(server, message("DFT^P03"))
    server.wards.refresh()
    assert server.wards.status("North").silent


def test_a_message_that_breaks_the_check_blocks_no_other(server, monkeypatch, caplog):
    def fussy(rows):
        if any(row.value == 13 for row in rows):
            raise ZeroDivisionError(rows)

    monkeypatch.setattr(gate, "check_hours", fussy)
    queue(server, admit(), urine(1), result(13), urine(2), b"Planted", result(9e9))
    assert (total(server), server.wards.messages.drain()) == (2, True)
    causes = str(counted(server, REJECTIONS))
    assert all(one in causes for one in ("error while checking", "no HL7 message", "implausible"))
    assert "Planted" not in causes + caplog.text


def test_two_servers_store_a_message_once_and_in_order(either_database, monkeypatch):
    one, check_hours = FedServer(), gate.check_hours
    other = one.restarted()

    def overtaken(rows):
        monkeypatch.setattr(gate, "check_hours", check_hours)
        queue(other, urine(2))
        assert other.wards.messages.drain()

    queue(one, admit(), urine(1))
    monkeypatch.setattr(gate, "check_hours", overtaken)
    assert one.wards.messages.drain()
    assert (total(one), counted(one, MESSAGES)) == (2, {})


def test_a_database_that_fails_gets_a_retry_and_a_stalled_ward(server):
    def refuse(_connection, _cursor, statement, *_):
        if "feed_messages" in statement and not statement.startswith("SELECT"):
            raise sa.exc.OperationalError("", None, OSError())

    queue(server, admit())
    server.wards.refresh()
    queue(server, urine(1))
    sa.event.listen(server.workspace.database, "before_cursor_execute", refuse)
    assert queue(server, urine(2)) == ["AR"]
    server.hours += 0.01
    server.wards.refresh()
    assert server.wards.status("North").stalled == pytest.approx(36)
    sa.event.remove(server.workspace.database, "before_cursor_execute", refuse)
    assert queue(server, urine(2)) == ["AA"]
    server.wards.refresh()
    assert (server.wards.status("North").stalled, total(server)) == (None, 2)


def test_boards_are_as_old_as_the_start_of_a_slow_refresh(server, monkeypatch):
    def slowly(*_):
        server.hours += 0.01

    monkeypatch.setattr(FedWards, "refresh", slowly)
    server.wards.refresh()
    assert server.wards.status("North").stalled == pytest.approx(36)


def test_a_backup_carries_the_queue(either_database, tmp_path):
    server = FedServer()
    queue(server, admit(), urine(1))
    backup(server.workspace, tmp_path / "backup.zip")
    queue(server, urine(2))
    restore(server.workspace, tmp_path / "backup.zip", replace=True)
    assert total(server) == 1
    queue(server, urine(1), urine(2))
    assert total(server) == 2
