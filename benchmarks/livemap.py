"""The live map: placing patients, the feature search beside DEAP, and held-out accuracy."""

import random
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from components.livemap.cohort_map import CohortMap
from core.analyses import livemap
from core.analyses.livemap import Design, SearchSettings, compare, place_cohort
from core.analyses.livemap.comparison.follow_up import FollowUp, bootstrap_weights
from core.analyses.livemap.comparison.outcome import outcome
from core.analyses.livemap.comparison.study import map_settings
from core.analyses.livemap.evaluation import at_hour, auroc_at_equal_sofa
from core.analyses.livemap.prediction import without_treatment
from core.analyses.livemap.search.candidates import Candidates
from core.analyses.livemap.search.fitness import RIDGE
from core.analyses.livemap.search.problem import SearchProblem
from core.analyses.livemap.search.protocol import repeat
from core.progress import quiet
from core.simulation import Trial, simulate
from core.sources.reading import read
from core.starter import starter_model
from core.stats.ranking import auroc, auroc_estimate
from core.stats.splits import each_fold

from .harness import Measurement, data_folder, seconds

SIZE = 28
PAPER = "2,376 days × 199 features, 160 individuals × 100 generations"
TRIAL_PATIENTS = 248


def planted_candidates(
    planted: int, days: int = 2376, width: int = 199
) -> tuple[Candidates, set[str]]:
    """Correlated features of the paper's shape, a few of which set the target."""
    generator = np.random.default_rng(0)
    patients = np.sort(np.arange(days) % round(days / 9.58))
    values = generator.normal(size=(days, width))
    values += 0.7 * generator.normal(size=(patients.max() + 1, width))[patients]
    values += 0.3 * generator.normal(size=(days, 6)) @ generator.normal(size=(6, width))
    half = width // 2
    values[:, half:] = values[:, half:] > 0.5
    kinds = ["continuous"] * half + ["discrete"] * (width - half)
    columns = generator.choice(width, planted, replace=False)
    weights = generator.uniform(0.6, 1, planted) / values[:, columns].std(axis=0)
    target = values[:, columns] @ weights + generator.normal(size=days)
    names = tuple(f"feature {number}" for number in range(width))
    return Candidates(names, tuple(kinds), values, target, patients), {names[c] for c in columns}


def measure() -> Iterator[Measurement]:
    yield from _placing()
    yield from _searching()


def accuracy() -> Iterator[Measurement]:
    yield from _real_cohorts()
    yield from _trials()


def _placing() -> Iterator[Measurement]:
    for stays in (200, 2000):
        cohort, size = simulate(stays, 0).cohort, f"{stays:,} simulated stays"
        # `replace` gives a cohort with nothing memoised.
        fit = seconds(lambda cohort=cohort: livemap.fit(replace(cohort)))
        yield Measurement("Live map: fit", "Python", size, fit, "s", at_most=2)
        model = livemap.fit(cohort)
        placing = seconds(lambda c=cohort, m=model: livemap.predict(m, replace(c)))
        yield Measurement("Live map: place every hour", "Python", size, placing, "s")
    stay, placed = cohort.select(cohort.stays.stay_id[:1]), place_cohort(model, cohort)
    one = 1000 * seconds(lambda: livemap.predict(model, replace(stay)), 9)
    yield Measurement("Live map: place every hour", "Python", "one stay", one, "ms", at_most=50)
    drawing = 1000 * seconds(lambda: CohortMap(placed, 24).figure(), 9)
    yield Measurement("Live map: figure of one hour", "Python", size, drawing, "ms", at_most=300)
    trial = simulate(TRIAL_PATIENTS, 0, trial=Trial()).cohort
    comparing = seconds(lambda: compare(trial, Design.of_arms(trial)))
    yield Measurement("Compare two arms", "Python", f"{TRIAL_PATIENTS} patients", comparing, "s")


