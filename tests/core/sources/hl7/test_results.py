from itertools import permutations

import pytest

from core.sources.hl7.translation import translate
from tests.core.sources.hl7.sending import adt, as_stays, at, obr, obx, oru, pid, ras, rxa, said

HEART = "147842^MDC_ECG_HEART_RATE^MDC"
NOREPINEPHRINE = "7512^^RXNORM"
CULTURE = "600-7^Blood culture^LN"
REPORT = ("Source: left arm", "S. aureus not isolated", "Culture: No growth", "FINAL 03/06/2024")
ONE = [("creatinine", 1)]
CASES = {
    "UCUM": (oru(obr(), obx(88.4, unit="umol/L^micromole per litre^UCUM")), ONE),
    "a unit by its text": (oru(obr(), obx(88.4, unit="U17^µmol/L^L")), ONE),
    "LOINC as the alternate": (oru(obr(), obx(1, "K7^Krea^L^2160-0^^LN")), ONE),
    "local text": (oru(obr(), obx(88.4, "K7^Creatinine^L", "UMOLL")), ONE),
    "a local code like LOINC's": (oru(obr(), obx(1, "2160-0^Zinc^99LAB")), []),
    "a local code like a name": (oru(obr(), obx(1, "CREA^Creatinine clearance^L")), []),
    "LOINC of urine": (oru(obr(), obx(9, "2161-8^Creatinine^LN")), []),
    "urine in OBR-15": (oru(obr(f15="UR"), obx(9, "^Creatinine")), []),
    "urine in SPM": (oru(obr(), obx(9), "SPM|1|||122575003^^SCT", obr(order="O2"), obx(1)), ONE),
    "SPM first": (
        oru("SPM|1|||UR", obr(), obx(9), "SPM|2|||SER", obr(order="O2"), obx(1), type="OUL^R22"),
        ONE,
    ),
    "a urine panel": (oru(obr(code="^Urine chemistry"), obx(9, "^Creatinine"), obx(1)), ONE),
    "a venous gas": (
        oru(obr(code="^Venous blood gas", f15="BLD"), obx(40, "^pO2"), obx(3, "^Lactate")),
        [("lactate", 3)],
    ),
    "venous by the analyser": (
        oru(obr(), obx(40, "^pO2"), obx("Venous", "^Sample type", kind="ST")),
        [],
    ),
    "an arterial gas": (oru(obr(f15="BLDA"), obx(8, "11556-8^^LN", "kPa")), [("pao2", 60.005)]),
    "MDC numbers": (
        oru(obr(), obx(98.6, "150344^^MDC", "266560^^MDC", "R")),
        [("temperature", 37)],
    ),
    "a number that is not MDC's": (oru(obr(), obx(37, "150344^^L")), []),
    "a monitor's gap": (
        oru(obr(), obx(80, HEART, status="R"), obx("", "149530^^MDC", status="X")),
        [("heart_rate", 80)],
    ),
    "structured": (oru(obr(), obx("^120^/^80", "^BP", kind="SN")), [("dbp", 80), ("sbp", 120)]),
    "coded": (
        oru(
            obr(),
            obx("LA6566-9^^LN", "9268-4^^LN", kind="CWE"),
            obx("7^SIMV^L", "184352^^MDC", kind="CE"),
        ),
        [("gcs_motor", 5), ("ventilation", "invasive")],
    ),
    "a drug's name": (
        oru(obr(), obx(15, "^Vancomycin"), obx(15, "^Gentamicin", "mg/L")),
        [("drug_level", "gentamicin")],
    ),
    "an order": (oru("ORC|NW", "RXE||^Meropenem|1||g", type="RDE^O11"), []),
    "only ordered": (ras("RXE||^Meropenem|1||g", "RXR|IV"), []),
    "a dose": (ras(rxa("^Meropenem", 1, "g"), "RXR|IV"), [("antibiotic", "meropenem")]),
    "eye drops": (
        ras(rxa("^Gentamicin", 1, "mg"), "RXR|OP", rxa("^Meropenem", 1, "g"), "RXR|IV"),
        [("antibiotic", "meropenem")],
    ),
    "refused": (ras(rxa("^Meropenem", 1, "g", f20="RE"), rxa("^Cefepime", 1, "g", f9="^Held")), []),
    "deleted": (ras(rxa("^Meropenem", 1, "g"), rxa("^Meropenem", 1, "g", f21="D")), []),
    "a rate": (ras(rxa(NOREPINEPHRINE, 0.2, "ug/kg/min")), [("norepinephrine", 0.2)]),
    "a rate by RXA-12": (ras(rxa(NOREPINEPHRINE, 0.6, "mg", f12="H1")), [("norepinephrine", 10)]),
    "a rate put right": (
        ras(rxa(NOREPINEPHRINE, 2, "ug/kg/min"), rxa(NOREPINEPHRINE, 0.2, "ug/kg/min", f21="U")),
        [("norepinephrine", 0.2)],
    ),
    "a mixture": (
        ras("RXC|B|^Dextrose 5%|50|mL", "RXC|A|^Noradrenaline|3|mg", rxa("^Syringe", 10, "mL/h")),
        [("norepinephrine", 10)],
    ),
    "stopped": (ras(rxa(NOREPINEPHRINE, 0.2, "ug/kg/min", f9="^Stopped")), [("norepinephrine", 0)]),
    "a push": (ras(rxa("^Epinephrine", 1, "mg"), "RXR|IV"), []),
    "no time but the message's": (oru(obx(1)), ONE),
    "LOINC with no system": (oru(obr(), obx(1, "2160-0"), obx(9, "2161-8^Creatinine")), ONE),
    "a caret in a unit": (oru(obr(), obx(9, "^WBC", "10^9/L")), [("wbc", 9)]),
    "urine as the site": (oru(obr(f15="^^^Urine, clean catch"), obx(9, "^Creatinine")), []),
    "venous as the site": (oru(obr(f15="Blood^^^Blood, venous"), obx(40, "^pO2")), []),
    "a urinalysis": (oru(obr(code="^UA w/ microscopic"), obx(7, "^pH")), []),
    "an analyser's saturation": (
        oru(obr(code="^ABG"), obx(90, "^O2 Sat"), obx(37, "^Temperature")),
        [("sao2", 90)],
    ),
    "Philips": (oru(obr(), obx(70, "0002-4a07^NBPm^MDIL", "0004-0f20^^MDIL")), [("map", 70)]),
    "marked invalid": (oru(obr(), obx(30, HEART, status="R", f8="INV")), []),
    "a line with no label": (oru(obr(), obx(12, "150019^MDC_PRESS_BLD_MEAN^MDC")), []),
    "deleted with a word": (
        oru(obr(), obx(180, HEART)) + oru(obr(), obx("Deleted", HEART, status="D", kind="ST")),
        [],
    ),
    "a second final": (oru(obr(), obx(5)) + oru(obr(), obx(1, f4=1)), ONE),
    "a report's other lines": (
        oru(obr(code=CULTURE), *(obx(line, CULTURE, kind="TX") for line in REPORT)),
        [("blood_culture", "negative"), ("blood_culture", "pending")],
    ),
    "a test for one organism": (
        oru(obr(code=CULTURE), obx("Not detected", "^Candida albicans identified", kind="ST")),
        [("blood_culture", "pending")],
    ),
    "an organism as the result": (
        oru(obr(code="^C Blood"), obx("Escherichia coli", "^Result", kind="ST")),
        [("blood_culture", "Escherichia coli"), ("blood_culture", "pending")],
    ),
    "two drugs with no codes": (
        ras(rxa("^Meropenem", 1, "g"), rxa("^Cefepime", 2, "g"), rxa("^Cefepime", 2, "g", f21="D")),
        [("antibiotic", "meropenem")],
    ),
    "not given": (ras(rxa("^Meropenem", 1, "g", f9="^Not Given")), []),
    "a remark": (
        ras(rxa(NOREPINEPHRINE, 0.2, "ug/kg/min", f9="^Do not stop")),
        [("norepinephrine", 0.2)],
    ),
    "an amount of 0": (ras(rxa(NOREPINEPHRINE, 0, "mL")), [("norepinephrine", 0)]),
    "a new bag as the old one ends": (
        ras(rxa(NOREPINEPHRINE, "", "", f9="^End Bag"), rxa(NOREPINEPHRINE, 0.2, "ug/kg/min")),
        [("norepinephrine", 0.2)],
    ),
    "stopped in the same minute": (
        ras(rxa(NOREPINEPHRINE, 9, "ug/min"), rxa(NOREPINEPHRINE, "", "", f9="^Infusion stopped")),
        [("norepinephrine", 0)],
    ),
    "a new order before the old one ends": (
        ras(
            *(rxa(NOREPINEPHRINE, 5, "ug/min"), "ORC|RE||D2", rxa(NOREPINEPHRINE, 6, "ug/min", 10)),
            *("ORC|RE||D1", rxa(NOREPINEPHRINE, 0, "ug/min", 11)),
            *("ORC|RE||D2", rxa(NOREPINEPHRINE, 0, "ug/min", 12)),
        ),
        [("norepinephrine", 0), ("norepinephrine", 5), ("norepinephrine", 6)],
    ),
    "a rare organism": (
        oru(obr(code=CULTURE), obx("Wohlfahrtiimonas chitiniclastica", CULTURE, kind="ST")),
        [("blood_culture", "Wohlfahrtiimonas chitiniclastica"), ("blood_culture", "pending")],
    ),
    "a bag that is checked": (ras(rxa("^Saline 0.9%", 500, "mL", f9="^Rate Verify")), []),
    "a dose moved": (
        ras(rxa("^Meropenem", 1, "g", f2=2), rxa("^Meropenem", 1, "g", 10, f2=2, f21="U")),
        [("antibiotic", "meropenem")],
    ),
    "a bag": (ras(rxa("^Sodium chloride 0.9%", 500, "mL"), "RXR|IV"), [("iv_fluid", 500)]),
}


