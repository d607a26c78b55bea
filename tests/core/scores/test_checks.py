import numpy as np
import pytest

from core.concepts.antibiotics import ANTIBIOTICS
from core.concepts.organisms import KNOWN_DRUGS, Activity, activity, organisms_in
from core.concepts.variables import VARIABLES
from core.records import Cohort
from core.scores.checks import Sign, cannot_run, checks, findings
from core.scores.critical import Limit
from core.scores.hourly import as_known
from core.scores.recent import begun_supports, new_critical
from tests.charts import chart

SEPTIC = "1 heart_rate 138; 1 map 58; 1 temperature 39.6; 1 lactate 5.8"
AUREUS = "0 blood_culture Staph.aureus"
CEFAZOLIN = f"{AUREUS}; 1 antibiotic cefazolin"
SKIN = "blood_culture Staphylococcus-epidermidis"


def view(notes, **facts):
    return as_known(chart(*notes.split(";"), **facts))


def at_the_end(table):
    return [name for name in table if table[name].iloc[-1]]


@pytest.mark.parametrize(
    ("check", "notes", "holds"),
    [
        ("untreated_sepsis", SEPTIC, True),
        ("untreated_sepsis", f"{SEPTIC}; 0 antibiotic meropenem", False),
        ("untreated_sepsis", f"{SEPTIC}; 0 antibiotic vancomycin detail=oral", True),
        ("untreated_sepsis", f"{SEPTIC}; 0 antibiotic meropenem known=3", True),
        ("untreated_sepsis", f"{SEPTIC}; 0 antibiotic fluconazole", True),
        ("untreated_sepsis", f"{SEPTIC}; 0 antibiotic Rifaximin-550", True),
        ("untreated_sepsis", f"{SEPTIC}; 0 antibiotic erythromycin; {AUREUS}", True),
        ("untreated_sepsis", f"{SEPTIC}; 0 antibiotic bactrim detail=oral; {AUREUS}", True),
        ("untreated_sepsis", f"{SEPTIC}; 0 antibiotic bactrim detail=intravenous", False),
        ("untreated_sepsis", f"{SEPTIC}; 0 antibiotic micafungin; 0 blood_culture Candida", False),
        ("untreated_sepsis", f"{SEPTIC}; 0 comfort_care yes", False),
        ("untreated_sepsis", "0 heart_rate 120; 0 temperature 39; 0 map 80", False),
        ("untreated_sepsis", "0 heart_rate 120; 0 temperature 38.2; 0 map 60", False),
        ("untreated_sepsis", "0 heart_rate 120; 0 temperature 35.4; 0 inr 1.6", True),
        ("untreated_sepsis", "0 temperature 39; 6 heart_rate 120; 6 map 60", True),
        ("untreated_sepsis", "0 temperature 39; 6.5 heart_rate 120; 6.5 map 60", False),
        ("untreated_sepsis", "0 blood_culture pending; 1 lactate 4", True),
        ("untreated_sepsis", "0 blood_culture pending; 0.9 lactate 4", False),
        ("untreated_sepsis", "0 blood_culture pending; 24 phenylephrine 1", True),
        ("untreated_sepsis", "0 blood_culture pending; 24.5 phenylephrine 1", False),
        ("no_culture", "0 antibiotic meropenem; 3 map 60", True),
        ("no_culture", "0 antibiotic meropenem; 3 map 80", False),
        ("no_culture", "0 antibiotic meropenem; 20 antibiotic meropenem; 25 map 60", False),
        ("no_culture", "0 antibiotic meropenem; 2 blood_culture pending; 3 map 60", False),
        ("no_culture", "0 blood_culture negative; 24 antibiotic meropenem; 25 map 60", False),
        ("no_culture", "0 blood_culture negative; 25 antibiotic meropenem; 25 map 60", True),
        (
            "no_culture",
            "0 other_culture pending detail=MRSA_screen; 1 antibiotic meropenem; 3 map 60",
            True,
        ),
        ("lactate_not_repeated", "0 lactate 2.1; 6.5 map 80", True),
        ("lactate_not_repeated", "0 lactate 2.1; 30 map 80", True),
        ("lactate_not_repeated", "0 lactate 2.1; 6 map 80", False),
        ("lactate_not_repeated", "0 lactate 2; 7 map 80", False),
        ("lactate_not_repeated", "0 lactate 5; 1 lactate 1; 9 map 80", False),
        ("culture_not_covered", AUREUS, True),
        ("culture_not_covered", f"{AUREUS} known=5; 4 map 80", False),
        ("culture_not_covered", f"{AUREUS}; 1 antibiotic cefazolin", False),
        ("culture_not_covered", f"{AUREUS}; 1 antibiotic fluconazole", True),
        ("culture_not_covered", f"{AUREUS}; 1 antibiotic daptomycin; 27 map 80", False),
        ("culture_not_covered", f"{AUREUS}; 1 antibiotic daptomycin; 30 map 80", True),
        ("culture_not_covered", f"{AUREUS}; 1 antibiotic daptomycin end=9; 11 map 80", True),
        ("culture_not_covered", f"{AUREUS}; 0 resistant_to oxacillin; 1 antibiotic cefepime", True),
        (
            "culture_not_covered",
            f"{AUREUS}; 0 resistant_to cefazolin known=9; 1 antibiotic cefazolin",
            False,
        ),
        (
            "culture_not_covered",
            f"{AUREUS}; 0 blood_culture E.coli; 1 antibiotic vancomycin",
            True,
        ),
        ("culture_not_covered", f"0 {SKIN}", False),
        ("culture_not_covered", f"0 {SKIN}; 1 {SKIN}", True),
        ("culture_not_covered", f"0 blood_culture Gram-positive; 0 {SKIN} known=5; 4 map 80", True),
        (
            "culture_not_covered",
            f"0 blood_culture Gram-positive; 0 {SKIN} known=5; 5 map 80",
            False,
        ),
        ("culture_not_covered", f"0 {SKIN}/E.coli", True),
        ("culture_not_covered", f"0 {SKIN}-E.coli", True),
        ("culture_not_covered", f"0 {SKIN},Roseomonas", True),
        ("culture_not_covered", f"0 {SKIN}; 1 blood_culture CoNS", True),
        ("culture_not_covered", f"0 blood_culture GPC; 0 {SKIN} known=5; 5 map 80", False),
        ("culture_not_covered", f"0 blood_culture GNR; 0 {SKIN} known=5; 5 map 80", True),
        ("culture_not_covered", f"{CEFAZOLIN}; 0 resistant_to methicillin", True),
        ("culture_not_covered", f"{CEFAZOLIN}; 0 resistant_to oxacillin detail=S._aureus", True),
        ("culture_not_covered", f"{CEFAZOLIN}; 0 resistant_to oxacillin detail=CoNS", False),
        ("culture_not_covered", f"{AUREUS}; 1 antibiotic cefazolin end=1.5; 7 map 80", False),
        ("culture_not_covered", f"{AUREUS}; 1 antibiotic_order cefazolin end=2; 7 map 80", True),
        ("culture_not_covered", "0 blood_culture incubating", False),
        ("culture_not_covered", "0 blood_culture Roseomonas", True),
        ("cover_unknown", "0 blood_culture Roseomonas; 1 antibiotic meropenem", True),
        ("cover_unknown", f"{AUREUS}; 0 intermediate_to cefazolin; 1 antibiotic cefazolin", True),
        ("cover_unknown", f"{AUREUS}; 1 antibiotic cefazolin", False),
        ("culture_not_covered", f"{AUREUS}; 1 antibiotic erythromycin", True),
    ],
)
def test_when_a_check_holds(check, notes, holds):
    assert checks(view(notes), VARIABLES)[check].iloc[-1] == holds


