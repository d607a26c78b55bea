import numpy as np
import pandas as pd
import pytest

from core.analyses.claims import Claims
from core.validation import measures


def test_a_true_expected_value_beats_the_commonest_value():
    """By absolute error it would lose, wherever most amounts do not change."""
    ids = np.arange(400)
    rows = pd.DataFrame({"stay_id": ids, "patient_id": ids, "observed": ids % 4 == 0})
    rows = rows.assign(predicted=0.25, baseline=0)
    found = measures.tested(Claims("rise", "Rise", "amount", "No change", rows), None)
    assert found.gain.low > 0
    assert found.figures[0].baseline.value == pytest.approx(0.5)