def test_what_each_message_means(read_file):
    cohort = read_file(
        *as_stays({name: [adt("A01", 8), sent] for name, (sent, _) in CASES.items()})
    )
    assert {name: said(cohort, name) for name in CASES} == {n: c[1] for n, c in CASES.items()}


def version(value, status, reported, hour=9, **visit):
    return oru(obr(hour, reported=reported), obx(value, status=status), **visit)


@pytest.mark.parametrize(
    ("versions", "stand"),
    [
        ([version(1, "P", 9.5), version(2, "F", 10)], [2]),
        ([version(1, "F", 10), version(2, "C", 11), version(3, "C", 12)], [3]),
        ([version(1, "F", 10), version(2, "C", 11, hour=8.5, visit="")], [2]),
        ([version(1, "F", 10), version("", "D", 11)], []),
        ([version(1, "P", 10), version("Cancelled", "F", 11)], []),
        ([oru(obr(), obx(1)), oru(obr(f25="C"), obx(2))], [2]),
        ([version(1, "F", 10), version(1, "W", 11), version(2, "F", 12)], [2]),
        ([version(1, "F", 10), version("haemolysed", "C", 11)], []),
        ([version(1, "F", 10), version(2, "F", 11, 10), version(3, "C", 12, 10)], [1, 3]),
    ],
)
def test_the_last_version_stands_in_any_order(read_file, versions, stand):
    orders = {
        f"order {n}": (adt("A01", 8), *one, *one) for n, one in enumerate(permutations(versions))
    }
    cohort = read_file(*as_stays(orders))
    assert all([value for _, value in said(cohort, name)] == stand for name in orders)


