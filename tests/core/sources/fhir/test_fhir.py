import itertools
import json

import pandas as pd
import pytest

from core.errors import AtlasError
from core.report import ImportReport
from core.sources.fhir.feed import check_bundle
from core.sources.reading import read

from .resources import (
    AT,
    LATER,
    NOW,
    PATIENT,
    amount,
    bundle,
    coded,
    encounter,
    fed,
    given,
    observation,
    place,
    values,
)


def test_the_resources_make_one_stay_in_any_order():
    for resources in itertools.permutations([PATIENT, encounter(), observation(encounter=None)]):
        cohort = fed(*resources)
        stay = cohort.stays.iloc[0]
        assert stay[["stay_id", "patient_id", "sex", "age", "ward", "bed"]].tolist() == [
            "e",
            "p",
            "female",
            73,
            "ICU",
            "1",
        ]
        assert (values(cohort), str(stay.admitted)) == ([("creatinine", 1)], "2024-03-14 07:00:00")


def test_components_comparators_and_coded_answers():
    parts = [
        {"code": coded("8480-6"), "valueQuantity": amount(120, "mm[Hg]", unit="torrs")},
        {"code": coded("777-3"), "valueQuantity": amount(20, "10*9/L", comparator="<")},
        {"code": coded("9268-4"), "valueCodeableConcept": coded("LA6566-9")},
        {"code": coded("8462-4"), "dataAbsentReason": coded("error", "")},
    ]
    cohort = fed(
        observation(code=coded("85354-9"), valueQuantity=None, component=parts, issued=LATER)
    )
    assert values(cohort) == [("gcs_motor", 5), ("platelets", 20), ("sbp", 120)]
    assert cohort.events.comparator.tolist() == [0, -1, 0]
    assert str(cohort.events.known_at[0]) == "2024-03-14 10:00:00"


DELETE = {"request": {"method": "DELETE", "url": "Observation/o"}}


@pytest.mark.parametrize(
    ("versions", "final"),
    [
        ([observation(), observation()], [1]),
        ([observation(status="preliminary"), observation(176.8)], [2]),
        ([observation(), observation(176.8, status="amended")], [2]),
        ([observation(meta={"versionId": "10"}), observation(176.8, meta={"versionId": "9"})], [1]),
        ([observation(status="corrected"), observation(status="entered-in-error")], []),
        ([observation(), DELETE], []),
        (
            [observation(), observation(status="amended", valueQuantity=None, dataAbsentReason={})],
            [],
        ),
    ],
)
def test_the_last_version_of_an_observation_stands(versions, final):
    for ordered in (versions, versions[::-1]):
        assert fed(encounter(), *ordered, *ordered).events.value.round(3).tolist() == final


def test_transfers_discharges_and_deaths_move_the_stay():
    moved = [place("ICU", "wa"), place("1", "bd", status="completed")]
    moved += [place("2", "bd", period={"start": LATER}), place("9", "bd", status="planned")]
    transfer = encounter(location=moved)
    assert fed(transfer, encounter()).stays.bed[0] == "2"
    finished = transfer | {"status": "finished", "period": {"start": AT, "end": LATER}}
    assert fed(finished, transfer).stays.outcome[0] == "discharged"
    expired = finished | {"hospitalization": {"dischargeDisposition": coded("exp", "")}}
    assert fed(expired).stays.outcome[0] == "died"
    stay = fed(encounter(), PATIENT | {"deceasedDateTime": LATER}, PATIENT).stays.iloc[0]
    assert (stay.outcome, str(stay.ended)) == ("died", "2024-03-14 10:00:00")
    assert len(fed(encounter(), observation(), encounter(status="entered-in-error"))) == 0


def test_a_bed_sent_earlier_gives_its_name_and_its_ward():
    ward = {"resourceType": "Location", "id": "w", "name": "North"}
    bed = {
        "resourceType": "Location",
        "id": "b",
        "name": "N4",
        "partOf": {"reference": "Location/w"},
    }
    stay = fed(ward, bed, encounter(location=[{"location": {"reference": "Location/b"}}])).stays
    assert (stay.ward[0], stay.bed[0]) == ("North", "N4")


def test_references_resolve_within_a_transaction():
    result = observation(encounter={"reference": "urn:uuid:1"}, subject=None)
    batch = check_bundle(bundle(result, {"fullUrl": "urn:uuid:1", "resource": encounter()}), NOW)
    assert {(row.stay_id, row.patient_id) for row in batch.rows} == {("e", "p")}


