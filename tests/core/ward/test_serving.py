import time
from dataclasses import replace

import pytest

from core.access.roles import LOCAL_USER
from core.analyses import livemap, warning
from core.errors import AtlasError
from core.importing import delete_cohort
from core.models import adopt
from core.models.job_list import CANCELLED
from core.simulated import store
from core.simulation import simulate
from core.ward import models
from core.ward.replay import SECONDS_AN_HOUR, replay_of, simulated_replay
from core.ward.setup import choose_models, set_burden, setups
from tests.feeding import admission, row
from tests.services import wait_for

VALUES = {"map": 55, "heart_rate": 130, "resp_rate": 30, "spo2": 90, "temperature": 39, "gcs": 14}
VALUES |= {"platelets": 40, "creatinine": 4, "bilirubin": 5, "lactate": 8, "wbc": 20, "bun": 60}


@pytest.fixture(scope="module")
def simulated():
    return simulate(120, 3).cohort


def test_chosen_models_are_fitted_in_a_job_and_outlast_their_cohort(server, simulated, monkeypatch):
    monkeypatch.setattr("core.ward.fed.ANALYSES", [])  # each starts a process
    workspace = server.workspace
    store(workspace, "unit", [replace(simulated, simulated=False)])
    choose_models(workspace, "North", "unit")
    server.send(*admission(), *(row(name, value, 11) for name, value in VALUES.items()))
    deadline = time.monotonic() + 300
    while "livemap" in server.wards.board("North").elsewhere and time.monotonic() < deadline:
        assert server.beds()["A"].trail  # by the starter, meanwhile
        time.sleep(0.2)
        server.wards.models.advance()
        server.wards.refresh()
    found, distance = server.wards.stay("North", "A"), server.beds()["A"].on_map("distance")
    assert distance == livemap.predict(livemap.fit(simulated), found.stay).distance.iloc[-1] > 1
    assert not found.models["livemap"].training.patient_ids

    adopt(workspace, livemap.ANALYSIS, "unit", livemap.Settings(seed=5), LOCAL_USER, "")
    delete_cohort(workspace, "unit")
    server.wards.models.keep_only([])
    later = server.restarted()
    assert later.beds()["A"].on_map("distance") == distance
    assert "deleted or replaced" in later.wards.stay("North", "A").absent["family"]


def test_a_fit_that_was_stopped_is_reported_and_the_next_begins(server, simulated):
    store(server.workspace, "unit", [replace(simulated, simulated=False)])
    choose_models(server.workspace, "North", "unit")
    serving, wards = setups(server.workspace.saved)["North"].serving, server.wards.models
    wards.ready(serving, ["dosing", "family"])
    for _ in range(3):
        wards.advance()
    (job,) = wards.jobs.all()  # one at a time
    wards.jobs.cancel(job.id)
    wait_for(lambda: wards.jobs.get(job.id).ended)
    wards.advance()
    assert [wards.absent(serving)[name] for name in ("dosing", "family")] == [
        CANCELLED,
        models.FITTING,
    ]
    assert not serving.fit(server.workspace, "dosing").is_settled()

    wards.keep_only([])  # the ward has chosen others
    wait_for(lambda: [job.failure for job in wards.jobs.all()] == [CANCELLED] * 2)


def test_the_warning_marks_at_the_wards_burden(server):
    unwell = {"heart_rate": 115, "map": 66, "resp_rate": 26, "lactate": 3}  # but not the sickest
    server.send(*admission(), *(row(name, value, 11) for name, value in unwell.items()))
    set_burden(server.workspace.saved, "North", 1)
    attention, found = server.beds()["A"].attention, server.wards.stay("North", "A")
    expected = warning.predict(found.models["warning"], found.stay, last_only=True).iloc[0]
    assert (attention.warning.risk, expected.warned) == (pytest.approx(expected.risk), 1)
    assert "warning" in attention.marks and server.wards.board("North").no_warning is None

    set_burden(server.workspace.saved, "North", 0.02)
    server.wards.refresh()
    sparing = server.wards.stay("North", "A").models["warning"]
    assert sparing.threshold > found.models["warning"].threshold
    assert not server.beds()["A"].marks
    with pytest.raises(AtlasError, match="for each bed and day must be a number from"):
        set_burden(server.workspace.saved, "North", 0)


def test_a_simulated_cohort_never_serves_a_fed_ward(server, simulated):
    store(server.workspace, "toy", [simulated])
    with pytest.raises(AtlasError, match="may not score real patients"):
        choose_models(server.workspace, "North", "toy")


def test_the_simulated_ward_gives_way_to_the_feed(server, simulated):
    store(server.workspace, "simulated", [simulated])
    server.wards.play(simulated_replay(server.workspace))
    board = server.wards.board("simulated")
    assert (board.origin, len(board.beds), board.training.stays) == ("simulated", 24, 120)
    assert not {bed.stay_id for bed in board.beds} & board.training.patient_ids
    assert server.wards.board("North").beds == () and server.wards.journal.head().position == 0
    server.send(*admission())
    assert server.wards.names() == {"North": "fed"}
    assert server.wards.board("simulated").beds == () and server.wards.board("North").elsewhere


def test_replayed_patients_move_and_are_kept_out_of_their_models(server, real_cohort):
    mimic = real_cohort("mimic-iv-demo")
    store(server.workspace, "mimic", [mimic])
    server.wards.play(replay := replay_of(server.workspace, "mimic"))
    server.send(*admission())
    assert server.wards.names() == {"replay": "replayed", "North": "fed"}
    before = server.wards.board("replay")
    server.hours += 3 * SECONDS_AN_HOUR / 3600
    after = server.wards.board("replay")
    assert not before.training.patient_ids & set(replay.stays.stays.patient_id)
    assert before.training.patients == 67
    assert [bed.label for bed in after.in_order("bed")] == [str(n) for n in range(1, 25)]
    hours = {bed.stay_id: bed.hour for bed in before.beds}
    assert sum(bed.hour - 3 == hours.get(bed.stay_id) for bed in after.beds) > 18

    bed = max(after.beds, key=lambda one: one.hour)
    found = server.wards.stay("replay", bed.stay_id)
    whole = livemap.predict(found.models["livemap"], mimic.select([bed.stay_id]))
    assert bed.on_map("distance") == whole.distance[bed.hour]
    assert found.stay.stays.outcome.isna().all()
    assert found.stay.events.time.max().timestamp() <= bed.now


def test_a_tiny_cohort_is_replayed_without_a_map(server, simulated):
    store(server.workspace, "two", [simulated.select(simulated.stays.stay_id[:2])])
    server.wards.play(replay_of(server.workspace, "two"))
    board = server.wards.board("replay")
    assert len(board.beds) == 2 and "none is left" in board.no_map


def test_a_model_that_no_tile_uses_scores_no_bed_again(server, simulated):
    store(server.workspace, "unit", [replace(simulated, simulated=False)])
    choose_models(server.workspace, "North", "unit")
    server.send(*admission(), row("map", 80, 12))
    before, serving = server.beds()["A"], setups(server.workspace.saved)["North"].serving
    server.wards.models.make_now(serving, "timelines")
    assert server.beds()["A"] is before
    server.wards.models.make_now(serving, "livemap")
    assert server.beds()["A"] is not before
