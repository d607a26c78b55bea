"""Filtering and exporting, in Python, by a command and over HTTP."""

import io
import shlex
from dataclasses import replace
from urllib.parse import parse_qsl, urlsplit

import pandas as pd
import pytest
from typer.testing import CliRunner

import cli
import core
from components.data.criteria import criteria_query
from components.data.report import steps_table
from components.patient.listing import cohort_sentence
from components.url import href
from core.access.audit import trail
from core.cohorts.baseline import baseline_table
from core.cohorts.criteria import criteria_from, filter_command
from core.cohorts.groups import groups
from core.cohorts.stay_table import overlap, stay_table
from core.concepts.own import Own, OwnFact, own_variable
from core.records import Cohort
from core.report import ImportReport
from core.store import stored_cohort
from core.store.workspace import Workspace
from core.summaries import save_scored, summary_of
from tests.charts import at, chart
from tests.web import bearer, client_of, draw, text_of

SOUTH = "St Mary's $HOME"
OWN = Own.of(own_variable("il_6", "IL-6", "pg/mL"), OwnFact("charlson", "Charlson"))
TREATED = ["0 platelets 40", "2 antibiotic meropenem detail=intravenous", "10 antibiotic meropenem"]
GROWN = [
    "1 blood_culture pending",
    "1 blood_culture Klebsiella known=30",
    "1 resistant_to ceftriaxone detail=Klebsiella known=50",
    "5 other_culture pending detail=urine",
]
COMA = ["0 gcs_eye 3", "0 gcs_verbal 4", "0 gcs_motor 6", "3 gcs_verbal T", "3 gcs_motor 4"]


@pytest.fixture
def workspace(monkeypatch):
    """Each stay is a batch of its own, so that none shows what its hospital records."""
    monkeypatch.setattr(stored_cohort, "EVENTS_PER_BATCH", 1)
    stays = [
        chart("0 platelets 200", *COMA, stay="well", site="North", diagnosis="Stroke"),
        chart(*TREATED, *GROWN, stay="septic", site="North", diagnosis="Sepsis", admitted=at(-9)),
        chart(*TREATED, stay="uncultured", site=SOUTH),
    ]
    whole = Cohort.joined(stays)
    levels = {"stay_id": ["well", "septic", "septic"], "value": [5, 300, 900], "variable": "il_6"}
    events = pd.concat([whole.events, pd.DataFrame(levels | {"time": [at(1), at(1), at(40)]})])
    study = Cohort.of(
        whole.stays.assign(charlson=[0, 4, None]), events.fillna({"comparator": 0}), own=OWN
    )
    save_scored(found := Workspace(), "all", [study], ImportReport())
    return found


def atlas(*words):
    return pd.read_csv(io.BytesIO(CliRunner().invoke(cli.atlas, words).stdout_bytes))


def test_a_stay_that_cannot_be_judged_is_nowhere_without_sepsis(workspace):
    summary = summary_of(workspace, "all")
    assert "1 of the 2 that can be judged met Sepsis-3" in cohort_sentence(summary)
    assert groups(summary, "sepsis3")["No Sepsis-3"].tolist() == [True, False, False]
    lines = {line.label: line.cells[0] for line in baseline_table(summary, None, {}, set())}
    assert (lines["Sepsis-3"].count, lines["Sepsis-3"].known) == (1, 2)
    flow = core.filter_cohort("all", sepsis="none").flow
    assert flow.iloc[-1].tolist() == ["No sepsis: Sepsis-3 (bedside)", 2, 0, 1, 1]
    counts = overlap(stay_table(workspace, "all").run()).set_index("definition")
    assert counts.loc["Sepsis-3 (bedside)"][:3].tolist() == [1, 1, 1]
    assert counts.loc["Antibiotics only"][:4].tolist() == [2, 1, 0, 1]
    flags = core.export_table("all").groupby("stay_id").sepsis3.max()
    assert flags.fillna(-1).to_dict() == {"septic": 1, "uncultured": -1, "well": 0}


