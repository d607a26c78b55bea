"""The POMDP solver, the Policy page's sliders, and the policy's and classifiers' accuracy."""

import contextlib
import io
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from core import pomdp
from core.access.roles import LOCAL_USER
from core.analyses import policy
from core.analyses.policy.beliefs import beliefs_at
from core.analyses.policy.dynamics import learn_dynamics
from core.analyses.policy.forecasts import TARGETS, THRESHOLD_DAYS
from core.analyses.policy.offpolicy import (
    Candidate,
    Outcome,
    doubly_robust,
    off_policy_values,
    stay_outcomes,
)
from core.analyses.policy.policy import Policy
from core.analyses.policy.policy_evaluation import choices
from core.analyses.policy.states import SEPSIS
from core.analyses.policy.steps import decision_steps
from core.models import adopt, fit_task
from core.records import Cohort
from core.report import ImportReport
from core.scores.hourly import as_known
from core.simulation import simulate
from core.sources.reading import read
from core.stats.ranking import auroc
from core.store.workspace import Workspace

from .harness import Measurement, data_folder, seconds
from .serving import APP, chromium, serving, settle

_POLICY_ONLY = policy.Settings(forecast_hours=())
_TARGETS = {"sepsis": (1_057_877, 30), "sepsis-sticky": (580_088, 100), "tiger": (19.37, None)}
"""The least value, and the most milliseconds."""
_SEEDS, _NULL_SEEDS, _STAYS_A_SEED = 24, 8, 1000
_MOVE = """async () => {
    const plot = document.querySelector("#policy-diagram .js-plotly-plot");
    const thumb = document.querySelector("[role=group][aria-label=Sepsis] [role=slider]");
    thumb.focus();
    const drawn = new Promise(done => plot.once("plotly_afterplot", done));
    const began = performance.now();
    thumb.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowLeft", bubbles: true}));
    await drawn;
    await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - began;
}"""


def measure() -> Iterator[Measurement]:
    for name, (least, limit) in _TARGETS.items():
        yield from _solved(data_folder() / "pomdp" / f"{name}.npz", least, limit)
    policy.fit(simulate(30).cohort, _POLICY_ONLY)  # imports SciPy
    for stays in (500, 5000):
        size = f"{stays:,} simulated stays"
        took = seconds(partial(policy.fit, simulate(stays).cohort, _POLICY_ONLY))
        yield Measurement("Learn and solve the policy", "Python", size, took, "s")
    yield _slider()


def _solved(path: Path, least: float, limit: float | None) -> Iterator[Measurement]:
    """Each solve is the first of a new process."""
    command = [sys.executable, APP.with_name("cli.py"), "solve", path]
    runs = [json.loads(subprocess.check_output(command)) for _ in range(5)]
    found, took = runs[0], 1000 * float(np.median([run["seconds"] for run in runs]))
    model = pomdp.read_model(path)
    peer = _peer(model)
    yield Measurement("Solve from cold", "command", path.name, took, "ms", limit, beside=peer)
    bound = f"upper bound {found['upper_bound']:,.2f}"
    yield Measurement("Value", "command", path.name, found["value"], "reward", None, least, bound)
    mean, error = pomdp.simulated_value(model, pomdp.solve(model), runs=4000)
    yield Measurement(
        "Simulated value, distance from the claim",
        "Python",
        path.name,
        abs(mean - found["value"]) / error,
        "standard errors",
        at_most=3,
        beside=f"4,000 runs earned {mean:,.2f} ± {error:,.2f}",
    )


def _peer(model: pomdp.Pomdp) -> str:
    """The peer reads our export, so this also checks the text format."""
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        from pomdp_toolkit import POMDPParser
        from pomdp_toolkit.solvers import Perseus

        path = Path(folder, "model.pomdp")
        path.write_text(pomdp.pomdp_text(model))
        theirs, rounds = POMDPParser.parse(path), 3 if model.observation.size > 1000 else 40
        began = time.perf_counter()
        found, _ = Perseus.solve(theirs, rounds, gamma=model.discount, rng=0, print_progress=False)
        took = time.perf_counter() - began
    value = (found.alpha_vector_array @ model.start).max()
    return f"pomdp-toolkit's Perseus, {rounds} rounds: {value:,.2f} after {1000 * took:,.0f} ms"


def _slider() -> Measurement:
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder, "workspace"))
        workspace.cohorts.save("policy", [simulate(2000).cohort], ImportReport())
        adopt(workspace, policy.ANALYSIS, "policy", _POLICY_ONLY, LOCAL_USER, "")
        fit_task(workspace, policy.ANALYSIS, "policy").run()
        with serving(workspace.path) as url, chromium() as browser:
            page = browser.new_page(viewport={"width": 1920, "height": 1080})
            page.goto(f"{url}/policy?cohort=policy")
            page.wait_for_selector(".policy-slider [role=slider]")
            settle(page)
            times = []
            for _ in range(20):
                times.append(page.evaluate(_MOVE))
                page.wait_for_timeout(200)
    took, slowest = float(np.median(times)), f"slowest of 20 moves: {max(times):.0f} ms"
    feature = "From a slider's move to the painted diagram"
    return Measurement(feature, "page", "2,000 simulated stays", took, "ms", 100, beside=slowest)