def test_chronic_dialysis_is_no_failing_organ():
    notes = "0 heart_rate 120; 0 temperature 39; 0 creatinine 6"
    assert at_the_end(checks(view(notes), VARIABLES)) == ["untreated_sepsis"]
    assert at_the_end(checks(view(notes, chronic_dialysis=1), VARIABLES)) == []


def test_a_finding_gives_what_the_record_shows_and_lacks():
    hourly = view(f"{SEPTIC}; {AUREUS}; 2 spo2 95")
    sepsis, culture = findings(hourly, 2, VARIABLES)
    assert sepsis.lacks == culture.lacks == "antibiotic running"
    assert [sign.name for sign in sepsis.shows] == [
        *("temperature", "sirs", "blood_culture", "map", "lactate")
    ]
    assert sepsis.shows[-1] == Sign("lactate", pytest.approx(5.8), 1)
    assert [(one.drawn_hours_ago, one.drugs) for one in culture.isolates] == [(2, {})]
    (sepsis,) = findings(view(f"{SEPTIC}; 0 antibiotic erythromycin"), 1, {"antibiotic"})
    assert sepsis.lacks == "antibiotic running other than erythromycin"


def test_a_check_cannot_run_where_the_source_lacks_its_record():
    assert cannot_run({"antibiotic_order", "lactate"}) == {
        "culture_not_covered": "blood cultures",
        "cover_unknown": "blood cultures",
        "no_culture": "cultures",
    }
    stays = [
        chart(*SEPTIC.split(";"), stay="silent", site="X"),
        chart(*SEPTIC.split(";"), stay="missed", site="Y"),
        chart("0 antibiotic meropenem", stay="treated", site="Y"),
    ]
    hourly = as_known(Cohort.joined(stays))
    assert checks(hourly).untreated_sepsis[hourly.last_rows].tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("organism", "drug", "expected"),
    [
        ("Gram-negative rods", "vancomycin", Activity.INTRINSIC),
        ("Gram-negative rods", "metronidazole", Activity.INTRINSIC),
        ("Bacteroides fragilis group", "metronidazole", Activity.EXPECTED),
        ("Pseudomonas aeruginosa", "ceftriaxone", Activity.INTRINSIC),
        ("Pseudomonas aeruginosa", "cefepime", Activity.EXPECTED),
        ("Stenotrophomonas (xanthomonas) maltophilia", "meropenem", Activity.INTRINSIC),
        ("Enterococcus sp.", "cefepime", Activity.INTRINSIC),
        ("Enterobacteriaceae", "cefazolin", Activity.EXPECTED),
        ("Klebsiella aerogenes", "cefazolin", Activity.INTRINSIC),
        ("Candida albicans", "meropenem", Activity.INTRINSIC),
        ("Positive for methicillin resistant staph aureus", "meropenem", Activity.RESISTANT),
        ("MRSA", "ceftaroline", Activity.EXPECTED),
        ("VRE", "vancomycin", Activity.RESISTANT),
        ("ESBL E. coli", "cefotaxime", Activity.RESISTANT),
        ("E. coli ESBL", "cefepime", Activity.RESISTANT),
        ("E. coli, non-ESBL", "ceftriaxone", Activity.EXPECTED),
        ("S. aureus (MRSA not detected)", "cefazolin", Activity.EXPECTED),
        ("Staph aureus, mecA detected", "cefazolin", Activity.RESISTANT),
        ("MSSA", "ampicillin", Activity.INTRINSIC),
        ("Enterococcus faecium, vanA detected", "vancomycin", Activity.RESISTANT),
        ("Klebsiella pneumoniae KPC", "cefepime", Activity.RESISTANT),
        ("Klebsiella pneumoniae KPC", "ceftazidime-avibactam", Activity.EXPECTED),
        ("Carbapenem-resistant Acinetobacter", "imipenem", Activity.RESISTANT),
        ("Ps. aeruginosa", "ertapenem", Activity.INTRINSIC),
        ("Gram -ve bacilli", "vancomycin", Activity.INTRINSIC),
        ("Gram (+) cocci", "vancomycin", Activity.EXPECTED),
        ("Gram - positive cocci", "vancomycin", Activity.EXPECTED),
        ("Escherichia coli", "nitrofurantoin", Activity.INTRINSIC),
        ("Escherichia coli", "unnamed antibiotic", Activity.UNKNOWN),
        ("Mycobacterium avium complex", "meropenem", Activity.UNKNOWN),
    ],
)
def test_what_an_organism_resists_by_nature(organism, drug, expected):
    assert activity(organism, drug, {}) == expected


