import io
import os

import numpy as np
import pandas as pd
import pytest

from core.cohorts import exports, hourly_export, uploads
from core.cohorts.baseline import baseline_table
from core.cohorts.criteria import Criteria
from core.cohorts.description import description
from core.cohorts.filters import INHERITED, Step, save_selection, select
from core.cohorts.groups import groups, useful_groupings
from core.errors import AtlasError
from core.importing import import_path
from core.quality.ledger import DECIDING
from core.scores.summary import stay_summary
from core.store.workspace import Workspace
from core.summaries import summary_of

AGES = [17, 30, 40, 50, 60, 70, 80, None]


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """Stay n turns septic at hour 10 + n, as its lactate goes from 1 to 4; the last does not."""
    rows = []
    for n, age in enumerate(AGES):
        stay, onset = "=1+1" if n == 0 else f"S{n}", 10 + n
        rows += [(stay, 0, "platelets", 200), (stay, 0, "lactate", 1), (stay, 0, "age", age)]
        rows += [
            (stay, 0, "ward", "AB"[n % 2]),
            (stay, 48, "outcome", "died" if n > 4 else "alive"),
        ]
        if n < 7:
            signs = {
                "platelets": 40,
                "lactate": 4,
                "antibiotic": "meropenem",
                "blood_culture": "E. coli",
            }
            rows += [(stay, onset, *sign) for sign in signs.items()]
    folder = tmp_path_factory.mktemp("cohorts")
    table = pd.DataFrame(rows, columns=["stay_id", "hour", "variable", "value"])
    table.to_csv(folder / "events.csv", index=False)
    found = Workspace(folder / "home")
    import_path(found, folder / "events.csv", "all")
    return found


def test_each_step_counts_who_it_excludes_and_who_was_unknown(workspace):
    criteria = Criteria(sepsis="sepsis", age=(18, 70), wards=("B",))
    selection = select(summary_of(workspace, "all"), criteria)
    assert selection.steps == [
        Step("All stays", 0, 0, 8),
        Step("Ward is B", 4, 0, 4),
        Step("Age 18 to 70 years", 1, 1, 3),
        Step("Sepsis: Sepsis-3 (bedside)", 0, 0, 3),
    ]
    assert selection.kept == ["S1", "S3", "S5"]
    assert selection.excluded.set_index("stay_id").rule["S7"] == "Age 18 to 70 years"


def test_a_saved_selection_keeps_its_stays_and_its_steps(workspace):
    manifest = save_selection(workspace, "all", "well", Criteria(sofa=(None, 1)))
    assert workspace.cohorts.load("well").stays.stay_id.tolist() == ["S7"]
    assert manifest.details["steps"][-1]["excluded"] == 7
    with pytest.raises(AtlasError, match="already named"):
        save_selection(workspace, "all", "well", Criteria())
    # It has no culture itself, but comes from a source that records them.
    assert summary_of(workspace, "well").sepsis3.tolist() == [False]
    stored = workspace.cohorts.open("well")
    assert "blood_culture" not in stored.variables
    for read in (stored.whole(), stored.among(["S7"]).whole()):
        assert stay_summary(read).sepsis3.tolist() == [False]
    assert DECIDING <= INHERITED
    with pytest.raises(AtlasError, match="No stay meets"):
        save_selection(workspace, "all", "other", Criteria(days=(3, None)))


def test_table_one_counts_only_known_values(workspace):
    summary, day = summary_of(workspace, "all"), description(workspace, "all").run().first_day
    recorded = set(workspace.cohorts.manifest("all").coverage)
    table = baseline_table(summary, day, groups(summary, "outcome"), recorded)
    lines = {line.label: line for line in table}
    everyone, left, died = lines["Age (years)"].cells
    assert (everyone.known, everyone.quartiles) == (7, (35, 50, 65))
    assert (left.quartiles[1], died.quartiles[1]) == (40, 75)
    assert lines["Age (years)"].difference == pytest.approx((75 - 39.4) / np.sqrt((281.8 + 50) / 2))
    assert [cell.count for cell in lines["Sepsis-3"].cells] == [7, 5, 2]
    assert lines["Platelets, lowest"].cells[0].quartiles[1] == 40
    assert not {"Vasopressor", "Female"} & lines.keys()


