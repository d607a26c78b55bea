import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from core.errors import AtlasError
from core.pomdp import (
    Pomdp,
    informed_bound,
    pomdp_text,
    read_model,
    simulated_value,
    solve,
    solve_file,
)

COIN = np.full((2, 2), 0.5)
TIGER = {
    "transition": np.stack([np.eye(2), COIN, COIN]),
    "observation": np.stack([[[0.85, 0.15], [0.15, 0.85]], COIN, COIN]),
    "reward": np.array([[-1.0, -1], [-100, 10], [10, -100]]),
    "start": np.array([0.5, 0.5]),
    "discount": 0.95,
}


def random_model(seed, states=6, actions=3, observations=4, by_action=True, discount=0.9):
    random = np.random.default_rng(seed)
    shape = (actions, states) if by_action else states
    return Pomdp.of(
        random.dirichlet(np.full(states, 0.3), (actions, states)),
        random.dirichlet(np.full(observations, 0.5), shape),
        10 * random.normal(size=(actions, states)),
        np.full(states, 1 / states),
        discount,
    )


def backed_up(model, alpha, beliefs):
    """One exact Bellman backup, written without any of the solver's shortcuts."""
    shown = model.observation[model.channel]
    after = np.einsum("bs,ast,atz->bazt", beliefs, model.transition, shown)
    later = (after @ alpha.T).max(axis=3).sum(axis=2)
    return beliefs @ model.reward.T + model.discount * later


def test_tiger_has_its_published_value_and_a_tight_bound():
    model = Pomdp.of(**TIGER)
    solution = solve(model)
    assert solution.value == pytest.approx(19.3714, abs=1e-4)
    assert solution.value <= informed_bound(model) < 19.38
    assert solution.act(np.array([[0.5, 0.5], [0.01, 0.99], [0.99, 0.01]])).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("name", "least", "best_known"),
    [("sepsis", 1_057_877, 1_058_406), ("sepsis-sticky", 580_088, 581_250)],
)
def test_models_of_the_papers_size_come_near_the_best_known(data_folder, name, least, best_known):
    model = read_model(data_folder / "pomdp" / f"{name}.npz")
    solution = solve(model)
    assert solution.value >= least
    assert best_known < informed_bound(model) < solution.upper_bound
    assert solve(model, quick=True).value > 0.985 * best_known
    mean, error = simulated_value(model, solution, runs=1500)
    assert abs(mean - solution.value) < 3 * error


@pytest.mark.parametrize(
    "model",
    [
        random_model(0),
        random_model(1, by_action=False),
        random_model(2, states=9, observations=3000, by_action=False),
        random_model(3, observations=400),
        random_model(4, observations=1),
        random_model(5, discount=0.999),
        random_model(6, states=1, actions=1),
    ],
)
def test_the_policy_earns_what_it_claims_at_every_belief(model):
    solution = solve(model)
    beliefs = np.random.default_rng(0).dirichlet(np.ones(len(model.start)), 20)
    claimed = (beliefs @ solution.alpha.T).max(axis=1)
    earned = backed_up(model, solution.alpha, beliefs)[np.arange(20), solution.act(beliefs)]
    assert (earned >= claimed - 1e-6 * np.abs(solution.alpha).max()).all()
    assert solution.value == (solution.alpha @ model.start).max()
    assert informed_bound(model) >= solution.value


@pytest.mark.parametrize("seed", range(3))
def test_value_and_bound_enclose_an_exhaustive_search(seed):
    model = random_model(seed, states=3, actions=2, observations=2, discount=0.3)
    shown = model.observation[model.channel]

    def best(beliefs, depth):
        if not depth:
            return np.zeros(len(beliefs))
        after = np.einsum("bs,ast,atz->bazt", beliefs, model.transition, shown)
        later = best(after.reshape(-1, 3), depth - 1).reshape(-1, 2, 2).sum(axis=2)
        return (beliefs @ model.reward.T + model.discount * later).max(axis=1)

    exact = best(model.start[None], 9)[0]
    assert solve(model).value == pytest.approx(exact, abs=2e-3)
    assert informed_bound(model) >= exact - 2e-3


def test_it_walks_out_of_its_way_to_learn_which_door_pays():
    places = 4
    move, show = np.zeros((4, 2 * places, 2 * places)), np.zeros((2 * places, places + 1))
    pay = np.zeros((4, 2 * places))
    for world, place in np.ndindex(2, places):
        state, first = world * places + place, world * places
        move[0, state, first + max(place - 1, 0)] = 1
        move[1, state, first + min(place + 1, places - 1)] = 1
        show[state, places if world and not place else place] = 1
        at_door = place == places - 1
        move[2:, state, [2, places + 2] if at_door else [state]] = 0.5 if at_door else 1
        pay[2:, state] = at_door * np.array([1, -1]) * (-1) ** world
    start = np.isin(np.arange(2 * places), [2, places + 2]) / 2
    value = solve(Pomdp.of(move, show, pay, start, 0.95)).value
    assert value == pytest.approx(0.95**5 / (1 - 0.95**6), rel=1e-4)


