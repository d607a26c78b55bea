import numpy as np
import pytest

from core.scores.hourly import final
from core.scores.screening import news2, qsofa, sirs
from tests.charts import chart


@pytest.mark.parametrize(
    ("score", "notes", "expected"),
    [
        (sirs, "0 temperature 100.4 unit=F; 0 heart_rate 90; 0 wbc 4; 0 paco2 32", 0),
        (sirs, "0 temperature 35.9; 0 heart_rate 91; 0 resp_rate 21; 0 paco2 30; 0 bands 11", 4),
        (sirs, "0 wbc >12", 1),
        (sirs, "0 temperature 101 unit=C; 0 heart_rate 70", 0),
        (qsofa, "0 resp_rate 22; 0 sbp 100; 0 gcs 14", 3),
        (qsofa, "0 resp_rate 21; 0 sbp 101; 0 gcs 15", 0),
        (news2, "0 resp_rate 12; 0 spo2 96; 0 sbp 111; 0 heart_rate 51; 0 temperature 36.1", 0),
        (news2, "0 resp_rate 11; 0 spo2 95; 0 sbp 110; 0 heart_rate 91; 0 temperature 38.1", 5),
        (news2, "0 resp_rate 24; 0 spo2 92; 0 sbp 91; 0 heart_rate 130; 0 temperature 39.1", 10),
        (news2, "0 resp_rate 8; 0 spo2 91; 0 sbp 220; 0 heart_rate 40; 0 temperature 35", 15),
        (news2, "0 ventilation oxygen; 0 gcs 14", 5),
        (news2, "0 fio2 21 unit=%", 0),
        (news2, "0 oxygen_flow 2", 2),
        (news2, "0 ventilation none; 0 oxygen_flow 2", 2),
        (news2, "0 acvpu voice", 3),
        (news2, "0 gcs 12; 1 acvpu alert", 0),
        (qsofa, "0 gcs 15; 0 acvpu confused", 1),
        (qsofa, "0 acvpu pain; 1 gcs 15", 0),
        (qsofa, "0 sbp 95; 0 sbp 101", 1),
        (qsofa, "0 sbp 101; 0 sbp 95", 1),
        (qsofa, "0 resp_rate 24; 0 resp_rate 18", 1),
        (news2, "0 fio2 0.4; 1 ventilation none", 0),
    ],
)
def test_points(score, notes, expected):
    assert score(final(chart(*notes.split(";"))))[-1] == expected


def test_a_score_with_no_part_measured_is_empty():
    assert np.isnan(qsofa(final(chart("0 platelets 200")))).all()