def _searching() -> Iterator[Measurement]:
    candidates, planted = planted_candidates(SIZE)
    problem = SearchProblem(candidates, SearchSettings())
    columns = problem.groups["all"]
    ours = seconds(lambda: problem.run(columns, SIZE, 0, quiet, ""), 3)
    yield Measurement("Feature search: one run", "Python", PAPER, ours, "s", at_most=2)
    start = time.perf_counter()
    winners = [run.best for run in repeat(problem, "all", SIZE)]
    spent = time.perf_counter() - start
    yield Measurement("Feature search: 100 repeats", "Python", PAPER, spent, "s", at_most=120)
    often = np.flatnonzero(np.bincount(np.concatenate(winners)) > 10)
    kept = {candidates.names[column] for column in often}
    yield Measurement(
        "Feature search: planted features recovered",
        "Python",
        f"{SIZE} among 199",
        len(kept & planted),
        "features",
        at_least=SIZE,
        beside=f"{len(kept - planted)} others kept",
    )

    # A whole DEAP run on scikit-learn takes minutes. Here its generations run on our fitness, which
    # gives the same errors, and a sample of its evaluations is timed on scikit-learn.
    fitness = problem.fitness("linear", columns)
    best, evaluations = deap_search(lambda subset: fitness(subset[None])[0], len(columns))
    theirs = evaluations * seconds(lambda: scikit_learn_error(problem, best), 60)
    yield Measurement(
        "Feature search: times faster than DEAP",
        "Python",
        PAPER,
        theirs / ours,
        "×",
        at_least=50,
        beside=f"DEAP with scikit-learn's Ridge: {theirs:.0f} s ({evaluations:,} evaluations, "
        "projected from 60 timed)",
    )
    own = problem.run(columns, SIZE, 0, quiet, "").best
    held = np.concatenate(list(problem.held.values()))
    error, peer = (problem.absolute_errors("linear", subset)[held].mean() for subset in (own, best))
    yield Measurement(
        "Feature search: held-out error of one run",
        "Python",
        PAPER,
        error,
        "MAE",
        at_most=peer,
        beside=f"DEAP: {peer:.3f}",
    )


def scikit_learn_error(problem: SearchProblem, subset: np.ndarray) -> float:
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import cross_val_score

    rows, candidates = problem.training, problem.candidates
    splits = [(fold.train, fold.test) for fold in each_fold(candidates.patients[rows], 0)]
    values = problem.values["linear"][np.ix_(rows, subset)]
    scoring = "neg_mean_absolute_error"
    return -cross_val_score(
        Ridge(RIDGE), values, candidates.sofa[rows], cv=splits, scoring=scoring
    ).mean()


def deap_search(error: Callable[[np.ndarray], float], width: int) -> tuple[np.ndarray, int]:
    """DEAP's standard algorithm, on masks of up to SIZE features: its best and its evaluations."""
    from deap import algorithms, base, creator, tools

    creator.create("Error", base.Fitness, weights=(-1.0,))
    creator.create("Mask", bytearray, fitness=creator.Error)
    random.seed(0)
    evaluations = 0

    def evaluate(mask: bytearray) -> tuple[float]:
        nonlocal evaluations
        subset = np.flatnonzero(np.frombuffer(mask, "uint8"))
        if not 0 < len(subset) <= SIZE:
            return (1000.0 + len(subset),)
        evaluations += 1
        return (error(subset),)

    def clone(mask: bytearray) -> bytearray:
        copy = creator.Mask(mask)
        copy.fitness.wvalues = mask.fitness.wvalues
        return copy

    toolbox = base.Toolbox()
    toolbox.register("clone", clone)
    toolbox.register("evaluate", evaluate)
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=1 / width)
    toolbox.register("select", tools.selTournament, tournsize=3)
    bits = [1] * SIZE + [0] * (width - SIZE)
    population = [creator.Mask(random.sample(bits, width)) for _ in range(160)]
    hall = tools.HallOfFame(1)
    algorithms.eaSimple(population, toolbox, 0.7, 0.3, 100, halloffame=hall, verbose=False)
    return np.flatnonzero(np.frombuffer(hall[0], "uint8")), evaluations


