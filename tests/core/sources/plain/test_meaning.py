"""Each kind of charting, read as it was meant from a long table, a wide one and the feed."""

import json
from datetime import UTC, datetime

import pytest

from core.api import score
from core.records import CONTINUOUS, DOSE_UNKNOWN, NOT_PER_KG, ROOM_AIR, TRACE_RATE, VENOARTERIAL
from core.sources.options import ReadOptions
from core.sources.plain.feed import check_json
from core.sources.plain.live import cohort_of

T = "2024-03-14 08:00"
NOW = datetime(2024, 3, 15, tzinfo=UTC)


def fed(rows, **options):
    body = json.dumps([{"stay_id": "A", "time": T, **row} for row in rows]).encode()
    return check_json(body, NOW, ReadOptions(**options))


@pytest.fixture(params=["long", "wide", "feed"])
def enter(request, read_text, report):
    """The events that one named cell gives, and the reasons for whatever was left out."""

    def run(name, cell, **columns):
        if request.param == "feed":
            rows = [{"variable": name, "value": cell, **columns}, {"variable": "peep", "value": 5}]
            batch = fed(rows)
            events, why = cohort_of(batch.rows).events, [each["reason"] for each in batch.rejected]
        else:
            more, cells = ("".join(f"\t{x}" for x in xs) for xs in (columns, columns.values()))
            text = {
                "long": f"stay_id\ttime\tvariable\tvalue{more}\nA\t{T}\t{name}\t{cell}{cells}\n"
                f"A\t{T}\tpeep\t5\n",
                "wide": f"stay_id\ttime\tpeep\t{name}{more}\nA\t{T}\t5\t{cell}{cells}\n",
            }
            events, why = read_text(text[request.param]).events, report.left_out
        return events[events.variable != "peep"], " ".join(why)

    return run


@pytest.mark.parametrize(
    ("name", "cell", "columns", "reason"),
    [
        ("Creatinine", "24", {"specimen": "Urine"}, "not measured in blood"),
        ("Creatinine (urine) (mg/dL)", "24", {}, "not measured in blood"),
        ("Urine creatinine", "24 mg/dL", {}, "not measured in blood"),
        ("csf_wbc", "3", {}, "not measured in blood"),
        ("pO2, venous", "40", {}, "not arterial"),
        ("pO2 (kPa)", "5", {"Sample type": "VBG"}, "not arterial"),
        ("Creatinine (baseline)", "3 mg/dL", {}, "unknown variable"),
        ("Dialysis (planned)", "yes", {}, "unknown variable"),
        ("Death (28 days)", "yes", {}, "unknown variable"),
        ("PCT (%)", "0.25", {}, "unknown unit"),
        ("Adrenaline (nebulised)", "1", {}, "acts only where it is put"),
        ("Adrenaline", "0.5", {"route": "IM"}, "not an infusion"),
        ("Adrenaline", "1 mg", {}, "not an infusion"),
        ("pO2", "40", {"Type": "VBG"}, "not arterial"),
        ("pO2", "40", {"specimen": "Blood, central line"}, "not arterial"),
        ("Creatinine", "9", {"specimen": "Body fluid"}, "not measured in blood"),
        ("Tobramycin", "300", {"Admin route": "nebules"}, "acts only where it is put"),
        ("antibiotic", "none today", {}, "no usable value"),
        ("antibiotic", "Meropenem - no", {}, "no usable value"),
        ("blood_culture", "unable to obtain", {}, "no usable value"),
        ("Respiratory support", "yes", {}, "no usable value"),
        ("Dopamine", "30 pg/mL", {}, "unknown unit"),
        ("Tobramycin", "300", {"route": "neb"}, "acts only where it is put"),
        ("Vancomycin line lock", "yes", {}, "acts only where it is put"),
        ("antibiotic", "Gentamicin 0.3% eye drops", {}, "acts only where it is put"),
        ("Penicillin allergy", "yes", {}, "unknown variable"),
        ("Meropenem", "planned", {}, "no usable value"),
        ("Potassium infusion", "10", {}, "unknown variable"),
        ("U-Creatinine", "20", {}, "not measured in blood"),
        ("Vancomycin µg", "20", {}, "unknown variable"),
        ("FiO2", "1 L", {}, "unknown unit"),
    ],
)
def test_what_is_not_the_variable_is_left_out_with_a_reason(enter, name, cell, columns, reason):
    events, why = enter(name, cell, **columns)
    assert events.empty
    assert reason in why


