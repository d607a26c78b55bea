"""A fed ward's models: the starter, kept files, and their review on the ward's ended stays."""

from dataclasses import replace

import orjson
import pytest

from benchmarks.feeding import history
from components.ward import screen
from core.analyses import livemap
from core.errors import AtlasError
from core.importing import delete_cohort
from core.model_files import card_for
from core.models.sharing import keep
from core.progress import quiet
from core.simulated import store
from core.simulation import simulate
from core.starter import starter_model
from core.ward import review
from core.ward.setup import choose_files, choose_models, last_review, setups, wards_using
from tests.feeding import admission, row

SHOCK = {"heart_rate": 132, "map": 52, "resp_rate": 30, "lactate": 6, "norepinephrine": 0.3}


@pytest.fixture(scope="module")
def unit():
    return replace(simulate(120, 3).cohort, simulated=False)


def admit_in_shock(server):
    server.send(*admission(hours=12), *(row(name, value, 12) for name, value in SHOCK.items()))
    return server.wards.board("North")


def kept_map(workspace, cohort, title="South ICU"):
    model = livemap.ANALYSIS.shareable(livemap.fit(cohort), card_for(title, cohort))
    return keep(workspace, model)


def test_the_first_post_gives_a_placed_and_marked_tile_and_says_by_what(server):
    board = admit_in_shock(server)
    (bed,) = board.beds
    assert bed.on_map("distance") > board.healthy_edge and "warning" in bed.marks
    for kiosk in (True, False):
        heading = screen.heading(board, screen.Audience(kiosk, "bed", False), [])
        assert "Models fitted elsewhere" in heading
    assert "eICU" in screen.basis(board)


def test_a_kept_file_serves_until_the_starter_is_chosen_again(server, unit):
    workspace, first = server.workspace, admit_in_shock(server)
    id = kept_map(workspace, unit)
    choose_files(workspace, "north", {"livemap": id})
    assert server.beds()["A"].on_map("distance") != first.beds[0].on_map("distance")
    assert server.wards.board("North").elsewhere["livemap"] == "South ICU"
    assert wards_using(workspace.saved) == {id: ["north"]}
    choose_models(workspace, "North", None)
    assert server.beds()["A"].trail == first.beds[0].trail and not wards_using(workspace.saved)


def test_a_lost_file_gives_way_to_the_starter_and_says_so(server, unit):
    workspace, id = server.workspace, kept_map(server.workspace, unit)
    choose_files(workspace, "North", {"livemap": id})
    workspace.models.delete(id)
    assert "eICU" in admit_in_shock(server).elsewhere["livemap"]
    assert "deleted" in server.wards.held.absent(server.wards.setups["North"])["livemap"]


def test_a_simulated_file_or_one_of_another_analysis_is_refused(server, unit):
    workspace = server.workspace
    for files, why in (
        ({"livemap": kept_map(workspace, replace(unit, simulated=True))}, "may not score real"),
        ({"warning": keep(workspace, starter_model("livemap"))}, "not one for warning"),
        ({"family": "starter"}, "Only livemap and warning"),
    ):
        with pytest.raises(AtlasError, match=why):
            choose_files(workspace, "North", files)


def test_a_choice_of_an_earlier_release_becomes_files_by_itself(server, unit, monkeypatch):
    workspace = server.workspace
    store(workspace, "unit", [unit])
    serving = {"cohort": "unit", "fingerprint": workspace.cohorts.manifest("unit").fingerprint}
    serving |= {"settings": {"livemap": {"shrinkage": 0.9}}, "left_out": [], "frozen": True}
    stored = {"serving": serving, "silent_minutes": 15, "old_minutes": 120, "burden": 0.1}
    workspace.saved.put("ward/setup", "North", stored | {"bounds": {}, "units": {}})
    setups(workspace.saved)["North"].serving.fit(workspace, "livemap").run()  # or a job would
    monkeypatch.setattr("core.ward.fed.ANALYSES", [])
    monkeypatch.setattr("core.ward.fed.ON_TILES", ["livemap"])
    admit_in_shock(server)
    server.wards.models.advance()
    delete_cohort(workspace, "unit")
    later = server.restarted()
    later.wards.refresh()
    assert later.wards.stay("North", "A").models["livemap"].settings.shrinkage == 0.9
    assert "“unit”" in screen.basis(later.wards.board("North"))


def test_ended_stays_judge_the_models_and_recalibrate_them_once(server, monkeypatch):
    workspace, cohort = server.workspace, simulate(90, 3).cohort.known_after(30)
    for rows in history(cohort, server.now - 3600, [("North", bed) for bed in range(90)]):
        server.wards.journal.append(rows, server.now)
    outcomes = simulate(90, 3).cohort.stays.set_index("stay_id").outcome
    ends = [row("outcome", end, 11, stay) for stay, end in outcomes.items()]
    server.wards.intake.accept(orjson.dumps(ends), "json", "engine", None)
    stays = list(review.ended_stays(workspace, "north", quiet))
    monkeypatch.setattr(review, "ended_stays", lambda *_: stays)
    with pytest.raises(AtlasError, match="It takes 100 stays, and 90 have ended in North"):
        review.refit_models(workspace, "North", quiet)

    monkeypatch.setattr(review, "FEWEST_STAYS", 90)
    assert "warning" in review.recalibrate_models(workspace, "North", quiet)
    assert "AUROC" in last_review(workspace.saved, "North")["verdicts"]["warning"]
    server.wards.refresh()
    assert "recalibrated on the ward North" in server.wards.board("North").elsewhere["warning"]
    review.review(workspace, "North", quiet)
    assert "0 have ended since" in last_review(workspace.saved, "North")["verdicts"]["warning"]
