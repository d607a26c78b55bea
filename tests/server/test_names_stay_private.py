"""A planted patient, looked for in every answer to every role and in every file that is written."""

import io
import json
import re
import zipfile
from datetime import UTC, datetime
from unittest.mock import Mock

import pandas as pd
import pytest
import sqlalchemy as sa

from app import create_app
from core.access import audit
from core.access.roles import ROLES
from core.backups.backup import backup
from core.backups.restore import restore
from core.errors import AtlasError
from core.importing import import_path
from core.models.jobs import Jobs
from core.sources.options import ReadOptions
from core.sources.preview import preview
from core.store.workspace import Workspace
from core.ward.archive import keep_ended_stays
from server.building import ROUTER
from server.registry import PAGES, ROUTES
from tests.feeding import FedServer, at, bundle, encounter, observation
from tests.web import bearer, call, draw

NAME, NUMBER, ALLERGY = "Zyxwold", "9071553", "Quaxomycin"
BORN = int(datetime(1931, 7, 19, tzinfo=UTC).timestamp())
PLANTED = re.compile(f"{NAME}|{NUMBER}|{ALLERGY}|1931-?07-?19|19 Jul 1931|{BORN}".encode(), re.I)
FORMS = {"csv": "/api/events", "fhir": "/fhir", "hl7": "/hl7"}
TYPES = {"csv": "text/csv", "fhir": "application/fhir+json", "hl7": "application/hl7-v2"}


def plain(stay, ended):
    who = f'{NUMBER}1{stay},"{NAME}, Ida",{NUMBER}1,1931-07-19,{ALLERGY},North'
    return "\n".join(
        [
            "stay_id,time,map,Puls,blood_culture,outcome,patient_id,name,record_number,born,allergy,ward",
            f"{stay},{at(1)},60,80,E. coli rung through for {NAME},,{who}",
            f"{stay},{at(1)},60,80,,,{who}",
            f"{stay},{at(2)},6000,,,{'died' * ended},{who}",
            f"{stay},never,60,,,,{who.replace('1931', '31931')}",
            f"{stay},{at(1)},60,,,,{who.replace(chr(34), '')}",  # a cell too many
            "",
        ]
    )


def fhir(stay, ended):
    subject = {"reference": f"Patient/{NUMBER}2{stay}"}
    patient = {
        "resourceType": "Patient",
        "id": f"{NUMBER}2{stay}",
        "identifier": [{"value": f"{NUMBER}2{stay}"}],
        "name": [{"family": NAME, "given": ["Olle"]}],
        "birthDate": "1931-07-19",
    }
    allergy = {"resourceType": "AllergyIntolerance", "id": stay, "code": {"text": ALLERGY}}
    over = {"status": "finished", "period": {"start": at(0), "end": at(2)}} if ended else {}
    of_stay = {"subject": subject, "encounter": {"reference": f"Encounter/{stay}"}}
    results = (observation(stay + code, 60, 1, code, **of_stay) for code in ("8478-0", "0-0"))
    visit = encounter(stay, subject=subject, **over)
    return json.dumps(bundle(patient, visit, allergy | {"patient": subject}, *results))


def hl7(stay, ended):
    def message(kind, hour, *segments):
        time = f"20240301{8 + hour:02}00+0000"
        return [
            f"MSH|^~\\&|PAS|H|ATLAS|H|{time}||{kind}|{stay}{kind[-3:]}|P|2.5",
            f"PID|1||{NUMBER}3{stay}^^^H^MR||{NAME}^Eva||19310719|F",
            f"PV1|1|I|North^^3{'|' * 16}{stay}",
            *(segment.format(time) for segment in segments),
        ]

    results = ("OBX|1|NM|8478-0^MAP^LN||60|mm[Hg]|||||F", "OBX|2|NM|X1^Puls^L||80||||||F")
    messages = [
        message("ADT^A01", 0, f"AL1|1|DA|^{ALLERGY}"),
        message("ADT^A40", 0, f"MRG|{NUMBER}4{stay}^^^H^MR"),
        message("ORU^R01", 1, "OBR|1|||V^Vitals|||{}", *results),
        *[message("ADT^A03", 2)] * ended,
    ]
    return "".join(f"{segment}\r" for segments in messages for segment in segments)