RXNORM = "http://www.nlm.nih.gov/research/umls/rxnorm"
RATIO = {"numerator": amount(1.2, "mg"), "denominator": amount(2, "h")}


@pytest.mark.parametrize(
    ("resource", "event"),
    [
        (
            given("Noradrenaline 4 mg in saline", {"rateQuantity": amount(0.1, "ug/kg/min")}),
            ("norepinephrine", 0.1),
        ),
        (given(coded("7512", RXNORM), {"rateRatio": RATIO}), ("norepinephrine", 10)),
        (given("Dopamine", {"dose": amount(24, "mg")}), ("dopamine", 400)),
        (given("Meropenem", {"dose": amount(1, "g")}), ("antibiotic", 1000)),
        (given("Lactated Ringer's", {"rateQuantity": amount(250, "mL/h")}), ("iv_fluid", 250)),
    ],
)
def test_administrations_become_rates_doses_and_volumes(resource, event):
    assert values(fed(resource)) == [event]


def test_an_infusion_ends_when_it_is_stopped_and_vanishes_when_not_done():
    stopped = given("Levophed", {"rateQuantity": amount(0.1, "ug/kg/min")}, status="stopped")
    running = stopped | {"status": "in-progress", "effectivePeriod": {"start": AT}}
    assert pd.isna(fed(running).events.end[0])
    assert fed(stopped, running).events.end.astype(str).tolist() == ["2024-03-14 09:00:00"]
    assert fed(running, running | {"status": "not-done"}).events.empty


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (
            observation(code=coded("2161-8", display="Creatinine")),
            "code that does not tell its specimen (Creatinine",
        ),
        (observation(effectiveDateTime="2024-04-02T00:00:00Z"), "time in the future"),
        (observation(effectiveDateTime="2024-03"), "no time of day"),
        (observation(valueQuantity=None), "no value"),
        (observation(code="creatinine"), "not a valid FHIR R4 resource"),
        (observation(subject=None, encounter=None), "names neither"),
        (observation(modifierExtension=[{"url": "x"}]), "has a modifierExtension"),
        (given("Norepinephrine", {"rateQuantity": amount(5, "vials")}), "unknown unit"),
        (given("Gentamicin eye drops", {}), "acts only where it is put"),
        ({"resourceType": "Condition"}, "resource type that is not read"),
        ({"resource": 7}, "not a valid FHIR R4 resource"),
    ],
)
def test_a_bad_entry_comes_back_with_its_reason(bad, reason):
    batch = check_bundle(bundle(observation(id="good"), bad), NOW)
    assert (batch.accepted, len(batch.rows), batch.rejected[0]["row"]) == (1, 1, 2)
    assert batch.rejected[0]["reason"].startswith(reason)


def test_a_body_that_is_no_bundle_is_refused():
    with pytest.raises(AtlasError, match="must be a FHIR Bundle"):
        check_bundle(json.dumps(PATIENT).encode(), NOW)


def test_a_bulk_export_and_a_saved_bundle_equal_the_feed(tmp_path):
    resources = [observation(), PATIENT, encounter()]
    (tmp_path / "all.ndjson").write_text("\n".join([*map(json.dumps, resources), "{cut off"]))
    (tmp_path / "bundle.json").write_bytes(bundle(*resources))
    report = ImportReport()
    for cohort in (read(tmp_path / "all.ndjson", report=report), read(tmp_path / "bundle.json")):
        pd.testing.assert_frame_equal(cohort.stays, fed(*resources).stays)
        pd.testing.assert_frame_equal(cohort.events, fed(*resources).events)
    assert report.left_out["not a valid FHIR R4 resource"].examples == ["all.ndjson, row 4"]


def test_the_demo_on_fhir_agrees_with_the_same_patients_in_mimic(real_cohort):
    fhir, tables = real_cohort("fhir-demo"), real_cohort("mimic-iv-demo")
    deaths = [c.stays.set_index("stay_id").hospital_death.sort_index() for c in (fhir, tables)]
    pd.testing.assert_series_equal(*deaths)
    for name in ("urine", "iv_fluid", "norepinephrine", "vasopressin"):
        ours, theirs = (c.events.value[c.events.variable == name].sum() for c in (fhir, tables))
        assert ours == pytest.approx(theirs, rel=1e-3)