@pytest.mark.parametrize(
    ("name", "cell", "columns"),
    [
        *(("Blood culture", word, {}) for word in ("no", "0", "FALSE", "Not done", "nil")),
        *(("antibiotic", word, {}) for word in ("none", "nil", "not given", "Tazocin withheld")),
        ("Meropenem", "0", {}),
        ("Meropenem", "1 g", {"status": "Not Given"}),
        ("Meropenem", "1 g", {"Given": "N"}),
        ("Meropenem", "1 g", {"status": "held"}),
    ],
)
def test_a_no_is_nothing_given_or_taken(enter, name, cell, columns):
    events, why = enter(name, cell, **columns)
    assert events.empty
    assert not why or why.startswith("not given or not taken")


@pytest.mark.parametrize(
    ("name", "cell", "columns", "expected"),
    [
        ("Creatinine, serum", "1.1", {}, [("creatinine", 1.1)]),
        ("Arterial blood pO2 (mmHg)", "80", {}, [("pao2", 80)]),
        ("Lactate (venous)", "4", {}, [("lactate", 4)]),
        ("labs_platelets_103ul", "40", {}, [("platelets", 40)]),
        ("MAP (cuff)", "60", {}, [("map", 60)]),
        ("Blood culture", "yes", {}, [("blood_culture", "pending")]),
        ("Urine culture", "E. coli", {}, [("other_culture", "E. coli")]),
        ("Culture", "neg", {"specimen": "Blood"}, [("blood_culture", "negative")]),
        ("Tazocin 4.5 g IV", "x", {}, [("antibiotic", "piperacillin-tazobactam")]),
        ("Penicillin", "1.2 MU", {"status": "Given"}, [("antibiotic", "penicillin")]),
        ("Meropenem", "R", {}, [("resistant_to", "meropenem")]),
        ("Norad", "0.2", {"status": "stopped"}, [("norepinephrine", 0)]),
        ("Vent mode", "AC/VC", {}, [("ventilation", "invasive")]),
        ("O2 device", "2L NC", {}, [("ventilation", "oxygen")]),
        ("Ventilated (Y/N)", "Y", {}, [("ventilation", "invasive")]),
        ("NIV", "1", {}, [("ventilation", "noninvasive")]),
        ("Room air", "no", {}, [("ventilation", "oxygen")]),
        ("FiO2", "RA", {}, [("fio2", 0.21)]),
        ("GCS", "10T", {}, [("gcs", 10)]),
        ("GCS", "14/15", {}, [("gcs", 14)]),
        ("GCS", "12 (E3 V4 M5)", {}, [("gcs_eye", 3), ("gcs_motor", 5), ("gcs_verbal", 4)]),
        ("GCS", "E2VTM4", {}, [("gcs_eye", 2), ("gcs_motor", 4), ("gcs_verbal", "T")]),
        ("GCS motor", "Obeys commands", {}, [("gcs_motor", 6)]),
        ("GCS eye", "None", {}, [("gcs_eye", 1)]),
        ("GCS eye", "3 - To speech", {}, [("gcs_eye", 3)]),
        ("SpO2", "95% on 2L", {}, [("spo2", 95), ("ventilation", "oxygen")]),
        ("antibiotic", "Meropenem (penicillin allergy)", {}, [("antibiotic", "meropenem")]),
        ("Ceftriaxone", "OD", {}, [("antibiotic", "ceftriaxone")]),
        ("Vancomycin, serum", "15", {}, [("drug_level", "vancomycin")]),
        ("AVPU", "V", {}, [("acvpu", "voice")]),
        *(
            ("Platelets", cell, {}, [("platelets", 40)])
            for cell in ("40 L", "40*", "40 (LL)", "↓40", "40 K/cumm L", "0.4 lakh/cumm")
        ),
        ("Platelets (x10(9)/L)", "less than 10", {}, [("platelets", 10)]),
        ("Temp", "38.5 C", {}, [("temperature", 38.5)]),
        ("Urine", "1.2 L", {}, [("urine", 1200)]),
        ("Urine", "anuric", {}, [("urine", 0)]),
    ],
)
def test_charting_is_understood(enter, name, cell, columns, expected):
    events, why = enter(name, cell, **columns)
    values = events.text.astype(object).fillna(events.value.round(3))
    assert (list(zip(events.variable, values, strict=True)), why) == (expected, "")


