import json
import random
import re
from collections import Counter

import hl7
import pandas as pd
import pytest

from core.records import Cohort
from core.report import ImportReport
from core.scores.table import score_table
from core.sources.hl7.acks import acknowledge
from core.sources.hl7.faults import INTERNAL, Fault
from core.sources.hl7.feed import read_message
from core.sources.hl7.framing import split
from core.sources.hl7.segments import header_of
from core.sources.hl7.translation import translate
from core.sources.plain.mapping import Mapping
from core.sources.reading import read
from tests.core.sources.hl7.sending import adt, merge, obr, obx, oru, pid, said
from tests.core.sources.hl7.test_results import CASES
from tests.core.sources.hl7.test_visits import STORIES
from tests.hl7_writer import message, messages_of

WARD = "Süd\\T\\West\\X21\\"
PAIR = adt("A01", 8, place=WARD), oru(obr(), obx(88.4, unit="µmol/L"), place=WARD)
BOTH = b"".join(PAIR)
FORMS = {
    "Unix": BOTH.replace(b"\r", b"\n"),
    "Notepad": b"\xef\xbb\xbf" + BOTH.replace(b"\r", b"\r\n\r\n"),
    "UTF-16": BOTH.decode().encode("utf-16"),
    "Windows-1252": BOTH.decode().encode("cp1252"),
    "declared": BOTH.decode().replace("|2.5.1", "|2.5.1||||||8859/15").encode("iso8859-15"),
    "MLLP": b"".join(b"\x0b" + one + b"\x1c\r" for one in PAIR),
    "batch": b"FHS|^~\\&|A\rBHS|^~\\&|A\r" + BOTH + b"BTS|2\rFTS|1",
    "other delimiters": BOTH.translate(bytes.maketrans(b"|^~\\&", b"!@*$%")).replace(b"$T$", b"&"),
    "2.7's fifth delimiter": BOTH.replace(b"^~\\&", b"^~\\&#"),
    "a break within a field": BOTH.replace(b"Odile", b"Od\nile"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_is_read_however_it_was_saved(read_file, form):
    cohort = read_file(FORMS[form], name="export.txt")
    assert (cohort.stays.ward.tolist(), said(cohort)) == (["Süd&West!"], [("creatinine", 1)])


def test_the_declared_character_set_is_used():
    sent = adt("A01", 8, who=pid(f5="Иванова")).decode().replace("|2.5.1", "|2.5.1||||||8859/5")
    assert translate(sent.encode("iso8859-5")).rows[0]["value"] == "Иванова"


def test_a_bad_message_or_segment_is_named_and_costs_nothing_else(read_file, report):
    faulty = oru(
        obr(), obx(2, f14="20241301"), obx(3, f14="2024030125"), obx(4, status="?"), obx(1)
    )
    assert said(read_file(b"MSH|^^^^|\r", faulty))[0] == ("creatinine", 1)
    told = report.describe()
    assert "row 1: one character stands for two delimiters: MSH-2" in told
    assert "row 2: OBX-14 number 2" in told
    assert "unknown result status" in told


def test_no_name_or_record_number_reaches_a_cohort_or_its_report(read_file, report):
    remark = obx("Clotted, told Mrs Quillfeather", kind="ST")
    grown = obx("Yeast, Odile Quillfeather", "600-7^^LN", kind="TX")
    named = obx("Quillfeather", "^Name", kind="ST")
    lost = oru(obr(), obx(1), who=pid("P2^^^GEN^MR"), visit="")
    cohort = read_file(adt("A01", 8, "AL1|1||^Latex"), oru(obr(), remark, grown, named), lost)
    told = cohort.stays.to_csv() + cohort.events.to_csv() + report.describe(5)
    assert not [word for word in ("Quillf", "Odile", "P1", "P2", "1950", "Latex") if word in told]


def test_who_the_patient_is():
    who = pid("123^^^SSA^SS~P1^^^GEN^MR", f5="Quill^Odie^^^^^N~Quillfeather^Odile^M^^^^L")
    sent = adt("A08", 8, "AL1|1||^Latex||Rash", "IAM|1||^Egg|||D", who=who)
    rows = [(r["variable"], r["value"], r.get("status")) for r in translate(sent).rows[:6]]
    assert rows == [
        ("patient_name", "Quillfeather, Odile M", "corrected"),
        ("record_number", "P1", "corrected"),
        ("born", "1950-03-14", "corrected"),
        ("allergy", "all earlier", "retracted"),
        ("allergy", "Latex", None),
        ("allergy", "Egg", "retracted"),
    ]


@pytest.mark.parametrize(
    ("version", "error"),
    [
        ("2.3", "ERR|PV1^1^19^101&no visit number&HL70357"),
        ("2.8", "ERR||PV1^1^19|101^Required field missing^HL70357|E||||no visit number: PV1-19"),
    ],
)
def test_an_error_is_answered_as_its_version_has_it(version, error):
    read = translate(message("ADT^A01", "202403010800", pid(), control_id="7", version=version))
    answer = hl7.parse(acknowledge(read.header, read.faults))
    assert [answer[f"MSH.F{n}"] for n in (3, 5, 9, 12)] == ["ATLAS", "EHR", "ACK", version]
    assert (answer["MSA.F1"], answer["MSA.F2"], str(answer.segment("ERR"))) == ("AE", "7", error)


@pytest.mark.parametrize(("modes", "letter"), [("", "A"), ("|||AL", "A"), ("|||AL|NE", "C")])
def test_enhanced_mode_gets_a_commit_acknowledgement(modes, letter):
    header = header_of(PAIR[0].replace(b"|2.5.1", f"|2.5.1{modes}".encode()))
    answers = (acknowledge(header, faults) for faults in ([], [Fault(INTERNAL, "disk full")]))
    assert [hl7.parse(one)["MSA.F1"] for one in answers] == [f"{letter}A", f"{letter}R"]


def damaged(raw, others, chance):
    raw = bytearray(raw)
    for _ in range(chance.randint(1, 4)):
        start = chance.randrange(len(raw) + 1)
        other = chance.choice(others)
        piece = chance.choice(
            [
                bytes([chance.randrange(256)]),
                chance.choice(b'| ^ ~ \\ & "" 0 - 9999 \\X \\.sp9\\ 1e999 +2400 |C| |D|'.split()),
                b"\r" + chance.choice(other.split(b"\r")) + b"\r",
                other[chance.randrange(len(other)) :][:12],
                b"",
            ]
        )
        raw[start : start + chance.choice([0, 0, 1, 3, 20])] = piece
    return bytes(raw)


def fuzzed(count, seed):
    chance = random.Random(seed)
    sound = [sent for sent, _ in CASES.values()] + [merge(9, "P1", "P2"), *PAIR]
    sound += [one for story, _ in STORIES.values() for one in story]
    return [damaged(chance.choice(sound), sound, chance) for _ in range(count)]


def test_damaged_messages_are_read_or_refused_and_always_answered(read_file):
    messages, codes = fuzzed(1500, seed=1), Counter()
    for raw in messages:
        reading, answer = read_message(raw, Mapping())
        json.dumps(reading)
        assert b"Quillfeather" not in answer.partition(b"\rERR")[2]
        codes[hl7.parse(answer, "latin-1")["MSA.F1"]] += 1
    assert codes.keys() >= {"AA", "AE", "AR"}
    assert len(read_file(b"\r".join(messages), timezone="UTC")) > 10


def test_the_simulated_hospital_needs_no_mapping(data_folder):
    path, report = data_folder / "hl7/simulated-hospital.hl7", ImportReport()
    cohort, raw = read(path, None, report), split(path.read_bytes())
    assert len(cohort) == sum(b"|ADT^A01|" in one for one in raw) == 400
    inpatients = b"".join(one for one in raw if b"PV1|1|I|" in one)
    counts = cohort.events.variable.value_counts()
    for name, text in {
        "platelets": b"^Platelet Count^",
        "heart_rate": b"^MDC_PULS_RATE_NON_INV^",
        "sbp": b"^MDC_PRESS_BLD_NONINV_SYS^",
        "spo2": b"^MDC_PULS_OXIM_SAT_O2^",
        "temperature": b"^MDC_TEMP^",
        "acvpu": b"^AVPU^",
        "fio2": b"^InsOxy^",
    }.items():
        assert counts[name] == inpatients.count(text) > 50
    # The others were taken from outpatients, days before any admission.
    elsewhere = report.left_out["belongs to no stay"].count
    assert counts["creatinine"] > 100
    assert counts["creatinine"] + elsewhere == len(
        re.findall(rb"\^Creatinine[^|]*\|\|[<\d]", b"".join(raw))
    )


def test_every_published_example_is_read(data_folder):
    for path in (data_folder / "hl7/messages").iterdir():
        (raw,) = split(path.read_bytes())
        read = translate(raw)
        assert read.control_id
        assert read.rows or read.unused


def test_mimic_scores_the_same_from_hl7(real_cohort, read_file):
    cohort = real_cohort("mimic-iv-demo").select(["32119961", "39553978"])
    # Of two readings at one moment, a table's order means nothing and the higher comes last.
    events = cohort.events.sort_values(["stay_id", "time", "value"], ignore_index=True)
    expected, found = (
        score_table(one)
        .astype({"stay_id": str})
        .sort_values(["stay_id", "hour"], ignore_index=True)
        for one in (Cohort.of(cohort.stays, events), read_file(*messages_of(cohort)))
    )
    assert len(found) > 100
    pd.testing.assert_frame_equal(found, expected)