def test_alignment_puts_every_rise_at_hour_zero(workspace):
    found = description(workspace, "all").run()
    course = found.courses["lactate"]["none"]["All stays"].set_index("hour")
    assert found.onsets == 7
    assert course.loc[-1, ["low", "high"]].tolist() == [1, 1]
    assert course.loc[0, ["low", "high"]].tolist() == [4, 4]
    assert course.n[[-17, -16, -10]].tolist() == [0, 1, 7]
    assert np.isnan(course["median"][-16])


def test_both_exports_hold_every_hour_and_no_formula(workspace, monkeypatch):
    monkeypatch.setattr(hourly_export, "_HOURS_AT_ONCE", 1)

    def exported(write):
        return io.BytesIO(b"".join(write(hourly_export.hourly_tables(workspace, "all"))))

    text = pd.read_csv(exported(exports.as_csv))
    columns = pd.read_parquet(exported(exports.as_parquet))
    assert len(text) == len(columns) == 8 * 49
    assert (text.stay_id[0], columns.stay_id[0]) == ("'=1+1", "=1+1")
    for table in (text, columns):
        shown = ["hour", "sofa_coagulation", "lactate", "antibiotics"]
        assert table.loc[10, shown].tolist() == [10, 3, 4, "meropenem"]


def test_an_upload_stays_in_its_own_folder_for_a_day(workspace):
    token = uploads.store_upload(workspace, [("../../a b?.csv", io.BytesIO(b"x"))])
    path = uploads.uploaded(workspace, token)
    assert path == workspace.path / "uploads" / token / "a b_.csv"
    assert uploads.without_place(f"{path} is empty.", workspace) == "a b_.csv is empty."
    with pytest.raises(AtlasError, match="no such upload"):
        uploads.uploaded(workspace, "../cohorts")
    os.utime(path.parent, (0, 0))
    uploads.forget_old_uploads(workspace)
    with pytest.raises(AtlasError, match="no longer here"):
        uploads.uploaded(workspace, token)


@pytest.mark.parametrize(
    ("survivors", "traced", "expected"),
    [
        ("discharged", 0, {"Died in the ICU": (5, 30)}),
        ("discharged", 2, {"Died in the ICU": (5, 30)}),
        ("discharged", 25, {"Died in the ICU": (5, 30), "Died in hospital": (5, 30)}),
        (None, 0, {"Known to have died in the ICU": (5, 30)}),
    ],
)
def test_deaths_are_never_a_share_of_the_dead_alone(workspace, survivors, traced, expected):
    summary = summary_of(workspace, "all").iloc[[0] * 30].reset_index(drop=True)
    summary = summary.assign(
        outcome=["died"] * 5 + [survivors] * 25,
        hospital_death=[1] * 5 + [0] * traced + [np.nan] * (25 - traced),
    )
    lines = baseline_table(summary, None, {}, set())
    cells = {line.label: line.cells[0] for line in lines if "died" in line.label.lower()}
    assert {label: (cell.count, cell.known) for label, cell in cells.items()} == expected
    assert ("hospital_death" in useful_groupings(summary)) == (traced == 25)


def test_a_selection_that_replaces_a_cohort_takes_its_upload_away(workspace):
    table = b"stay_id,hour,variable,value\nA,0,platelets,200\n"
    token = uploads.store_upload(workspace, [("old.csv", io.BytesIO(table))])
    file = uploads.uploaded(workspace, token)
    import_path(workspace, file, "old", details={"uploads": [token]})
    save_selection(workspace, "all", "old", Criteria(), replace=True)
    assert not file.exists()