def test_the_table_of_organisms_knows_every_antibiotic_and_no_other():
    assert ANTIBIOTICS.keys() == KNOWN_DRUGS


def test_a_result_may_name_two_organisms():
    assert organisms_in("Gram-negative rods, yeast") == ["Gram-negative rods", "Yeast"]
    assert organisms_in("E. coli and Klebsiella") == ["E. coli", "Klebsiella"]
    assert organisms_in("E. coli; Roseomonas") == ["E. coli", "Roseomonas"]
    assert organisms_in("Mrsa+e. coli") == ["MRSA", "E. coli"]
    assert organisms_in("E. coli, esbl, enterococcus") == ["E. coli, ESBL", "Enterococcus"]
    assert organisms_in("Mrsa not detected") == []
    for one in ("Staphylococcus, coagulase negative", "Gram-positive cocci in pairs and chains"):
        assert organisms_in(one) == [one]


@pytest.mark.parametrize(
    ("notes", "expected"),
    [
        ("0 map 45", []),
        ("0 map 45; 0 sbp 60", []),
        ("0 map 45; 0.1 map 45", []),
        ("0 map 45; 0.25 map 45", ["map"]),
        ("0 map 58; 0.5 map 58", []),
        ("0 map 58; 1 map 58", ["map"]),
        ("0 map 45; 0 map 80; 1 map 45; 1 map 80", ["map"]),
        ("0 map 45; 0.5 map 80; 1 map 45", []),
        ("0 map 45; 1.5 sodium 140", ["map"]),
        ("0 map 45 known=5; 1 map 45", []),
        ("0 map 45; 0 heart_rate 150", ["map", "heart_rate"]),
        (SEPTIC, ["map", "lactate"]),
        ("0 potassium 7", ["potassium"]),
        ("0 platelets 10; 11 map 80", ["platelets"]),
        ("0 platelets 10; 12 platelets 9", []),
        ("0 lactate 5; 1 lactate 1; 14 lactate 5", ["lactate"]),
        ("0 lactate 4.5; 10 lactate 4.5; 20 lactate 4.6", []),
        ("0 lactate 4.5; 10 lactate 4.5; 20 lactate 9", ["lactate"]),
        ("0 lactate 4.5; 10 lactate 4.5; 20 lactate 9; 23 lactate 6", ["lactate"]),
        ("0 lactate 9; 10 lactate 7; 20 lactate 5", []),
        ("0 potassium 7; 6 potassium 4; 14 potassium 2.7", ["potassium"]),
        ("; ".join(f"{hour} map 57" for hour in range(16)), []),
        ("; ".join(f"{hour} map {57 if hour < 15 else 35}" for hour in range(16)), ["map"]),
        ("0 hemoglobin 6.9; 20 spo2 87", []),
        ("0 gcs 6", ["gcs"]),
        ("0 gcs 6; 0 ventilation invasive", []),
        ("0 acvpu unresponsive", ["acvpu"]),
    ],
)
def test_which_critical_values_are_new_and_confirmed(notes, expected):
    assert at_the_end(new_critical(view(notes))) == expected


def test_a_ward_has_its_own_limits():
    hourly = view("0 map 63; 1 map 63")
    assert at_the_end(new_critical(hourly, (Limit("map", below=65),))) == ["map"]


def test_a_support_is_news_for_six_hours():
    begun = begun_supports(view("0 map 70; 2 phenylephrine 1; 12 map 70"))
    assert np.flatnonzero(begun.vasopressor).tolist() == [2, 3, 4, 5, 6, 7]
    assert not begun.ventilation.any()