@pytest.mark.parametrize(
    ("name", "cell", "columns", "value", "detail"),
    [
        ("Norad (ml/hr)", "6", {}, TRACE_RATE, DOSE_UNKNOWN),
        ("Noradrenaline", "running", {}, TRACE_RATE, DOSE_UNKNOWN),
        ("Norad (ml/hr)", "6", {"Concentration": "4 mg/50 mL"}, 8, NOT_PER_KG),
        ("Noradrenaline 4mg/50ml (ml/h)", "6", {}, 8, NOT_PER_KG),
        ("Noradrenaline (80 mcg/mL)", "6 mL/h", {}, 8, NOT_PER_KG),
        ("Noradrenaline", "6 mL/h (4 mg in 50 mL)", {}, 8, NOT_PER_KG),
        ("Noradrenaline", "4mg/50ml @ 6 ml/h", {}, 8, NOT_PER_KG),
        ("Noradrenaline (Y/N)", "1", {}, TRACE_RATE, DOSE_UNKNOWN),
        ("Meropenem", "1 g IV", {}, 1000, "intravenous"),
        ("Norepinephrine (Levophed) 4 mg/50 mL in D5W infusion", "6 mL/h", {}, 8, NOT_PER_KG),
        ("Noradrenaline 4 mg/4 mL (double strength)", "6 mL/h", {}, TRACE_RATE, DOSE_UNKNOWN),
        ("Vancomycin (oral)", "125", {}, 125, "oral"),
        ("O2 flow", "RA", {}, None, ROOM_AIR),
        ("VA ECMO", "yes", {}, None, VENOARTERIAL),
        ("CRRT", "1", {}, None, CONTINUOUS),
    ],
)
def test_doses_and_marks(enter, name, cell, columns, value, detail):
    event = enter(name, cell, **columns)[0].iloc[0]
    assert event.detail == detail
    assert value is None or event.value == pytest.approx(value)


@pytest.mark.parametrize(
    ("name", "cell", "columns", "expected"),
    [
        ("Creatinine", "4", {"specimen": "Gold top"}, [4]),
        ("Lactate", "4", {"specimen": "Blood, line aspirate"}, [4]),
        ("antibiotic", "Gentamicin top-up for ear infection", {}, ["gentamicin"]),
        ("antibiotic", "Cefazolin", {"route": "saline lock"}, ["cefazolin"]),
        ("antibiotic", "Tazocin + vancomycin", {}, ["piperacillin-tazobactam", "vancomycin"]),
        ("antibiotic", "trimethoprim/sulfamethoxazole", {}, ["trimethoprim-sulfamethoxazole"]),
        ("antibiotic", "meropenem, tobramycin neb", {}, ["meropenem"]),
        ("blood_culture", "E. coli (MIC not done)", {}, ["E. coli (mic not done)"]),
        ("blood_culture", "No organisms isolated", {}, ["negative"]),
        ("blood_culture", "positive", {"Organism": "E. coli"}, ["E. coli"]),
        ("Oxygen device", "yes", {}, ["oxygen"]),
        ("GCS verbal", "1 (intubated)", {}, ["T"]),
        ("Noradrenaline", "0.1-0.3", {}, [TRACE_RATE]),
        ("Noradrenaline (mL)", "6", {}, [TRACE_RATE]),
        ("Noradrenaline", "0.2 (off)", {}, [0]),
        ("Antibiotic 2", "meropenem", {}, ["meropenem"]),
        ("Noradrenaline", "0.2 gamma", {}, [TRACE_RATE]),
    ],
)
def test_a_true_row_is_kept_whatever_words_it_holds(enter, name, cell, columns, expected):
    events, _ = enter(name, cell, **columns)
    assert events.text.astype(object).fillna(events.value).tolist() == expected


def test_a_rows_unit_does_not_hide_a_qualifier():
    batch = fed([{"variable": "Bilirubin (direct/conjugated)", "value": 4, "unit": "mg/dL"}])
    assert (batch.rows, len(batch.rejected)) == ([], 1)


