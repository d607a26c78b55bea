"""The fixtures' own promise: what one test saves, the next does not see."""

import pytest


@pytest.fixture(scope="module")
def saved(site):
    site.workspace.saved.put("note", "module", 1)
    return site.workspace.saved


@pytest.mark.parametrize("name", ["first", "second"])
def test_saved_work_lasts_as_long_as_what_saved_it(saved, name):
    assert saved.all("note") == {"module": 1}
    saved.put_all("note", {name: 2, "module": 3})
