"""A mapping declares a study's own variables and facts."""

import pandas as pd
import pytest

from core.concepts.own import OwnFact
from core.concepts.own_names import own_name
from core.errors import AtlasError
from core.features.catalogue import FEATURES
from core.records import stay_columns
from core.scores.summary import stay_summary
from core.scores.table import score_table
from core.sources.options import ReadOptions
from core.sources.plain.declarations import MOST_DECLARED
from core.sources.plain.mapping import Mapping
from core.sources.preview import preview
from core.sources.reading import read

HEAD = "name,means,unit,factor\n"
LONG = "stay_id,time,variable,value,unit\n"
PULSES = LONG + "A,2024-03-01 08:00,hr,80,\nB,2024-03-01 08:00,hr,90,\n"


def long(name, *cells):
    return LONG + "".join(f"A,2024-03-01 {8 + n:02}:00,{name},{c}\n" for n, c in enumerate(cells))


def declaring(*names, means="new variable"):
    return ReadOptions(corrections=[{"name": name, "means": means} for name in names])


def test_a_variable_keeps_signs_and_limits_and_converts_its_units(read_text, report):
    text = long("IL-6", "<5,pg/mL", "-2,", "1.5,ng/mL", "7,ng/L", "3,pmol/L", "clotted,", "LOD,")
    cohort = read_text(text, mapping=HEAD + "LOD,il_6=<2,,\nIL-6,new variable,pg/mL,\n")
    assert set(cohort.events.variable) == {"il_6"}
    assert cohort.events.value.tolist() == pytest.approx([5, -2, 1500, 7, 2])
    assert cohort.events.comparator.tolist() == [-1, 0, 0, 0, -1]
    assert set(report.left_out) == {"unknown unit (IL-6)", "no usable value (IL-6)"}
    assert "IL-6 is kept as the variable il_6, in pg/mL. 1 of 1 stays have it." in report.notes


def test_an_unstated_unit_is_the_commonest_in_the_file(read_text):
    text = long("Ferritin", "1,mg/L", "300,ug/L", "400,ug/L")
    cohort = read_text(text, mapping=HEAD + "Ferritin,new variable,,\n")
    assert cohort.own.variable("ferritin").unit == "ug/L"
    assert cohort.events.value.tolist() == pytest.approx([1000, 300, 400])


def test_two_columns_can_be_one_variable(read_text, said):
    text = "stay_id,time,a,IL-6 (ng/mL)\nA,2024-03-01 08:00,4,\nA,2024-03-01 09:00,,2\n"
    mapping = HEAD + "a,new variable: IL-6,pg/mL,\nIL-6 (ng/mL),new variable,,\n"
    assert said(read_text(text, mapping=mapping)) == [("il_6", 4), ("il_6", 2000)]


def test_brackets_that_hold_no_unit_stay_in_the_label(read_text, said):
    text = "stay_id,time,Prone (yes/no),IL-6 (CSF)\nA,2024-03-01 08:00,yes,4\n"
    cohort = read_text(
        text, mapping=HEAD + "Prone (yes/no),new variable\nIL-6 (CSF),new variable\n"
    )
    assert said(cohort) == [("il_6_csf", 4), ("prone_yes_no", 1)]
    assert not any(one.unit for one in cohort.own.declared)


def test_a_dose_that_was_not_given_is_left_out(read_text, said):
    text = "stay_id,time,drug,dose,unit,status\n" + "".join(
        f"A,2024-03-01 {hour}:00,Hydrocortisone,{rest}\n"
        for hour, rest in ((10, "50,mg,given"), (16, "50,mg,held"), (22, "0.1,g,given"))
    )
    cohort = read_text(text, mapping=HEAD + "Hydrocortisone,new variable,mg,\n")
    assert said(cohort) == [("hydrocortisone", 50), ("hydrocortisone", 100)]


@pytest.mark.parametrize("form", ["csv", "xlsx", "parquet"])
def test_a_facts_kind_follows_from_its_values(tmp_path, form):
    times = pd.to_datetime(["2024-03-01 08:00", "2024-03-01 09:00"])
    table = pd.DataFrame({"stay_id": ["A", "B"], "time": times, "hr": 80, "Charlson": [0, None]})
    table = table.assign(Фенотип=["2a", "1"], Randomised=times + pd.Timedelta(hours=30))
    path = tmp_path / f"trial.{form}"
    getattr(table, {"xlsx": "to_excel"}.get(form, f"to_{form}"))(path, index=False)
    cohort = read(path, declaring("Charlson", "Фенотип", "Randomised", means="new fact"))
    assert [fact.kind for fact in cohort.own.facts.values()] == ["number", "text", "time"]
    assert cohort.stays.charlson.fillna(-1).tolist() == [0, -1]
    assert cohort.stays["фенотип"].tolist() == ["2a", "1"]
    assert cohort.stays.randomised.tolist() == table.Randomised.tolist()
    assert (cohort.last_moments() == times).all()  # a fact's time does not lengthen a stay


