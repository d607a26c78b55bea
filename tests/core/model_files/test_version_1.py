"""Files that an earlier release wrote still load, and predict what they did then."""

import io
import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from pandas.api.types import is_numeric_dtype
from pandas.testing import assert_frame_equal

import core
from core.model_files import pack, unpack

FOLDER = Path(__file__).with_name("version_1")
FILES = (
    *("livemap", "warning", "timelines", "family", "policy-recalibrated", "dosing"),
    *("family-samples", "family-samples-recalibrated"),
)
WORDS_THAT_STAY = {"stay_id", "sample_id", "horizon", "state", "action"}


@pytest.mark.parametrize("name", FILES)
def test_a_file_of_version_1_predicts_what_it_did(name):
    records = "samples" if "samples" in name else "stays"
    model = core.load_model(FOLDER / f"{name}.zip")
    found = core.predict(model, core.load(FOLDER / f"{records}.csv"))
    now = pd.read_csv(io.StringIO(found.to_csv(index=False)))
    then = pd.read_csv(FOLDER / f"{name}.predicted.csv")
    # Later releases may add columns or reword a note, and processors differ in the last digits.
    fixed = [name for name in then if is_numeric_dtype(then[name]) or name in WORDS_THAT_STAY]
    assert_frame_equal(now[fixed], then[fixed], check_dtype=False, rtol=2e-3, atol=2e-4)
    assert model.training.simulated
    assert model.training.card.origin.startswith("simulated patients")


@pytest.mark.parametrize("name", FILES)
def test_a_model_gains_or_loses_a_field_only_with_a_new_version(name):
    """Or an earlier release would pass over the new field, and predict something else."""
    file = FOLDER / f"{name}.zip"
    then, now = (
        json.loads(zipfile.ZipFile(one).read("model.json"))
        for one in (file, io.BytesIO(pack(unpack(file.read_bytes()))))
    )
    assert now["version"] > 1 or now == then