def test_a_column_of_noughts_and_ones_is_no_dose_unless_it_has_a_unit(read_text):
    text = f"stay_id,time,Noradrenaline\nA,{T},1\nB,{T},0\n"
    assert read_text(text).events.value.tolist() == [TRACE_RATE, 0]
    assert read_text(text, units={"norepinephrine": "mcg/kg/min"}).events.value.tolist() == [1, 0]


def test_a_bag_that_is_due_stops_nothing_and_a_transfusion_is_no_count(read_text, said):
    rows = ["Noradrenaline,0.2,given", "Noradrenaline,0.3,due", "Platelets,1,given"]
    text = "stay_id,time,drug,dose,status\n" + "".join(f"A,{T},{row}\n" for row in rows)
    assert said(read_text(text)) == [("norepinephrine", 0.2)]


@pytest.mark.parametrize(
    ("header", "word"), [("Source", "urine"), ("Action", "none"), ("Route", "oral")]
)
def test_a_wide_tables_column_about_something_else_drops_nothing(read_text, said, header, word):
    text = f"stay_id,time,temp,{header},lactate,noradrenaline\nA,{T},38,{word},4,0.2\n"
    assert said(read_text(text)) == [("lactate", 4), ("norepinephrine", 0.2), ("temperature", 38)]


@pytest.mark.parametrize(("header", "word"), [("Form", "eye drops"), ("Action", "Not given")])
def test_a_list_of_doses_may_name_its_route_or_status_vaguely(read_text, said, header, word):
    text = f"stay_id,time,drug,dose,{header}\nA,{T},Gentamicin,1,{word}\nA,{T},Meropenem,500,\n"
    assert said(read_text(text)) == [("antibiotic", "meropenem")]


def test_a_fed_drug_runs_while_its_unit_is_awaited():
    doubtful = {"variable": "norepinephrine", "value": 8}
    batch = fed([doubtful])
    assert "unit needed" in batch.rejected[0]["reason"]
    assert score(cohort_of(batch.rows)).sofa_cardiovascular.tolist() == [3]
    again = fed([doubtful | {"unit": "mcg/min"}, {"variable": "weight", "value": 40}])
    assert score(cohort_of(batch.rows + again.rows)).sofa_cardiovascular.tolist() == [4]
    withdrawn = fed([doubtful | {"status": "retracted"}, {"variable": "peep", "value": 5}])
    assert cohort_of(batch.rows + withdrawn.rows).events.variable.tolist() == ["peep"]


def test_one_route_in_a_wide_row_is_the_antibiotics(read_text, said):
    cohort = read_text(f"stay_id,time,Norad,Antibiotic,Route\nA,{T},0.2,cipro,PO\n")
    assert said(cohort) == [("antibiotic", "ciprofloxacin"), ("norepinephrine", 0.2)]


def test_a_pump_asks_for_its_concentration_and_is_never_read_as_a_dose(read_text, report):
    cohort = read_text(f"stay_id,time,Norad (ml/hr)\nA,{T},6\n")
    assert cohort.events.detail.tolist() == [DOSE_UNKNOWN]
    assert "concentration" in report.notes[0]
    assert "--unit" not in report.describe()


def test_an_amount_over_a_period_is_a_rate(read_text):
    text = f"stay_id,time,end,variable,value,unit\nA,{T},2024-03-14 10:00,norad,1.2,mg\n"
    assert read_text(text).events.value.tolist() == pytest.approx([10])


@pytest.mark.parametrize(
    ("header", "volumes"),
    [
        ("Urine (mL/h)", [10, 80, 30]),
        ("Urine (mL/kg/h)", [500, 4000, 1500]),
        ("IV fluid (mL/h)", [10, 10, 10, 10, 20, 0]),
    ],
)
def test_a_flow_stands_for_the_hours_between_its_rows(read_text, header, volumes):
    rows = ("08:00,50,10", "12:00,,20", "13:00,,30")
    text = f"stay_id,time,weight,{header}\n" + "".join(f"A,2024-03-14 {row}\n" for row in rows)
    events = read_text(text).events
    assert events.value[events.variable != "weight"].tolist() == volumes
    ran = (events.variable == "iv_fluid") & (events.value > 0)
    assert events.detail[ran].eq("seconds of flow: 3600").all()
    assert events.detail[~ran].isna().all()