def test_a_time_follows_the_rules_for_dates(read_text):
    mapping = HEAD + "Randomised,new fact,time,\n"
    with pytest.raises(AtlasError, match="--date-order"):
        read_text(PULSES, "stay_id,Randomised\nA,01/03/2024 10:00\n", mapping)
    cohort = read_text(PULSES, "stay_id,Randomised\nA,01/03/2024 10:00\nB,29/02/2024\n", mapping)
    assert cohort.stays.randomised[0] == pd.Timestamp("2024-03-01 10:00")
    assert cohort.stays.admitted[1] == pd.Timestamp("2024-03-01 08:00")


def test_a_time_may_count_from_admission(read_text):
    mapping = HEAD + "Randomised,new fact,time (h),\n"
    stays = read_text("stay_id,hour,hr\nA,0,80\n", "stay_id,Randomised\nA,6.5\n", mapping).stays
    assert stays.randomised[0] - stays.admitted[0] == pd.Timedelta(hours=6.5)


def test_a_fact_with_two_values_has_none(read_text, report):
    text = PULSES + "A,,Charlson,3,\nA,,Charlson,4,\nB,,Charlson,2,\nB,2024-03-01,Charlson,2,\n"
    cohort = read_text(text, mapping=HEAD + "Charlson,new fact,points,\n")
    assert cohort.stays.charlson.fillna(-1).tolist() == [-1, 2]
    assert report.left_out["two values for one stay (Charlson)"].count == 2
    assert report.rows_read == 6


def test_a_text_has_one_spelling(read_text):
    text = PULSES + "A,,Group,hyper,\nA,,Group,Hyper.,\nB,,Group,hyper,\n"
    assert read_text(text, mapping=HEAD + "Group,new fact").stays.group.tolist() == ["hyper"] * 2


def test_a_study_table_and_a_name_that_never_occurs(read_text, said):
    mapping = HEAD + "IL-6,new variable,pg/mL,\nSite code,new fact,text,\nFrailty,new fact,,\n"
    cohort = read_text("stay_id,IL-6,Site code\nA,40,007\n", mapping=mapping)
    assert said(cohort) == [("il_6", 40)]
    assert cohort.stays.site_code[0] == "007" and cohort.stays.frailty.isna().all()


def test_no_name_is_one_that_the_product_uses(read_text):
    cohort = read_text(PULSES)
    for name in {*FEATURES, *stay_columns(cohort.own), *stay_summary(cohort), *score_table(cohort)}:
        with pytest.raises(AtlasError, match="built in"):
            own_name(name)
    assert [own_name(n) for n in ("TNF-α", "28-day death")] == ["tnf_α", "x_28_day_death"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("Lactate,new variable,mmol/L,", "row 2.*lactate is built in"),
        ("CD4+,new variable,,\nCD4-,new variable,,", "cd4 is declared twice"),
        ("MRN,new fact: Code,,", "who the patient is"),
        ("Patient's name,new fact,,", "who the patient is"),
        ("Date of birth (dd/mm),new fact,time,", "who the patient is"),
        ("\n".join(f"v{n},new variable,," for n in range(MOST_DECLARED + 1)), "may declare 100"),
    ],
    ids=range(6),
)
def test_what_cannot_be_declared(read_text, rows, message):
    with pytest.raises(AtlasError, match=message):
        read_text(PULSES, mapping=HEAD + rows)


@pytest.mark.parametrize("cell", ["Person {}", "40012{}", "19{}-05-17"])
def test_an_identifier_is_known_by_its_values_too(read_text, cell):
    rows = "".join(f"S{n},2024-03-01 08:00,80,{cell.format(n)}\n" for n in range(40, 65))
    with pytest.raises(AtlasError, match="never holds"):
        read_text("stay_id,time,hr,X1\n" + rows, mapping=HEAD + "X1,new fact,,\n")


def test_a_feed_refuses_a_declaration():
    with pytest.raises(AtlasError, match="live feed"):
        Mapping.of(declaring("IL-6"))


def test_the_preview_finds_a_name_at_the_end_of_a_long_table(tmp_path):
    path = tmp_path / "trial.csv"
    path.write_text(
        LONG + "A,2024-03-01 08:00,hr,80,\n" * 21_000 + "A,2024-03-01 09:00,IL-6,9,pg/mL"
    )
    seen = preview(path, declaring("IL-6"))
    assert seen.partial and seen.names[-1].becomes == "9 pg/mL"


def test_the_preview_shows_what_is_declared(tmp_path):
    path = tmp_path / "trial.csv"
    path.write_text("stay_id,time,Frailty (points),Group\nA,2024-03-01 08:00,4,hyper\n")
    seen = preview(path, declaring("Frailty (points)", "Group", means="new fact"))
    assert seen.own.facts["frailty"] == OwnFact("frailty", "Frailty", "points")
    shown = [(name.means, name.unit, name.becomes) for name in seen.names[2:]]
    assert shown == [("new fact", "points", "4 points"), ("new fact", "text", "hyper")]


def test_a_time_on_every_row_of_a_wide_table_is_no_repeat(read_text, report):
    rows = (f"A,2024-03-01 {hour}:00,80,2024-03-01 09:00,2024-03-01 10:30\n" for hour in (10, 11))
    text = "stay_id,time,hr,admitted,Randomised\n" + "".join(rows)
    cohort = read_text(text, mapping=HEAD + "Randomised,new fact,time,\n")
    assert cohort.stays.randomised[0] == pd.Timestamp("2024-03-01 10:30")
    assert not report.left_out
