"""A fed ward's handovers, where a sheet is missing."""

import pytest

from app import create_app
from components.patient.view import Sight
from core.errors import AtlasError
from tests.feeding import FedServer, admission, row


@pytest.fixture
def printed():
    server = FedServer()
    server.send(*admission("A", "1"), *admission("B", "2"), row("map", 80, 12))
    client = create_app(server.workspace, server.wards).server.test_client()
    yield lambda ward: client.get(f"/handovers?ward={ward}").text
    server.wards.stop()


def test_a_misspelt_ward_does_not_pass_for_an_empty_one(printed):
    assert "nothing for a ward of this name" in printed("Nort")


def test_a_bed_with_no_data_says_so(printed):
    assert printed("North").count("No data: nothing has been measured yet.") == 1


def test_a_stay_that_fails_is_named_and_the_others_print(printed, monkeypatch):
    def sheet(sight, warning, draw=Sight.sheet):
        if sight.hourly.cohort.stays.stay_id.iloc[0] == "A":
            raise AtlasError("It cannot be scored.")
        return draw(sight, warning)

    monkeypatch.setattr(Sight, "sheet", sheet)
    page = printed("North")
    assert "Bed 1, stay A: It cannot be scored." in page and "Bed 2 · Stay B" in page
