"""Against results that were worked out elsewhere."""

import pandas as pd
import pytest

from core.report import ImportReport
from core.scores.sofa import ORGANS
from core.scores.table import SCORED, score_table
from core.sources.options import ReadOptions
from core.sources.reading import read


@pytest.fixture(scope="module")
def ours(real_cohort):
    return score_table(real_cohort("mimic-iv-demo"), "mimic-code")


def reference(data_folder, name):
    path = data_folder / "mimic-iv-demo-reference" / f"{name}.csv.gz"
    return pd.read_csv(path, dtype={"stay_id": str})


def test_every_organ_of_every_hour_matches_mimic_code(ours, data_folder):
    theirs = reference(data_folder, "sofa").astype({"endtime": "datetime64[s]"})
    both = theirs.merge(ours, left_on=["stay_id", "endtime"], right_on=["stay_id", "time"])
    assert len(both) == len(theirs)
    for organ in ORGANS:
        assert both[f"sofa_{organ}"].tolist() == both[f"{organ}_24hours"].tolist(), organ
    assert both.sofa.tolist() == both.sofa_24hours.tolist()


def test_sepsis_matches_mimic_code(ours, data_folder):
    assert set(ours.stay_id[ours.sepsis3 == 1]) == set(reference(data_folder, "sepsis3").stay_id)


def test_reading_only_what_is_scored_changes_no_score(real_cohort, data_folder):
    whole = real_cohort("mimic-iv-demo")
    report = ImportReport()
    narrow = read(data_folder / "mimic-iv-demo", ReadOptions(needed=SCORED), report)
    assert "stay not listed" not in report.left_out
    assert len(narrow.events) < 0.8 * len(whole.events)
    for convention in ("bedside", "mimic-code"):
        pd.testing.assert_frame_equal(*(score_table(one, convention) for one in (narrow, whole)))


def test_the_model_labelled_cases(data_folder):
    cases = data_folder.parent / "cases"
    last = score_table(read(cases / "events.csv")).groupby("stay_id").nth(-1).set_index("stay_id")
    expected = pd.read_csv(cases / "expected.csv", dtype={"at_last_hour": "Int8"})
    found = pd.array([last.at[case.stay_id, case.column] for case in expected.itertuples()], "Int8")
    pd.testing.assert_series_equal(
        pd.Series(found, expected.stay_id),
        expected.set_index("stay_id").at_last_hour,
        check_names=False,
    )
