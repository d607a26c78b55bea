from dataclasses import replace

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from components.timelines.patient_panel import panel
from core.analyses import timelines
from core.analyses.timelines import ANALYSIS, FuzzySets, rename
from core.errors import MissingDataError
from core.model_files import card_for, pack, unpack
from core.models import with_saved_work
from core.store.workspace import Workspace

pytestmark = pytest.mark.xdist_group("timelines")


def shared(model, cohort):
    return unpack(pack(ANALYSIS.shareable(model, card_for("a unit", cohort))))


def test_a_limit_that_few_reach_is_a_round_number():
    assert FuzzySets(0.2312, 31.4).rounded(False, coarse_high=True) == FuzzySets(0.23, 32)


def test_one_patients_course_is_no_cluster_and_leaves_no_trace(cohort_of, hours_in):
    rows = [row for n in range(40) for row in hours_in(f"S{n}", ["calm"] * 3)]
    rows += [(f"S{n}", 0, "antibiotic", "vancomycin") for n in range(1, 40)]
    rows += [("S0", 24 * day, "antibiotic", "linezolid") for day in range(20)]
    cohort = cohort_of(rows)
    model = timelines.fit(cohort)
    assert "Merged into the nearest" in " ".join(model.notes)
    sent = shared(model, cohort)
    assert "linezolid" in repr(model.therapy)
    assert "linezolid" not in repr(sent)
    assert_frame_equal(timelines.predict(sent, cohort), timelines.predict(model, cohort))
    with pytest.raises(MissingDataError, match="holds under 10 patients"):
        shared(timelines.fit(cohort, timelines.Settings(therapy_clusters=3)), cohort)


def test_given_names_travel_and_follow_later_changes(planted):
    (cohort, model), workspace = planted, Workspace()
    rename(workspace.saved, model.monitoring, 1, "First")
    sent = shared(with_saved_work(workspace, model), cohort)
    assert sent.monitoring.given == {1: "First"}
    rename(workspace.saved, model.monitoring, 1, "")
    rename(workspace.saved, model.monitoring, 2, "Second")
    assert with_saved_work(workspace, sent).monitoring.given == {2: "Second"}


def test_the_patient_panel_needs_nothing_that_a_file_lacks(simulated):
    cohort, model = simulated
    stay = cohort.select([model.overview.example_stay])
    assert repr(panel(shared(model, cohort), stay, 60)) == repr(panel(model, stay, 60))


def test_death_rates_are_claimed_and_recalibrated(simulated):
    cohort, model = simulated
    deadlier = replace(cohort, stays=cohort.stays.assign(hospital_death=np.arange(80) % 2 == 0))
    (said,) = ANALYSIS.claims(ANALYSIS.recalibrate(model, deadlier), deadlier)
    assert said.rows.predicted.mean() == pytest.approx(said.rows.observed.mean())
    assert len(said.rows) + sum(stays for _, stays in said.left_out) == 80
    assert max(model.death_rates) < said.rows.predicted.mean()
