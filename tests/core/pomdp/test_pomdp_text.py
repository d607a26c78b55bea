import numpy as np
import pytest

from core.errors import AtlasError
from core.pomdp import Pomdp, pomdp_text, read_model, solve_file, text

HEAD = "discount: 0.9\nvalues: reward\nstates: a b c\nactions: go stop\nobservations: 2\n"
BODY = "T: * identity\nO: * uniform\n"


@pytest.fixture
def read(tmp_path):
    def from_text(content):
        (tmp_path / "model.POMDP").write_text(content)
        return read_model(tmp_path / "model.POMDP")

    return from_text


@pytest.mark.parametrize("observed", [(4,), (3, 4)])
def test_an_exported_model_comes_back_whole(read, observed):
    random = np.random.default_rng(0)
    moves, shown = random.dirichlet([0.1] * 4, (3, 4)), random.dirichlet([1] * 7, observed)
    model = Pomdp.of(moves, shown, random.normal(size=(3, 4)), moves[0, 0], 0.97)
    again = read(pomdp_text(model))
    for name in ("transition", "observation", "channel", "reward", "start", "discount"):
        np.testing.assert_allclose(getattr(again, name), getattr(model, name), rtol=1e-12)


def test_the_tiger_problem_has_its_known_value_as_costs(tmp_path):
    written = """# Écoutez
        values : cost  discount: .95
        actions: listen left right  states: 2  observations: growl-left growl-right
        T:* uniform  T:listen
        identity
        O:* uniform  O: listen 0.85 0.15   # a matrix may span lines
          1.5e-1 0.85
        R:*:*:*:* -10  R:listen : * : * : * +1  R: left:0:*:* 100  R: 2:1:*:* 100"""
    (tmp_path / "tiger.pomdp").write_bytes(written.replace("\n", "\r\n").encode("cp1252"))
    assert solve_file(tmp_path / "tiger.pomdp")["value"] == pytest.approx(19.3713, abs=0.01)


@pytest.mark.parametrize(
    ("line", "start"),
    [
        ("", [1 / 3] * 3),
        ("start: uniform", [1 / 3] * 3),
        ("start: 0.2 0 0.8", [0.2, 0, 0.8]),
        ("start: 0 1 0", [0, 1, 0]),
        ("start: c", [0, 0, 1]),
        ("start: 1", [0, 1, 0]),
        ("start include: a 2", [0.5, 0, 0.5]),
        ("start exclude: a", [0, 0.5, 0.5]),
    ],
)
def test_every_form_of_the_start(read, line, start):
    assert read(f"{HEAD}{line}\n{BODY}").start == pytest.approx(start)


def test_rows_single_entries_and_rewards_for_what_follows(read):
    model = read(
        f"""{HEAD}start: b\n{BODY}
        T: go : a 0 0.5 0.5   T: go : b : b 0   T: go : b : c 1   T: go : c reset
        O: go : c 0.1 0.9
        R: go : a : c : 1 100   R: go : b : c 10 20   R: stop : c 1 2 3 4 5 7"""
    )
    assert model.transition[0].tolist() == [[0, 0.5, 0.5], [0, 0, 1], [0, 1, 0]]
    np.testing.assert_allclose(model.reward, [[45, 19, 0], [0, 0, 6]])


def test_a_reward_for_an_observation_alone(read):
    np.testing.assert_allclose(read(HEAD + BODY + "R: * : * : * : 1 8").reward, np.full((2, 3), 4))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "must first give 'discount:'"),
        ("stay_id,time", "is not .pomdp text"),
        ("discount: 0.9\nT: * identity", "line 2: .*must first give 'values:'"),
        (HEAD + "states: 2", "line 6: 'states:' is given twice"),
        (HEAD.replace("a b c", "a a"), "line 3: .*distinct names"),
        (HEAD.replace("a b c", "0"), "line 3: .*a count"),
        (HEAD.replace("a b c", "9999999999"), "at most 256"),
        (HEAD.replace(": 2", ": 9999999999"), "the limit"),
        (HEAD + BODY + "T: run identity", "line 8: 'run' is not among the 2 actions"),
        (HEAD + BODY + "T: go : 3 uniform", "'3' is not among the 3 states"),
        (HEAD + BODY + "T: go : a 0.5 0.5", "Found 2 numbers, and expected 3"),
        (HEAD + BODY + "T: go : a 1 0 x", "'x' is not a number"),
        (HEAD + BODY + "R: go 1", "2 to 4 names"),
        (HEAD + BODY + "R: * : * : * : * nan", "not a finite number"),
        (HEAD + BODY + "T: go : a : b 1", r"transition\[0, 0\] sum to 2"),
        (HEAD + "start exclude: *", "No state is left"),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(read, content, message):
    with pytest.raises(AtlasError, match=f"model.POMDP: .*{message}"):
        read(content)


@pytest.mark.parametrize("limit", ["MOST_BYTES", "MOST_WRITTEN"])
def test_too_much_is_refused(read, monkeypatch, limit):
    monkeypatch.setattr(text, limit, 20)
    with pytest.raises(AtlasError, match="the limit"):
        read(HEAD + BODY)