BODIES = {"csv": plain, "fhir": fhir, "hl7": hl7}


class Hospital(FedServer):
    """For each form of feed, a stay of that name is present, and one has ended and been kept."""

    def __init__(self):
        super().__init__()
        self.client = create_app(self.workspace, self.wards).server.test_client()
        self.tokens = {role: bearer(self.workspace, role) for role in ROLES}
        self.tokens["elsewhere"] = bearer(self.workspace, "clinician", "South")
        self.receipts = [*self.feed("", ended=False), *self.feed("-past", ended=True)]
        keep_ended_stays(self.workspace, "kept", now=self.now)

    def feed(self, suffix, ended):
        for form, path in FORMS.items():
            body, headers = BODIES[form](form + suffix, ended), self.tokens["feed"]
            answer = self.client.post(path, data=body, content_type=TYPES[form], headers=headers)
            assert answer.status_code == 200, answer.text
            self.wards.refresh()
            yield answer


@pytest.fixture
def hospital(caplog, monkeypatch):
    monkeypatch.setenv("ATLAS_DEBUG", "1")  # which logs the texts of errors too
    # A job reads only stored cohorts, whose files are searched.
    monkeypatch.setattr(Jobs, "start", Mock(side_effect=AtlasError("No job runs here.")))
    opened = Hospital()
    yield opened
    opened.wards.stop()
    assert not PLANTED.search(caplog.text.encode())
    assert not PLANTED.search(audit.trail(opened.workspace.database).to_csv().encode())


def properties(part):
    """Of every component in an answer, by `id.property`."""
    if isinstance(part, dict) and isinstance(id := part.get("id"), str):
        yield from ((f"{id}.{name}", value) for name, value in part.items())
    for inner in (
        part.values() if isinstance(part, dict) else part if isinstance(part, list) else ()
    ):
        yield from properties(inner)


def answers(client, headers, callbacks):
    """Each page, route and callback, asked about the planted patients as the pages would ask."""
    query = "cohort=kept&ward=North&stay=hl7"
    state = dict(properties(client.get("/_dash-layout", headers=headers).get_json(silent=True)))
    yield "index", client.get(f"/patient?{query}", headers=headers)
    for path in PAGES:
        yield path, (drawn := draw(client, f"{path}?{query}", headers=headers))
        state |= properties(drawn.get_json(silent=True))
    for form in FORMS:
        yield "kept stay", draw(client, f"/patient?cohort=kept&stay={form}-past", headers=headers)
    yield "live report", client.get("/quality/report?ward=North", headers=headers)
    state |= properties(draw(client, "/quality?live=1", headers=headers).get_json(silent=True))
    yield "kiosk", client.get(f"/api/wards/screen?{query}&kiosk=1", headers=headers)
    body = {"text": NAME, "ward": "North", "cohort": "kept", "stay": "hl7"}
    for route in ROUTES:
        address = f"{re.sub('<.*?>', 'hl7', route.rule)}?{query}&format=csv"
        yield route.rule, client.open(address, method=route.methods[0], json=body, headers=headers)
    for one in callbacks:
        if not one["clientside_function"] and one["output"] != ROUTER:
            inputs, states = (
                [(name := f"{each['id']}.{each['property']}", state.get(name)) for each in one[key]]
                for key in ("inputs", "state")
            )
            answer = call(client, one["output"], *inputs, states=states, headers=headers)
            yield one["output"].strip(".").partition(".")[0], answer


