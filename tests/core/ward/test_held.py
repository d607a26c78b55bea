"""A fed ward's models: the starter, kept files, and their review on the ward's ended stays."""

from contextvars import copy_context
from dataclasses import replace
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from cli import atlas
from components.ward import screen
from core.access import audit
from core.access.roles import LOCAL_USER
from core.analyses import livemap
from core.backups.backup import backup
from core.backups.restore import restore
from core.errors import AtlasError
from core.importing import delete_cohort
from core.model_files import card_for
from core.models.sharing import Export, keep
from core.progress import quiet
from core.simulated import store
from core.simulation import simulate
from core.starter import starter_model
from core.stats.verdict import Verdict
from core.store.workspace import Workspace
from core.validation import Recalibration
from core.ward import review
from core.ward.setup import choose_files, choose_models, last_review, setups, wards_using
from pages import ward_models
from server.visit import VISIT, Visit
from tests.feeding import FedServer, admission, row

SHOCK = {"heart_rate": 132, "map": 52, "resp_rate": 30, "lactate": 6, "norepinephrine": 0.3}


@pytest.fixture(scope="module")
def unit():
    return replace(simulate(160, 3).cohort, simulated=False)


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


def test_a_choice_of_an_earlier_release_becomes_files_that_last(
    server, unit, monkeypatch, tmp_path
):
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
    restore(moved := Workspace(tmp_path / "moved"), backup(workspace, tmp_path))
    later = FedServer(moved)
    later.wards.refresh()
    assert later.wards.stay("North", "A").models["livemap"].settings.shrinkage == 0.9
    assert "“unit”" in screen.basis(later.wards.board("North"))


@pytest.mark.parametrize("replaced", [False, True])
def test_a_cohort_that_goes_first_makes_the_files_that_a_ward_waits_for(
    server, unit, monkeypatch, tmp_path, replaced
):
    (new := tmp_path / "new.csv").write_text("stay_id,time,hr\nA,2024-03-01 08:00,80\n")
    command = (
        ["import", str(new), "--name", "unit", "--replace"]
        if replaced
        else ["delete", "unit", "--yes"]
    )
    store(server.workspace, "unit", [unit])
    choose_models(server.workspace, "North", "unit")
    monkeypatch.setattr("core.models.serving.ANALYSES", {"livemap": ""})
    assert CliRunner().invoke(atlas, command).exit_code == 0
    assert "livemap" not in admit_in_shock(server.restarted()).elsewhere


def test_a_model_that_cannot_become_a_file_says_why(server):
    store(server.workspace, "few", [replace(simulate(30, 3).cohort, simulated=False)])
    choose_models(server.workspace, "North", "few")
    setup = setups(server.workspace.saved)["North"]
    server.wards.models.make_now(setup.serving, "timelines")
    assert "cannot become a file" in server.wards.held.absent(setup)["timelines"]


@pytest.fixture
def ended(server, unit, monkeypatch):
    """Stands for the feed's ended stays, which are slow to read."""
    monkeypatch.setattr(review, "ended_stays", lambda *_: [unit])
    monkeypatch.setattr(
        review, "keep_ended_stays", lambda at, name, *_, **__: store(at, name, [unit])
    )
    return server.workspace


def shifted_warning(by):
    model = starter_model("warning")
    return replace(model, curves=replace(model.curves, intercepts=model.curves.intercepts + by))


def verdicts(workspace):
    return last_review(workspace.saved, "North")["verdicts"]


def test_the_review_reads_the_stays_that_ended_in_the_ward(server):
    admit_in_shock(server)
    server.send(*admission("B", "2"), row("map", 70, 1, "B"), row("outcome", "died", 11, "B"))
    with pytest.raises(AtlasError, match="It takes 100 stays, and 1 have ended in north"):
        review.refit_models(server.workspace, "north", quiet)


@pytest.mark.parametrize(
    ("standing", "shift", "used"),
    [(Verdict.BETTER, 0.1, True), (Verdict.UNCLEAR, 0.1, False), (Verdict.BETTER, -20, False)],
)
def test_a_recalibration_serves_only_if_it_helped_and_still_shows_shock(
    ended, monkeypatch, standing, shift, used
):
    mended = shifted_warning(shift)
    found = Recalibration(mended, "Judged.", SimpleNamespace(verdict="Tested."), None, standing)
    monkeypatch.setattr(review, "recalibrate", lambda *_: found)
    monkeypatch.setattr(review, "ON_TILES", ["warning"])
    assert review.recalibrate_models(ended, "North", quiet) == ["warning"] * used
    (id,) = ended.models.all()
    assert setups(ended.saved).of("North").files == ({"warning": id} if used else {})
    assert ("Not put into service" in verdicts(ended)["warning"]) is not used
    assert (" 0% have a warning" in verdicts(ended)["warning"]) is (shift < 0)


def test_a_file_is_not_checked_on_stays_that_it_may_have_learnt_from(ended, monkeypatch):
    choose_files(ended, "North", {"livemap": keep(ended, starter_model("livemap"))})
    monkeypatch.setattr(review, "ON_TILES", ["livemap"])
    monkeypatch.setattr(review, "on_own_clock", lambda stays, _: stays.ended.max().value)
    review.review(ended, "North", quiet)
    assert "0 have ended since" in verdicts(ended)["livemap"]


def test_a_refit_that_shows_less_shock_leaves_the_ward_as_it_was(ended, monkeypatch):
    monkeypatch.setattr(Export, "run", lambda _: shifted_warning(-20))
    monkeypatch.setattr(review, "ON_TILES", ["warning"])
    cohort, used = review.refit_models(ended, "North", quiet)
    assert not used and not setups(ended.saved) and ended.cohorts.names() == [cohort]
    assert "Not put into service" in verdicts(ended)["warning"]


def test_an_admin_checks_recalibrates_and_refits_and_each_is_audited(ended, monkeypatch):
    def press(job):
        VISIT.set(Visit(ended, LOCAL_USER, ""))
        job(quiet, "North")
        return audit.trail(ended.database).action[0], verdicts(ended)["livemap"]

    monkeypatch.setattr(review, "ON_TILES", ["livemap"])
    for job, audited, said in (
        (ward_models.check, "checked the models", "AUROC"),
        (ward_models.recalibrate, "recalibrated on the ended stays", "On held-out patients"),
        (ward_models.refit, "and chose its models", "now uses the new model"),
    ):
        action, verdict = copy_context().run(press, job)
        assert audited in action and said in verdict
    assert [setups(ended.saved).of("North").serving.cohort] == ended.cohorts.names()
