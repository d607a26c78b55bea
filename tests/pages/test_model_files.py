"""Model files leave and enter through the Data page, for a researcher, and are audited."""

from io import BytesIO

from components.data.model_files import PREPARE
from components.url import COHORT
from core.access import audit
from core.analyses import livemap, warning
from core.backups.backup import backup
from core.backups.restore import restore
from core.model_files import pack, unpack
from core.models.sharing import export_task
from core.report import ImportReport
from core.simulation import simulate
from core.starter import starter_model
from core.store.workspace import Workspace
from core.ward.setup import choose_files
from tests.web import bearer, call, client_of, draw, text_of


def send(client, content, headers):
    form = {"file": (BytesIO(content), "sent.zip")}
    return client.post("/data/models/upload", data=form, headers=headers)


def test_a_researcher_exports_a_model_once_it_is_evaluated():
    workspace = Workspace()
    workspace.cohorts.save("unit", [simulate(150, 0).cohort], ImportReport())
    client, address = client_of(workspace), "/data/models/file?cohort=unit&analysis=livemap"
    researcher, clinician = bearer(workspace, "researcher"), bearer(workspace, "clinician")
    assert client.get(address, headers=researcher).status_code == 400
    export_task(workspace, livemap.ANALYSIS, "unit").run()
    assert client.get(address, headers=clinician).status_code == 403
    card = unpack(client.get(address, headers=researcher).data).training.card
    assert card.title == "unit"
    assert card.figures
    assert list(audit.trail(workspace.database).action) == ["exported a livemap model file"]


def test_the_page_says_when_a_small_cohort_would_export_the_starter():
    workspace = Workspace()
    workspace.cohorts.save("unit", [simulate(12, 0).cohort], ImportReport())
    export_task(workspace, warning.ANALYSIS, "unit").run()
    shown = call(
        client_of(workspace),
        "..models-prepared.children...models-unprepared.hidden..",
        (str(PREPARE.done), None),
        ("models-analysis.value", "warning"),
        (str(COHORT), "unit"),
        headers=bearer(workspace, "researcher"),
    )
    assert "the file is the starter, fitted on the open eICU" in text_of(shown)


def test_an_imported_file_is_kept_backed_up_and_held_while_it_serves(tmp_path, either_database):
    workspace, content = Workspace(), pack(starter_model("warning"))
    client, researcher = client_of(workspace), bearer(workspace, "researcher")
    assert send(client, content, bearer(workspace, "clinician")).status_code == 403
    assert "sent.zip is damaged" in send(client, content[:-99], researcher).json["error"]
    id = send(client, content, researcher).json["id"]
    assert "keeps 1 model file" in text_of(draw(client, "/data/models", headers=researcher))

    def delete():
        clicked, chosen = ("models-delete.n_clicks", 1), [("models-chosen.data", id)]
        return text_of(
            call(client, "models-deleted.data", clicked, states=chosen, headers=researcher)
        )

    choose_files(workspace, "North", {"warning": id})
    assert "It serves North" in delete()
    backup(workspace, tmp_path / "backup")
    choose_files(workspace, "North", {})
    assert id in delete()
    assert not workspace.models.all()
    actions = set(audit.trail(workspace.database).action)
    assert {"imported a warning model file", "deleted a model file"} <= actions

    restore(elsewhere := Workspace(tmp_path / "elsewhere"), tmp_path / "backup", True)
    assert elsewhere.models.content(id) == content
