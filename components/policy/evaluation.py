"""The evaluation: off-policy estimates first, then the paper's own, then the classifiers."""

from collections.abc import Sequence

import pandas as pd
from dash import html

from core.analyses.evidence import Evaluation, HeldOutFigure
from core.analyses.policy import Candidate, Estimator, Outcome, PolicyEvidence, PolicyValue
from core.stats.verdict import verdict_against

from ..frame import Child, card, columns
from ..graph import CI_HIGH, CI_LOW, Figure, axis, error_bars, figure, graph, plain
from ..numbers import estimate_text, percent
from ..table import column, table
from ..theme import ACCENT, MUTED
from ..verdicts import verdict_cell
from .words import TOO_FEW

_P_VALUE = {"function": "params.value == null ? '–' : d3.format('.2g')(params.value)"}
_COMPARISON = [
    column("move", "Went", minWidth=160),
    column("followed_share", "Followed", 0, percent=True),
    column("followed_of", "Followed, out of", 0),
    column("otherwise_share", "Not followed", 0, percent=True),
    column("otherwise_of", "Not followed, out of", 0),
    column("p_adjusted", "Adjusted p", type="rightAligned", valueFormatter=_P_VALUE),
]
_Found = dict[tuple[Candidate, Estimator, Outcome], PolicyValue]


def evaluation_view(
    found: Evaluation[PolicyEvidence | None], whole: Evaluation[object] | None, papers: bool
) -> list[Child]:
    """`whole` is the model's own evaluation, which alone has the classifiers.

    `papers` says whether `found` was made under the paper's rewards.
    """
    rewards = "the paper's rewards" if papers else "the rewards on the sliders"
    verdict = f"{found.verdict} (Under {rewards}.)" if found.details else found.verdict
    missing = "To see death and length of stay too, evaluate once with the model's own rewards."
    return [
        html.P(verdict, id="policy-verdict", className="answer"),
        *(_policy_cards(found.details) if found.details else ()),
        None if whole else html.P(missing, className="notice"),
        *_accuracy_cards(whole or found),
    ]


def _policy_cards(evidence: PolicyEvidence) -> list[Child]:
    shares = [
        column("fold", "Fold", 0),
        column("steps", "Steps", 0),
        column("better_followed", "Better, followed", 0, percent=True),
        column("better_otherwise", "Better, not followed", 0, percent=True),
    ]
    return [
        *_off_policy_cards(evidence),
        columns(
            card(
                "The paper's comparison, by transition",
                table("policy-moves", evidence.transitions, _COMPARISON, label="By transition"),
                note="Confounded, since the sicker get other drugs. Any shared drug counts.",
            ),
            card(
                "The paper's comparison, by trajectory",
                table("policy-paths", evidence.trajectories, _COMPARISON, label="By trajectory"),
                note="A stay's followed steps form one trajectory, and its other steps another. "
                "Hypergeometric tests, corrected by Benjamini and Hochberg's rule.",
            ),
        ),
        columns(
            card("In each fold", table("policy-folds", evidence.folds, shares, label="By fold")),
            card(
                "With less training data",
                graph("policy-less", _less_data(evidence), label="Less training data", height=210),
                note="The same third of the patients is the test. Bars span ten random draws.",
            ),
        ),
        card(
            "The policy map, with less training data",
            table("policy-less-map", _maps(evidence), label="Policy map by training data"),
            note="The commonest first action in each state, and the share of draws that chose it.",
        ),
    ]


def _accuracy_cards(evaluation: Evaluation[object]) -> list[Child]:
    """Every AUROC beside its baseline, and then what the whole evaluation rests on."""
    figures = [f for f in evaluation.figures if "auroc" in f.key]
    parts = {
        "Infection, death and length of stay": [f for f in figures if f.group == "all"],
        "The same, by subgroup": [f for f in figures if f.group != "all"],
    }
    limits = html.Ul([html.Li(limit) for limit in evaluation.limits])
    return [
        *(
            card(title, _accuracy(f"policy-accuracy-{at}", title, part))
            for at, (title, part) in enumerate(parts.items())
            if part
        ),
        card("Limits", limits, note=f"{evaluation.method} {evaluation.training.summary}"),
    ]


def _accuracy(id: str, label: str, figures: Sequence[HeldOutFigure]) -> html.Div:
    rows = pd.DataFrame(
        {
            "name": f.name,
            "group": f.group,
            "model": estimate_text(f.model),
            "baseline": f"{estimate_text(f.baseline)}, {f.baseline_name}",
            "verdict": verdict_cell(verdict_against(f.model, f.baseline)),
            "n": f.model.n,
        }
        for f in figures
    )
    shown = [
        column("name", "Predicted", flex=3, minWidth=400),
        column("group", "Among", minWidth=160),
        column("model", "AUROC (95% CI)", minWidth=150),
        column("baseline", "Baseline", flex=3, minWidth=350),
        column("verdict", "Against the baseline", minWidth=150),
        column("n", "Patients", 0),
    ]
    return table(id, rows, shown, label=label, visible_rows=17)


