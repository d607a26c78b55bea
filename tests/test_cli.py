import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import cli
from core.analyses.registry import ANALYSES
from core.importing import import_path
from core.sources import mimic_iv
from core.store.workspace import Workspace

PROMISED = {
    "livemap": ["distance"],
    "warning": ["risk", "marked", "critical", "checks"],
    "timelines": ["monitoring_cluster", "therapy_cluster"],
    "family": ["mortality", "mortality_low", "mortality_high", "horizon", "sofa_change"],
    "policy": ["state", "action"],
    "dosing": ["sofa", "next_sofa", "fluid", "vasopressor"],
}
TABLE = """stay_id,time,variable,value,unit
007,2024-03-01 08:00,platelets,<20,10^3/uL
007,2024-03-01 09:30,norepinephrine,7,mcg/min
007,2024-03-01 09:30,heart_rate,9000,
"""


@pytest.fixture
def atlas(monkeypatch, capfd):
    """Runs a command. Gives its output; `atlas.notes` has what went to standard error."""

    def run(*arguments, typed=""):
        monkeypatch.setattr(sys, "argv", ["sepsis-atlas", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as ended:
            cli.main()
        output, run.notes = capfd.readouterr()
        if ended.value.code:
            raise RuntimeError(f"{ended.value.code} {run.notes}")
        return output

    return run


@pytest.fixture
def table(tmp_path):
    (tmp_path / "unit.csv").write_text(TABLE)
    return tmp_path / "unit.csv"


@pytest.fixture(scope="module")
def home_with_mimic(data_folder, tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("mimic") / "workspace")
    import_path(workspace, data_folder / "mimic-iv-demo", "mimic")
    return workspace.path


@pytest.fixture
def mimic(home_with_mimic):
    """The name of the demo, in this test's own workspace."""
    shutil.copytree(home_with_mimic, os.environ["ATLAS_HOME"])
    return "mimic"


def test_score_prints_the_promised_columns_and_reports_the_rest(atlas, table):
    header, *rows = atlas("score", table).splitlines()
    assert header.startswith(
        "stay_id,hour,time,sofa,sofa_respiration,sofa_coagulation,sofa_liver,"
        "sofa_cardiovascular,sofa_cns,sofa_renal,sofa2,sirs,qsofa,news2,sepsis3,"
    )
    assert rows[-1].startswith("007,2,2024-03-01 10:00:00,7,,4,,3,,,")
    assert "implausible value (Heart rate)" in atlas.notes


def test_import_and_delete_never_overwrite_unasked(atlas, table):
    assert "1 stays" in atlas("import", table, "--name", "unit")
    with pytest.raises(RuntimeError, match="--replace"):
        atlas("import", table, "--name", "unit")
    atlas("import", table, "--name", "unit", "--replace")
    with pytest.raises(RuntimeError, match="--yes"):
        atlas("delete", "unit")
    assert atlas("cohorts").startswith("unit\t1 stays")
    atlas("delete", "unit", "--yes")
    assert atlas("cohorts") == ""


@pytest.mark.parametrize("analysis", ANALYSES)
def test_each_analysis_predicts_for_another_source(atlas, table, mimic, analysis):
    printed = atlas("predict", analysis, table, "--using", mimic, "--hour", "1")
    predicted = pd.read_csv(io.StringIO(printed), dtype={"stay_id": str})
    assert predicted[["stay_id", "hour"]].to_numpy().tolist() == [["007", 1]]
    assert set(PROMISED[analysis]) <= set(predicted)


def test_the_cautions_are_of_the_whole_source_however_many_its_batches(
    atlas, data_folder, monkeypatch
):
    monkeypatch.setattr(mimic_iv, "PATIENTS_PER_BATCH", 50)
    atlas("predict", "livemap", data_folder / "mimic-iv-demo", "--using", "starter", "--hour", "1")
    assert "not held out" in atlas.notes and "elsewhere" not in atlas.notes


def test_fit_keeps_its_settings_and_evaluate_prints_baselines(atlas, data_folder):
    demo = data_folder / "mimic-iv-demo"
    atlas("import", demo, "--name", "mimic")
    atlas("fit", "family", "mimic", "--horizon", "hospital")
    printed = atlas("predict", "family", demo, "--using", "mimic", "--hour", "24")
    assert pd.read_csv(io.StringIO(printed)).horizon.tolist() == ["hospital"] * 140
    assert "not held out" in atlas.notes
    figure = json.loads(atlas("evaluate", "livemap", "mimic"))["figures"][0]
    assert figure["baseline"]["low"] <= figure["baseline"]["value"] <= figure["baseline"]["high"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("score nowhere.csv", "no such file"),
        ("fit livemap nobody", "No cohort is named 'nobody'"),
        ("fit livemap nobody --horizon 30d", "No setting is named 'horizon'"),
        ("fit family nobody --set horizon=3", "Horizon must be one of auto, .*, not '3'"),
        ("evaluate dosing nobody --set seed=-1", "Random seed must be a whole number from 0"),
        ("fit lifemap nobody", "No analysis is named 'lifemap'. Choose from livemap"),
        ("settings policy nobody", "No cohort is named 'nobody'"),
        ("score x.csv --unit creatinine", "NAME=VALUE"),
        ("solve nowhere.npz", "nowhere.npz"),
        ("worker", "ATLAS_BROKER_URL"),
    ],
)
def test_bad_input_gets_a_message(atlas, arguments, message):
    with pytest.raises(RuntimeError, match=message):
        atlas(*arguments.split())


@pytest.mark.parametrize("analysis", ANALYSES)
def test_every_listed_setting_can_be_set_as_it_is_listed(atlas, analysis):
    assert analysis in atlas("fit", "--help")
    listed = atlas("settings", analysis).splitlines()[::2]
    assert listed[-1] == "seed=0"
    with pytest.raises(RuntimeError, match="No cohort is named"):  # which is asked last
        atlas("fit", analysis, "nobody", *(f"--set={line}" for line in listed))


def test_the_page_of_settings_is_current(atlas):
    page = Path(cli.__file__).with_name("docs") / "settings.md"
    assert page.read_text("utf-8") == atlas("settings"), "sepsis-atlas settings > docs/settings.md"


def test_a_changed_setting_is_listed_and_audited(atlas):
    atlas("simulate", "--name", "unit", "--size", "60")
    atlas("fit", "livemap", "unit", "--set", "seed=7")
    assert "seed=7" in atlas("settings", "livemap", "unit")
    assert "seed=0" in atlas("settings", "livemap")
    assert "changed the livemap settings: seed from 0 to 7" in atlas("audit")


def test_tokens_and_users(atlas):
    token = atlas("token", "add", "engine", "--role", "feed").strip()
    listed = atlas("token", "list")
    assert "engine" in listed
    assert token not in listed
    atlas("user", "add", "night", "--role", "clinician", typed="a long enough password\n")
    assert "night,clinician" in atlas("user", "list")


def test_help_loads_no_heavy_library():
    code = "import sys, cli; print({'pandas', 'numpy', 'dash'} & set(sys.modules))"
    ran = subprocess.run(
        [sys.executable, "-c", code], cwd=Path(cli.__file__).parent, capture_output=True
    )
    assert ran.stdout.strip() == b"set()"