def accuracy() -> Iterator[Measurement]:
    yield from _on_the_simulator()
    yield from _on_challenge_2012()


def true_value(learned: Policy, reviews: int, stays: int) -> float:
    """What the policy earns when the simulator lets it pick the antibiotics."""
    framing = learned.dynamics.framing

    def rule(so_far: Cohort, hour: int) -> list[tuple[str, ...] | None]:
        if hour >= reviews * framing.step_hours:
            return [None] * len(so_far)
        hourly = as_known(so_far)
        _, beliefs = beliefs_at(learned.dynamics, hourly, hourly.last_rows)
        picked = learned.choose(beliefs, np.ones(len(so_far), bool), with_stability=False).action
        return [framing.regimens.parts(action) if action > 0 else None for action in picked]

    run = simulate(stays, 10_000, antibiotic_rule=rule, rule_picks_only=True)
    steps = decision_steps(run.cohort, framing)
    return float(stay_outcomes(steps[steps.review == 0], learned.scenario)[Outcome.VALUE].mean())


def _on_the_simulator() -> Iterator[Measurement]:
    training, reviews = simulate(2000), _POLICY_ONLY.followed_reviews
    learned = policy.fit(training.cohort, _POLICY_ONLY).solved(_POLICY_ONLY.scenario)
    framing, truth = learned.dynamics.framing, true_value(learned, reviews, 5000)

    def trial(seed: int, effect: float) -> dict[str, bool]:
        run = simulate(_STAYS_A_SEED, seed, antibiotic_effect=effect)
        steps = decision_steps(run.cohort, framing)
        picks = {Candidate.LEARNED: choices(learned, steps).antibiotic.to_numpy()}
        values = off_policy_values(steps, picks, len(framing.regimens), learned.scenario, reviews)
        value = doubly_robust(values, Candidate.LEARNED, Outcome.VALUE)
        assert value
        own = Policy.solved(learn_dynamics(steps, framing, 5, resamples=1), learned.scenario)
        first = own.by_state.action[SEPSIS].split(" + ")
        return {
            "found": set(first) == set(training.truth.best_antibiotics),
            "covered": value.estimate.low <= truth <= value.estimate.high,
            "benefit": value.gain.low > 0,
        }

    real = 100 * pd.DataFrame(trial(seed, 1) for seed in range(1, _SEEDS + 1)).mean()
    null = 100 * pd.DataFrame(trial(seed, 0) for seed in range(1, _NULL_SEEDS + 1)).mean()
    size = f"{_SEEDS} seeds of {_STAYS_A_SEED:,} simulated stays"
    chance = f"{100 / (len(learned.dynamics.offered) - 1):.0f}% by chance"
    name = "The planted antibiotics rank first in sepsis"
    yield Measurement(name, "Python", size, real.found, "%", None, 80, chance)
    # With this few seeds, a true 95% falls under 85% about one time in thirty.
    name = "The off-policy interval covers the true value"
    yield Measurement(name, "Python", size, real.covered, "%", None, 85, f"truth {truth:,.0f}")
    yield Measurement(
        "A benefit is reported where antibiotics do nothing",
        "Python",
        f"{_NULL_SEEDS} seeds of {_STAYS_A_SEED:,} simulated stays",
        null.benefit,
        "%",
        at_most=5,
        beside=f"{real.benefit:.0f}% where they work",
    )


def _on_challenge_2012() -> Iterator[Measurement]:
    first, second = (read(data_folder() / "challenge-2012" / f"set-{s}.zip") for s in "ab")
    assert isinstance(second, Cohort)
    model = policy.fit(first, policy.Settings(forecast_hours=(48,)))
    found, stays = policy.predict(model, second.known_after(48), last_only=True), second.stays
    longer = [(stays.stay_days > days).where(stays.stay_days.notna()) for days in THRESHOLD_DAYS]
    for target, outcome in zip(TARGETS, [stays.hospital_death, *longer], strict=True):
        rows = outcome.notna() & found[target].notna()
        boosted, paper = (auroc(outcome[rows], found[target + m][rows]) for m in ("", "_svm"))
        yield Measurement(
            f"{target.replace('_', ' ').capitalize()}, boosted model, from 48 h",
            "Python",
            f"Challenge 2012, set a to {rows.sum():,} stays of set b",
            boosted,
            "AUROC",
            at_least=None if target == "death" else 0.75,
            beside=f"the paper's support vector machine: {paper:.3f}",
        )
