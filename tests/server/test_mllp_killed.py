from benchmarks.killing import killed


def test_kills_lose_no_acknowledged_message_and_count_none_twice(tmp_path):
    acknowledged, out_by = killed(tmp_path / "workspace", kills=4)
    assert (acknowledged > 50, out_by) == (True, 0)