def check_who_is_told(hospital):
    bedside = {"/api/wards/screen", "/api/wards/find", "/handovers", "/patient"}
    bedside |= {"patient-person", "patient-bundle"}  # the patient page's two callbacks
    callbacks = hospital.client.get("/_dash-dependencies", headers=hospital.tokens["admin"]).json
    told = {}
    for who, headers in hospital.tokens.items():
        told[who] = {
            place: answer
            for place, answer in answers(hospital.client, headers, callbacks)
            if PLANTED.search(answer.data + str(answer.headers).encode())
        }
        assert told[who].keys() == (bedside if who in ("clinician", "admin") else set()), who
    assert not [one.text for one in hospital.receipts if PLANTED.search(one.data)]

    tiles = [tile for _, tile in told["clinician"]["/api/wards/screen"].json["content"]["tiles"]]
    sheets = told["clinician"]["/handovers"].text.split('<article class="sheet">')[1:]
    assert len(tiles) == len(sheets) == len(FORMS)
    for text in (*tiles, *sheets):
        assert all(word in text for word in (NAME, NUMBER, ALLERGY, "19 Jul 1931", "Similar name"))
        assert not PLANTED.search(str(re.findall('href="(.*?)"', text)).encode())


def contents(name, data):
    """Each file's bytes, with what is packed unpacked."""
    if zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return b"".join(contents(inner, archive.read(inner)) for inner in archive.namelist())
    return (
        pd.read_parquet(io.BytesIO(data)).to_csv().encode() if name.endswith(".parquet") else data
    )


def files_that_tell(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    found = (path for path in files if PLANTED.search(contents(path.name, path.read_bytes())))
    return {path.relative_to(folder).parts[0].removesuffix("-wal") for path in found}


def test_only_carers_are_told_and_no_file_tells_of_a_deleted_stay(hospital, tmp_path):
    check_who_is_told(hospital)
    home, inbox = hospital.workspace.path, hospital.wards.inbox
    (inbox.folder / "faulty.csv").write_text(plain("csv", ended=False))
    (inbox.folder / "sound.hl7").write_text(hl7("hl7", ended=False).replace("X1^Puls^L", "8867-4"))
    for seconds in range(3):
        inbox.look(hospital.now + seconds * 20)
    assert files_that_tell(home) == {"atlas.db", "inbox"}
    with hospital.workspace.database.connect() as connection:
        tables = sa.inspect(connection).get_table_names()
        rows = {
            name: str(connection.execute(sa.text(f"SELECT * FROM {name}")).all()) for name in tables
        }
    assert [name for name in tables if re.search(f"{NAME}|{ALLERGY}", rows[name])] == [
        "feed_people"
    ]

    restore(hospital.workspace, backup(hospital.workspace, tmp_path / "before.zip"), replace=True)
    assert "replaced" in files_that_tell(home)
    hospital.hours += 1
    list(hospital.feed("", ended=True))
    keep_ended_stays(hospital.workspace, "all", remove=True, now=hospital.now)
    hospital.wards.tidy()
    backup(hospital.workspace, tmp_path / "after.zip")
    assert (files_that_tell(home), files_that_tell(tmp_path)) == (set(), {"before.zip"})


@pytest.mark.parametrize(("form", "name"), [("csv", "a.csv"), ("fhir", "a.json"), ("hl7", "a.hl7")])
def test_an_import_keeps_and_quotes_nobody(form, name, tmp_path):
    path, workspace = tmp_path / name, Workspace()
    body = BODIES[form]("A", ended=True).replace("record_number", "MRN")
    path.write_text(
        re.sub("(?m)(^|\\|)A(,|\r)", rf"\g<1>{NUMBER}{1 + 2 * (form == 'hl7')}A\2", body)
    )
    import_path(workspace, path, "imported")
    assert workspace.cohorts.load("imported").stays.age.tolist() == [92]
    assert files_that_tell(workspace.path) == set()
    # Whoever brought a table is shown its columns of ids.
    shown = repr(preview(path, ReadOptions())).replace(f"{NUMBER}1A'", "'")
    assert not PLANTED.search(shown.encode())