def test_one_patients_correction_leaves_anothers_value(read_file):
    other = pid("P2")
    cohort = read_file(
        adt("A01", 8),
        adt("A01", 8, who=other, visit="V2"),
        oru(obr(), obx(80, HEART), obx(1), visit=""),
        oru(obr(), obx(90, HEART, status="C"), obx(2, status="C"), who=other, visit=""),
    )
    assert said(cohort) == [("creatinine", 1), ("heart_rate", 80)]


def test_a_culture_is_known_step_by_step(read_file):
    def reported(hour, *segments):
        return oru(obr(code=CULTURE, reported=hour, f25="P"), *segments)

    stain = "664-3^Gram stain^LN"
    cohort = read_file(
        adt("A01", 8),
        reported(10, obx("No organisms seen", stain, kind="TX")),
        reported(12, obx("No white cells\\.br\\Gram negative rods", stain, kind="TX", f4=2)),
        reported(
            20,
            obx("112283007^Escherichia coli^SCT", CULTURE, kind="CWE", f4=1),
            obx("3092008^Staphylococcus aureus^SCT", CULTURE, kind="CWE", f4=2),
            obx("Telephoned to the ward at noon", CULTURE, kind="TX", f4=3),
            obr(code="^Sensitivities", order="O2", reported=22, f26="600-7&&LN^1"),
            obx(">=^32", "28-1^Ampicillin [Susceptibility] by MIC^LN", "ug/mL", kind="SN", f8="R"),
            obx("S", "^Meropenem", kind="ST"),
        ),
    )
    assert said(cohort.known_after(3)) == [("blood_culture", "pending")]
    assert said(cohort.known_after(5))[0] == ("blood_culture", "Gram negative rods")
    assert said(cohort) == [
        *(("blood_culture", name) for name in ("Escherichia coli", "Gram negative rods")),
        *(("blood_culture", name) for name in ("Staphylococcus aureus", "pending")),
        ("mic", "ampicillin"),
        ("resistant_to", "ampicillin"),
        ("susceptible_to", "meropenem"),
    ]
    assert set(cohort.events.detail.dropna()) == {"blood", "Escherichia coli"}