def test_each_criterion_keeps_the_right_stays(workspace):
    cases = [
        ({"sepsis": "sepsis", "definition": "antibiotics_only"}, "septic uncultured"),
        ({"sepsis": "unjudged"}, "uncultured"),
        ({"definition": "antibiotics_only", "onset": (None, 2)}, "uncultured"),
        ({"admitted": "..2024-02-29"}, "septic"),
        ({"admitted": ("2024-03-01", "2024-03-01")}, "well uncultured"),
        ({"sites": SOUTH}, "uncultured"),
        ({"diagnosis": ["STROK", "("]}, "well"),
        ({"where": {"charlson": (1, None)}}, "septic"),
        ({"where": {"charlson": [0, "4..5"]}}, "well septic"),
        ({"where": {"il_6.highest": "100..300"}}, "septic"),
    ]
    for criteria, kept in cases:
        assert core.filter_cohort("all", **criteria).kept == kept.split(), criteria
    mistakes = {
        "No criterion is named 'ages'": {"ages": (1, 2)},
        "No definition": {"definition": "sirs"},
        "Site is 'north' for no stay": {"sites": ["North", "north"]},
        "No fact is named 'il_6'.*il_6.highest": {"where": {"il_6": 5}},
        "age takes a range": {"age": "18-65"},
        "admitted takes a range": {"admitted": "01/03/2024.."},
        "an empty value": {"diagnosis": ""},
        "Septic shock is judged by": {"sepsis": "shock", "definition": "recorded"},
    }
    for message, criteria in mistakes.items():
        with pytest.raises(core.AtlasError, match=message):
            core.filter_cohort("all", **criteria)


def test_the_command_shown_rebuilds_the_selection(workspace):
    asked = {"sepsis": "sepsis", "definition": "antibiotics_only", "sites": [SOUTH, "North"]}
    asked |= {"first_stay_only": True, "onset": (0, 24), "where": {"charlson": (-1, 4.5)}}
    words = shlex.split(filter_command("all", criteria_from(**asked)))
    flow = atlas(*words[1:], "--name", "study")
    assert flow.equals(core.filter_cohort("all", **asked).flow)
    assert workspace.cohorts.load("study").stays.stay_id.tolist() == ["septic"]


def test_a_selection_of_an_earlier_release_shows_its_steps():
    ranges = {"age": [65, None], "sofa": [None, None], "days": [None, None]}
    stored = {"sepsis": "shock", **ranges, "wards": ["B"], "first_stay_only": False}
    query = dict(parse_qsl(urlsplit(href("/", **criteria_query(stored))).query))
    assert query.items() >= {"sepsis": "shock", "age_from": "65", "wards": '["B"]'}.items()
    steps = [{"rule": "Septic shock", "excluded": 5, "unknown": 0, "remaining": 2}]
    assert steps_table("steps", steps).children[0].rowData == steps


def test_the_exported_rows(workspace, tmp_path):
    def rows(table, *columns):
        core.export_table("all", table, tmp_path / "table.parquet")
        found = pd.read_parquet(tmp_path / "table.parquet")[list(columns)]
        return found.astype(object).where(found.notna(), None).values.tolist()

    assert rows("cultures", "hour", "blood", "result", "known_offset") == [
        [10, True, "Klebsiella", 39],
        [14, False, "pending", None],
    ]
    tested = rows("susceptibilities", "organism", "drug", "result")
    assert tested == [["Klebsiella", "ceftriaxone", "resistant"]]
    assert rows("doses", "time", "kind", "route")[0] == [at(2), "dose", "intravenous"]
    assert rows("own", "hour", "value", "unit")[-1] == [49, 900, "pg/mL"]
    assert rows("stays", "charlson", "il_6.highest", "sepsis3", "sepsis3_onset") == [
        [0, 5, False, None],
        [4, 300, True, at(1)],
        [None, None, None, None],
    ]
    hours = rows("hourly", "gcs_verbal", "gcs", "gcs_scored", "il_6")
    assert hours[2:4] == [[4, 13, 13, 5], [None, None, 11, 5]]


def test_a_source_with_offsets_exports_no_invented_date(workspace):
    whole = workspace.cohorts.load("all")
    undated = replace(whole, stays=whole.stays.assign(clock="none"))
    save_scored(workspace, "offsets", [undated], ImportReport())
    for table in ("stays", "cultures", "doses"):
        assert core.export_table("offsets", table).select_dtypes("datetime").isna().all(axis=None)
    assert core.filter_cohort("offsets", admitted="1990-01-01..").steps[-1].unknown == 3


def test_an_export_takes_a_researcher_and_is_audited(workspace):
    client, address = client_of(workspace), "/data/export?cohort=all&table=cultures"
    assert client.get(address, headers=bearer(workspace, "clinician")).status_code == 403
    answer = client.get(address, headers=bearer(workspace, "researcher"))
    assert pd.read_csv(io.BytesIO(answer.data)).equals(
        atlas("export", "all", "--table", "cultures")
    )
    assert (trail(workspace.database).action == "exported the cultures table").sum() == 1


def test_the_pages_offer_own_data_and_say_who_cannot_be_judged(workspace):
    client, asked = client_of(workspace), {"il_6.highest": ["100.."], "gone": ["x"]}
    form = text_of(draw(client, href("/data/filter", cohort="all", where=asked)))
    assert "First-day IL-6, highest (pg/mL)" in form and "Charlson" in form and "gone" not in form
    assert "cannot be judged in 1 stay." in text_of(draw(client, "/data/describe?cohort=all"))