def _real_cohorts() -> Iterator[Measurement]:
    first, second = (read(data_folder() / "challenge-2012" / f"set-{s}.zip") for s in "ab")
    # The challenge took only stays that lasted 48 h, so all were still in the unit.
    stays = at_hour(livemap.fit(first), second).dropna(subset=["distance", "sofa"])
    died, tried = (
        stays.hospital_death.to_numpy(),
        f"Challenge 2012, set a to set b ({len(stays):,} stays)",
    )
    distance, sofa = (
        auroc_estimate(died, stays[s], stays.patient_id) for s in ("distance", "sofa")
    )
    name = "Live map: hospital death, still in the unit at hour 48"
    beside = f"hourly SOFA: {sofa.value:.3f}"
    yield Measurement(name, "Python", tried, distance.value, "AUROC", at_least=0.79, beside=beside)
    for claim in livemap.ANALYSIS.claims(starter_model("livemap"), second)[:2]:
        rows = claim.rows
        ours, theirs = (auroc(rows.observed, rows[one]) for one in ("predicted", "baseline"))
        yield Measurement(
            f"Starter map: {claim.name.lower()}",
            "Python",
            f"Challenge 2012, set b ({len(rows):,} stays)",
            ours,
            "AUROC",
            at_least=0.79 if claim.key == "death_48h" else None,
            beside=f"hourly SOFA: {theirs:.3f}",
        )
    equal = auroc_at_equal_sofa(stays, died)
    beside = f"SOFA: 0.5; 95% CI {equal.low:.3f} to {equal.high:.3f}"
    yield Measurement(
        f"{name}, among equal SOFA",
        "Python",
        tried,
        equal.value,
        "AUROC",
        at_least=0.5,
        beside=beside,
    )
    shares = stays.filter(like="share_").fillna(0).mean()
    beside = shares.idxmax().removeprefix("share_")
    yield Measurement(
        "Live map: largest mean share of one feature",
        "Python",
        tried,
        shares.max(),
        "share",
        beside=beside,
    )
    for folder in ("eicu-demo", "mimic-iv-demo", "mimic-iii-demo"):
        overall = livemap.evaluate(read(data_folder() / folder)).figure("death_auroc")
        tried = f"{folder}, 5 folds ({overall.model.n:,} patients)"
        beside = f"hourly SOFA: {overall.baseline.value:.3f}"
        yield Measurement(name, "Python", tried, overall.model.value, "AUROC", beside=beside)


def _trials() -> Iterator[Measurement]:
    """One large simulation is cut into separate trials, which is quicker than many small ones."""
    model = livemap.fit(
        simulate(500, 99, trial=Trial(effect=0)).cohort, map_settings(livemap.Settings())
    )
    scenarios = (
        ("false alarms, no effect", Trial(effect=0), 200, 60, (0, 1), {"at_most": 0.08}),
        ("planted effect found", Trial(effect=1), 20, TRIAL_PATIENTS, (1,), {"at_least": 0.7}),
        (
            "arm that dies faster looks better",
            Trial(0, death_ratio=3),
            20,
            TRIAL_PATIENTS,
            (1,),
            {"at_most": 0},
        ),
    )
    for name, trial, trials, patients, counted, target in scenarios:
        cohort = simulate(trials * patients, 0, trial=trial).cohort
        arm = Design.of_arms(cohort).assign(cohort)
        cohort = cohort.select(arm.index)
        placed = without_treatment(livemap.predict(model, cohort))
        follow_up, verdicts = FollowUp.of(cohort, placed, 10), []
        for rows in np.array_split(np.arange(len(arm)), trials):
            part = FollowUp(
                follow_up.distance[rows], follow_up.died_on[rows], follow_up.left_on[rows]
            )
            group = arm.to_numpy()[rows]
            verdicts.append(outcome(part, group, bootstrap_weights(group)).better in counted)
        tried = f"{trials} simulated trials of {patients}"
        yield Measurement(
            f"Compare: {name}", "Python", tried, float(np.mean(verdicts)), "share", **target
        )