def test_a_urine_culture_is_no_blood_culture(read_file):
    sent = oru(obr(code="UC^Urine culture"), obx("^Escherichia coli", "ORG^Organism", kind="CE"))
    assert {variable for variable, _ in said(read_file(sent))} == {"other_culture"}


def test_an_unknown_code_or_drug_can_be_mapped_by_its_label(read_file, report):
    sent = oru(obr(), obx(1, "K7^Kreatin.^L"), obx("South", "W^Ward", kind="ST"))
    sent += adt("A01", 8) + ras(rxa("77^Blutdruckmittel", 0.1, "ug/kg/min"))
    assert read_file(sent).stays.ward.tolist() == ["North"]
    assert "Kreatin., code K7" in report.describe()
    meanings = {"Kreatin., code K7": "creatinine", "Blutdruckmittel, code 77": "norepinephrine"}
    mapped = read_file(sent, corrections=[{"name": n, "means": m} for n, m in meanings.items()])
    assert said(mapped) == [("creatinine", 1), ("norepinephrine", 0.1)]


def test_times_take_the_offset_of_the_header():
    sent = oru(obr(reported=10), obx("<^0.3", kind="SN")).replace(
        at(11).encode(), b"202403011100-0500"
    )
    row = translate(sent).rows[-1]
    assert (row["value"], row["time"]) == ("<0.3", "2024-03-01T09:00:00-05:00")


@pytest.mark.parametrize("written", ["20240301090000.123456Z", "2024-03-01T09:00:00+00:00"])
def test_times_as_scripts_write_them(written):
    assert translate(oru(obx(1, f14=written))).rows[-1]["time"] == "2024-03-01T09:00:00+00:00"