def _off_policy_cards(evidence: PolicyEvidence) -> list[Child]:
    if not evidence.off_policy:
        return [card("Off-policy estimates", note="Too few stays have a known ending.")]
    names = {
        Candidate.LEARNED: "The learned policy",
        Candidate.CONSTANT: f"Always {evidence.constant_regimen}",
        Candidate.RANDOM: "At random",
        Candidate.CLINICIANS: "The clinicians",
    }
    found = {(v.policy, v.estimator, v.outcome): v for v in evidence.off_policy}
    rows = pd.DataFrame(
        {
            "policy": name,
            "estimator": "as observed" if policy == Candidate.CLINICIANS else estimator,
            "value": estimate_text(value.estimate, 0),
            "survival": estimate_text(
                found[policy, estimator, Outcome.SURVIVAL].estimate, 3, percent=True
            ),
            "effective": value.effective_stays,
        }
        for policy, name in names.items()
        for estimator in (Estimator.DOUBLY_ROBUST, Estimator.WEIGHTED)[
            : 1 if policy == Candidate.CLINICIANS else 2
        ]
        if (value := found.get((policy, estimator, Outcome.VALUE)))
    )
    shown = [
        column("policy", "Who picks the antibiotic", flex=2, minWidth=220),
        column("estimator", "Estimator", flex=2, minWidth=210),
        column("value", "Discounted final reward (95% CI)", flex=2, minWidth=240),
        column("survival", "Discharged alive (95% CI)", flex=2, minWidth=180),
        column("effective", "Effective stays", 0),
    ]
    gains = (
        graph(f"policy-gain-{outcome}", _gains(found, names, outcome), label=label, height=200)
        for outcome, label in (
            (Outcome.VALUE, "Gain in reward"),
            (Outcome.SURVIVAL, "Gain in survival"),
        )
    )
    warning = html.P(
        f"An estimate that rests on fewer than {PolicyValue.FEWEST_EFFECTIVE_STAYS} effective "
        "stays cannot be trusted, and nor can its interval.",
        className="notice",
        hidden=all(value.trusted for value in evidence.off_policy),
    )
    return [
        card(
            "What each policy would have gained over the clinicians",
            warning,
            columns(*gains),
            table("policy-values", rows, shown, label="Off-policy estimates"),
            note="Each picks which antibiotic to give, only where the clinicians gave one.",
        )
    ]


def _gains(found: _Found, names: dict[Candidate, str], outcome: Outcome) -> Figure:
    scale, title = (1, "Gain in discounted final reward")
    if outcome == Outcome.SURVIVAL:
        scale, title = 100, "Gain in survival to discharge (percentage points)"
    policies = [
        p
        for p in names
        if p != Candidate.CLINICIANS and (p, Estimator.DOUBLY_ROBUST, outcome) in found
    ]
    traces, numbers = [], []
    for estimator, colour, symbol, shift in (
        (Estimator.DOUBLY_ROBUST, ACCENT, "circle", -0.13),
        (Estimator.WEIGHTED, MUTED, "diamond", 0.13),
    ):
        gains = pd.DataFrame([found[p, estimator, outcome].gain for p in policies]) * scale
        numbers.append(
            pd.DataFrame(
                {"Who picks": [names[p] for p in policies], "Estimator": estimator}
            ).assign(**{title: gains.value, CI_LOW: gains.low, CI_HIGH: gains.high})
        )
        traces.append(
            {"name": estimator, "x": gains.value.to_numpy(), "y": gains.index.to_numpy() + shift}
            | {"mode": "markers", "marker": {"color": colour, "size": 8, "symbol": symbol}}
            | {"error_x": error_bars(gains.value, gains.low, gains.high), "hoverinfo": "x+name"}
        )
    ticks = {
        "tickvals": list(range(len(policies))),
        "ticktext": [plain(names[p]) for p in policies],
    }
    return figure(
        traces,
        table=pd.concat(numbers),
        xaxis=axis(title, zeroline=True, rangemode="tozero"),
        yaxis={**ticks, "range": [len(policies) - 0.5, -0.5], "showgrid": False},
    )


def _less_data(evidence: PolicyEvidence) -> Figure:
    less, traces = evidence.less_data, []
    numbers = {"Training patients": less.patients}
    for name, part, colour in (
        ("Followed", "followed", ACCENT),
        ("Not followed", "otherwise", MUTED),
    ):
        mean, low, high = (less[f"better_{part}_{summary}"] for summary in ("mean", "min", "max"))
        for words, shares in (("mean", mean), ("lowest", low), ("highest", high)):
            numbers[f"{name}: better steps, {words} (%)"] = 100 * shares
        traces.append(
            {"name": name, "x": less.patients.to_numpy(), "y": mean.to_numpy()}
            | {"error_y": error_bars(mean, low, high)}
            | {"line": {"color": colour, "dash": "solid" if colour == ACCENT else "dash"}}
        )
    return figure(
        traces,
        table=pd.DataFrame(numbers),
        xaxis=axis("Training patients"),
        yaxis=axis("Better steps", tickformat=".0%"),
    )


def _maps(evidence: PolicyEvidence) -> pd.DataFrame:
    maps = evidence.less_data_map
    often = maps.often.map(lambda share: f" ({percent(share)})").where(maps.share < 1, "")
    cells = maps.assign(cell=maps.action.replace("", TOO_FEW) + often)
    wide = cells.pivot(index="state", columns="share", values="cell").iloc[:, ::-1]
    wide = wide.reindex(evidence.policy_map.state).rename(
        columns=lambda s: f"{percent(s)} of training"
    )
    return wide.rename_axis("State").reset_index()