@pytest.mark.parametrize(
    ("reward", "start", "expected"),
    [([0, 0], [1, 0], 0), ([1, 3], [0.5, 0.5], 4), ([-2, 5], [1, 0], -4)],
)
def test_a_model_in_which_nothing_moves(reward, start, expected):
    model = Pomdp.of(np.stack([np.eye(2)] * 2), np.full((2, 300), 1 / 300), reward, start, 0.5)
    assert solve(model).value == pytest.approx(expected)
    assert informed_bound(model) == pytest.approx(expected)


def test_the_same_model_always_gets_the_same_answer():
    model = random_model(2, observations=500, by_action=False)
    assert np.array_equal(solve(model).alpha, solve(model).alpha)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"discount": 1.0}, "discount is 1. It must lie between 0 and 1"),
        ({"discount": 0}, "discount is 0"),
        ({"discount": [0.5, 0.6]}, "one number"),
        ({"reward": [1, np.nan]}, r"reward\[1\] is not a finite number"),
        ({"reward": ["a", "b"]}, "reward is not a number"),
        ({"reward": np.array([None, 1])}, "reward is not a number"),
        ({"reward": [1, 2, 3]}, r"shape \(3,\)"),
        ({"start": [0.5, 0.4]}, "start sum to 0.9"),
        ({"start": [1.5, -0.5]}, r"start\[1\] is a negative"),
        ({"transition": TIGER["transition"] * [[[1]], [[2]], [[1]]]}, r"\[1, 0\] sum to 2"),
        ({"transition": np.eye(300)[None]}, "at most 256"),
        ({"observation": np.ones((2, 0))}, "holds 0 numbers"),
    ],
)
def test_a_bad_model_is_named_with_its_fault(tmp_path, change, message):
    np.savez(tmp_path / "bad.npz", **TIGER | change)
    with pytest.raises(AtlasError, match=f"bad.npz: .*{message}"):
        solve_file(tmp_path / "bad.npz")


def test_files_that_are_no_model_are_refused(tmp_path):
    np.savez(tmp_path / "part.npz", transition=TIGER["transition"])
    (tmp_path / "text.npz").write_text("not an archive")
    header = io.BytesIO()
    vast = {"descr": "<f8", "fortran_order": False, "shape": (10**6,) * 3}
    np.lib.format.write_array_header_1_0(header, vast)
    with zipfile.ZipFile(tmp_path / "vast.npz", "w") as archive:
        archive.writestr("transition.npy", header.getvalue())
    faults = {"part": "'observation' is missing", "text": "not a whole", "vast": "the limit"}
    for name, message in (faults | {"absent": "cannot be read"}).items():
        with pytest.raises(AtlasError, match=message):
            read_model(tmp_path / f"{name}.npz")


def test_solving_a_file_gives_plain_json_and_loads_no_heavy_library(tmp_path):
    np.savez_compressed(tmp_path / "tiger.npz", **TIGER)
    script = (
        "import json, sys; from core.pomdp import solve_file;"
        "print(json.dumps(solve_file(sys.argv[1])));"
        "assert not {'pandas', 'scipy'} & {*sys.modules}"
    )
    found = json.loads(
        subprocess.check_output([sys.executable, "-c", script, tmp_path / "tiger.npz"])
    )
    assert found["value"] == pytest.approx(max(np.mean(found["alpha"], axis=1)))
    assert found["value"] <= found["upper_bound"] < 19.38
    assert len(found["actions"]) == len(found["alpha"])


def test_the_text_format_is_cassandras():
    model = Pomdp.of([[[1 - 1e-7, 1e-7], [0, 1]]], np.eye(2), [2, -1], [1, 0], 0.9)
    assert pomdp_text(model).split("\n") == [
        *("discount: 0.9", "values: reward", "states: s0 s1", "actions: a0", "observations: 2"),
        *("start: 1.0 0.0", "", "T: a0", "0.9999999 0.0000001", "0.0 1.0"),
        *("", "O: *", "1.0 0.0", "0.0 1.0"),
        *("", "R: a0 : s0 : * : * 2.0", "R: a0 : s1 : * : * -1.0", ""),
    ]
