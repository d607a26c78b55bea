from dataclasses import replace

import pytest

from components.warning.patient_panel import panel
from core.analyses import livemap, warning
from core.analyses.livemap.evaluation import at_hour
from core.analyses.registry import analysis_named
from core.errors import MissingDataError
from core.features.case_mix import roster_of
from core.models.sharing import export_task, model_named
from core.progress import quiet
from core.records import Cohort
from core.report import ImportReport
from core.scores.treatment import NOREPINEPHRINE_PER_UNIT
from core.simulated import store
from core.simulation import simulate
from core.starter import FOLDER, STARTERS, fit_or_starter, starter_model
from core.stats.ranking import auroc
from core.store.workspace import Workspace
from core.validation import validate

pytestmark = pytest.mark.xdist_group("livemap")


@pytest.mark.parametrize("name", STARTERS)
def test_a_starter_is_small_reads_the_supports_and_credits_its_data(name):
    model = starter_model(name)
    assert (FOLDER / f"{name}.zip").stat().st_size < 1_000_000
    assert {"norepinephrine", "spo2", "pao2", "fio2"} <= set(analysis_named(name).inputs(model))
    card = model.training.card
    assert card.notice == (FOLDER / "NOTICE").read_text() and "ODbL" in card.notice
    assert card.figures[0].model.value > card.figures[0].baseline.value


def test_the_starter_map_ranks_death_in_a_source_that_it_never_saw(real_cohort):
    cohort, model = real_cohort("challenge-2012/set-b.zip"), starter_model("livemap")
    stays = at_hour(model, cohort).dropna(subset="distance")
    assert roster_of(cohort) not in model.training.card.rosters and len(stays) > 3900
    assert auroc(stays.hospital_death.to_numpy(), stays.distance.to_numpy()) >= 0.79


def test_the_map_is_tested_first_at_the_hour_of_its_own_evaluation():
    whole, model = simulate(40, 0).cohort, starter_model("livemap")
    keys = [claim.key for claim in livemap.ANALYSIS.claims(model, whole)]
    assert keys[:2] == ["death_48h", "death_24h"]


def test_the_warning_is_not_judged_where_its_events_are_not_recorded():
    cohort = simulate(40, 0).cohort
    kept = cohort.events[~cohort.events.variable.isin(list(NOREPINEPHRINE_PER_UNIT))]
    unended = cohort.stays.assign(outcome=cohort.stays.outcome.where(cohort.stays.age < 0))
    for blind, lacks in (
        (Cohort(cohort.stays, kept), "vasopressor"),
        (Cohort(unended, cohort.events), "outcome of a stay"),
    ):
        with pytest.raises(MissingDataError, match=f"hold no {lacks}, so"):
            warning.ANALYSIS.claims(starter_model("warning"), blind)


@pytest.mark.parametrize("name", STARTERS)
def test_a_tiny_cohort_gets_the_starter_and_is_told_so(name):
    workspace, analysis, cohort = Workspace(), analysis_named(name), simulate(4, 0).cohort
    store(workspace, "tiny", [cohort])
    model = model_named(workspace, analysis, "tiny")
    assert "too few patients" in model.training.summary
    assert "fitted elsewhere" in analysis.cautions(model, cohort)[0]
    assert validate(model, simulate(12, 1).cohort).verdict.startswith("This tests the starter")
    starter = model_named(workspace, analysis, "starter")
    assert analysis.predict(model, cohort).equals(analysis.predict(starter, cohort))


def test_the_starter_takes_only_the_settings_that_need_no_fit():
    cohort, own = simulate(4, 0).cohort, livemap.Settings(reference="own")
    assert fit_or_starter(livemap.ANALYSIS, cohort, own, quiet).settings == own
    for other in (replace(own, reference="subpopulation"), replace(own, features=("map", "gcs"))):
        with pytest.raises(MissingDataError, match="needs 10 patients"):
            fit_or_starter(livemap.ANALYSIS, cohort, other, quiet)


def test_on_its_own_demo_or_a_part_of_it_the_starter_is_not_from_elsewhere(real_cohort):
    workspace, mimic = Workspace(), real_cohort("mimic-iv-demo")
    store(workspace, "demo", [mimic])
    few = mimic.select(mimic.stays.stay_id[:3])
    workspace.cohorts.save("few", [few], ImportReport(), details={"source": "demo"})
    assert model_named(workspace, livemap.ANALYSIS, "few").training.summary.startswith(
        "Fitted on the open"
    )
    assert "elsewhere" not in " ".join(livemap.ANALYSIS.cautions(starter_model("livemap"), mimic))
    exported = export_task(workspace, livemap.ANALYSIS, "few").run()
    assert exported.training.elsewhere and not exported.training.patient_ids


def test_a_cohort_with_scarce_events_does_not_miss_its_sickest(real_cohort):
    mimic = real_cohort("mimic-iv-demo")
    model = fit_or_starter(warning.ANALYSIS, mimic, warning.Settings(), quiet)
    assert roster_of(mimic) in model.training.card.rosters
    assert panel(model, mimic.select(["34100191"]), 28).alert