def test_a_flow_per_kilogram_needs_a_weight(read_text, report):
    assert read_text(f"stay_id,time,HR,Urine (mL/kg/h)\nA,{T},80,0.4\n").variables == {"heart_rate"}
    assert report.left_out["flow per kilogram, but no weight"].count == 1


@pytest.mark.parametrize(
    ("variable", "ordinary", "doubtful", "unit"),
    [
        ("bilirubin", 2.5, 15, "umol/L"),
        ("norepinephrine", 0.8, 6, "mcg/min"),
        ("norepinephrine", 0.8, 16, "mcg/min"),
        ("pao2", 55, 11, "kPa"),
    ],
)
def test_a_feed_asks_for_a_unit_only_where_it_matters(variable, ordinary, doubtful, unit):
    rows = [{"variable": variable, "value": value} for value in (ordinary, doubtful)]
    batch = fed([*rows, {"variable": "platelets", "value": 4}])
    (rejected,) = batch.rejected
    assert (batch.accepted, rejected["row"]) == (2, 2)
    assert f"unit={variable}={unit}" in rejected["reason"]
    assert not fed(rows[1:], units={variable: unit}).rejected


def test_a_feed_takes_a_high_bilirubin_with_its_unit():
    assert fed([{"variable": "bilirubin", "value": 15, "unit": "mg/dL"}]).rows[0].value == 15


def test_retracting_a_urine_result_leaves_the_blood_one(said):
    row = {"variable": "creatinine", "value": 3}
    batch = fed([row, {"variable": "creatinine", "specimen": "urine", "status": "retracted"}])
    assert said(cohort_of(batch.rows)) == [("creatinine", 3)]


def test_a_long_run_of_flags_is_judged_at_once(enter):
    assert enter("Platelets", "40" + "*" * 100 + "x")[0].empty


@pytest.mark.parametrize(("specimen", "counts"), [("venous blood", False), ("urine", True)])
def test_a_specimen_beside_a_culture_can_still_show_a_venous_gas(read_text, specimen, counts):
    cohort = read_text(f"stay_id,time,specimen,culture,pO2\nA,{T},{specimen},negative,40\n")
    assert ("pao2" in cohort.variables) == counts


@pytest.mark.parametrize(
    ("stop", "ends"),
    [
        ("5,meropenem,,,stopped", [5, 48]),
        ("5,Meronem 1 g,,IV,discontinued", [5, 48]),
        ("0,meropenem,9,IV,stopped", [9, 9, 48]),
        ("5,meropenem,,,not given", [48, 48]),
        ("50,meropenem,,,stopped", [48, 48]),
        ("5,vancomycin,,oral,stopped", [48, 48]),
    ],
)
def test_a_stopped_order_ends_the_earlier_ones_of_its_drug(read_text, stop, ends):
    lines = ("0,meropenem,48,IV,", "1,vancomycin,48,IV,", stop)
    header = "stay_id,variable,hour,value,end,route,status\n"
    cohort = read_text(header + "".join(f"A,antibiotic_order,{line}\n" for line in lines))
    hours = (cohort.events.end - cohort.stays.admitted[0]).dt.total_seconds() / 3600
    assert hours.tolist() == ends


@pytest.mark.parametrize(
    ("later", "ends"),
    [
        (("6,48,,,o2", "7,,stopped,,o1"), [7, 48]),
        (("1,30,corrected,2,o1", "7,,stopped,,o1"), [7]),
        (("1,,stopped,6,o1",), [6]),
        (("1,,stopped,6,",), [6]),
        (("6,,stopped,,", "6,48,,,"), [6, 48]),
        (("7,,stopped,,its own",), [7]),
    ],
)
def test_a_stop_ends_the_order_that_it_means(read_text, later, ends):
    header = "stay_id,variable,value,hour,end,status,known_at,event_id\n"
    lines = (f"A,antibiotic_order,meropenem,{line}\n" for line in ("1,48,,,o1", *later))
    cohort = read_text(header + "".join(lines))
    hours = (cohort.events.end - cohort.stays.admitted[0]).dt.total_seconds() / 3600
    assert hours.tolist() == ends
