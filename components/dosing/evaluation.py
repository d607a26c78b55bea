"""The Evaluation tab."""

from dataclasses import asdict

import numpy as np
import pandas as pd
from dash import html
from dash.development.base_component import Component

from core.analyses.dosing import FLUID, RISE, VASOPRESSOR, Details, ExplorerReport, ForecastReport
from core.analyses.evidence import Evaluation
from core.stats.verdict import verdict_on_gain
from core.wording import capital

from ..frame import card, columns, stat
from ..graph import Figure, axis, figure, graph, segment
from ..numbers import estimate, estimate_text, number, percent
from ..table import column, table
from ..theme import ACCENT, FAINT, INK, SEQUENTIAL
from ..verdicts import verdict_cell
from .words import OUTCOME_NAMES, OUTCOME_UNITS

Rows = list[dict[str, object]]


def evaluation_view(evaluation: Evaluation[Details]) -> list[Component]:
    forecast, explorer = evaluation.details.forecast, evaluation.details.explorer
    ours, better = forecast.ensemble, forecast.clearly_better
    headline = [
        stat("RMSE, SOFA points", estimate(ours.rmse)),
        stat(
            "Error cut from the fair baseline",
            estimate(ours.cut_from_baseline, percent=True),
            f"Present values persist: RMSE {forecast.baseline.rmse.value:.2f}",
        ),
        stat(f"Rises of {RISE} foreseen", estimate(ours.rises_foreseen, percent=True)),
        stat(
            "Inside the 90% interval",
            estimate(forecast.coverage, percent=True),
            f"{forecast.interval_width:.1f} points wide on average",
        ),
        stat("Clearly better rivals", ", ".join(better) or "None"),
    ]
    basis = (
        f"{evaluation.method} {forecast.steps:,} steps; SOFA changed in "
        f"{percent(forecast.changed_share)}. "
        f"{evaluation.training.summary}"
    )
    return [
        html.P(evaluation.verdict, id="dosing-verdict", className="answer"),
        card(
            "The forecast on held-out patients", html.Div(headline, className="stats"), note=basis
        ),
        columns(
            card(
                "Predicted against observed",
                graph(
                    "dosing-pairs", pairs_figure(forecast), label="Predicted against observed SOFA"
                ),
                note="On the dashed line, the rounded forecast was right.",
            ),
            card(
                "Errors",
                graph("dosing-errors", errors_figure(forecast), label="Histogram of errors"),
                note="The scale is logarithmic, so that the rare large errors show.",
            ),
        ),
        card(
            "Baselines and the paper's nine rivals",
            _scores(forecast),
            note="The fair baseline lets the present values persist while the 24-hour window "
            "rolls. Window expiry also drops results that grow too old. No change keeps the total. "
            "Brackets hold 95% intervals from resampling patients.",
        ),
        *(_explorer_cards(explorer) if explorer else ()),
        columns(
            card("By subgroup", _subgroups(evaluation)),
            card("Limits", html.Ul([html.Li(limit) for limit in evaluation.limits])),
        ),
    ]


def pairs_figure(report: ForecastReport) -> Figure:
    top = int(report.pairs[["predicted", "observed"]].max().max())
    levels = np.arange(top + 1.0)
    counts = report.pairs.pivot_table("steps", "predicted", "observed").reindex(
        index=levels, columns=levels
    )
    ticks = {"tickvals": [0, 1, 2, 3, 4], "ticktext": ["1", "10", "100", "1,000", "10,000"]}
    cells = {
        "type": "heatmap",
        "name": "Steps (log10)",
        "x": levels,
        "y": levels,
        "z": np.log10(counts.to_numpy(float)),
        "text": counts.fillna(0).astype(int).to_numpy().tolist(),
        "zmin": -0.5,
        "zmax": np.log10(report.pairs.steps.max()),
        "colorscale": SEQUENTIAL,
        "colorbar": {"title": {"text": "Steps"}, "thickness": 12, "outlinewidth": 0, **ticks},
        "hoverongaps": False,
        "hovertemplate": "Observed %{x}, predicted %{y}: %{text:,} steps<extra></extra>",
    }
    diagonal = segment((0, top), (0, top), INK, "dash")
    titles = {name: f"{name.title()} SOFA 4 h on (points)" for name in ("observed", "predicted")}
    x, y = map(axis, titles.values())
    numbers = report.pairs[[*titles, "steps"]].rename(columns=titles | {"steps": "Steps"})
    return figure([cells], table=numbers, xaxis=x, yaxis=y, shapes=[diagonal])


def errors_figure(report: ForecastReport) -> Figure:
    x = report.errors.error.to_numpy()
    bars = [
        {
            "type": "bar",
            "name": title,
            "x": x,
            "y": report.errors[name].to_numpy(),
            "marker": {"color": colour},
        }
        for name, title, colour in (
            ("ensemble", report.ensemble.model, ACCENT),
            ("baseline", report.baseline.model, FAINT),
        )
    ]
    title = "Predicted less observed SOFA (points)"
    return figure(
        bars,
        table=pd.DataFrame({title: x, **{f"Steps: {bar['name']}": bar["y"] for bar in bars}}),
        xaxis=axis(title),
        yaxis=axis("Steps", type="log", dtick=1),
    )


def _text_table(name: str, label: str, rows: Rows) -> html.Div:
    frame = pd.DataFrame(rows)
    widths = {
        title: 38 + 7 * int(frame[title].astype(str).str.len().max()) for title in frame.columns
    }
    shown = [column(title, title, flex=w, minWidth=max(w, 105)) for title, w in widths.items()]
    return table(f"dosing-{name}", frame, shown, label=label, visible_rows=14)


def _scores(report: ForecastReport) -> html.Div:
    rows: Rows = [
        {
            "Model": score.model,
            "RMSE": estimate_text(score.rmse, 3),
            "Cut from the fair baseline": estimate_text(score.cut_from_baseline, percent=True),
            "Against the ensemble": verdict_cell(verdict_on_gain(score.cut_from_ensemble))
            if at
            else "–",
            f"Rises of {RISE} foreseen": estimate_text(score.rises_foreseen, percent=True),
            "RMSE where SOFA changed": estimate_text(score.rmse_on_changes),
            "Lin's concordance": number(score.concordance.value, 3),
            "R²": number(score.r_squared.value, 3),
        }
        for at, score in enumerate(report.scores)
    ]
    return _text_table("scores", "Forecast scores", rows)


def _subgroups(evaluation: Evaluation[Details]) -> html.Div:
    rows: Rows = [
        {
            "Group": found.group,
            "Patients": found.model.n,
            "RMSE": estimate_text(found.model),
            evaluation.details.forecast.baseline.model: estimate_text(found.baseline),
        }
        for found in evaluation.figures
        if found.key == "rmse"
    ]
    return _text_table("groups", "Forecast by subgroup", rows)


def _explorer_cards(report: ExplorerReport) -> list[html.Section]:
    skill: Rows = [
        {
            "Worst of the next 4 h": f"{OUTCOME_NAMES[one.outcome]} ({OUTCOME_UNITS[one.outcome]})",
            "RMSE with the doses": estimate_text(one.with_doses),
            "Without the doses": estimate_text(one.without_doses),
            "As in the last 4 h": estimate_text(one.unchanged),
            "Error cut by the doses": estimate_text(one.cut_by_doses, 3, percent=True),
            "Inside the 90% interval": estimate_text(one.coverage, percent=True),
        }
        for one in report.skill
    ]
    agreement: Rows = [
        {
            "Rule": one.rule,
            "Both doses": estimate_text(one.both, percent=True),
            "Fluid": estimate_text(one.fluid, percent=True),
            "Vasopressor": estimate_text(one.vasopressor, percent=True),
            "Patients": one.both.n,
        }
        for one in report.agreement
    ]
    conduct = [
        {name.title(): value for name, value in asdict(one).items()} for one in report.low_pressure
    ]
    reasons: Rows = [
        {"Reason": capital(why), "Steps": count} for why, count in report.reasons.items()
    ]
    fluid_bins, rate_bins = (", ".join(map(str, bins)) for bins in (FLUID.bins, VASOPRESSOR.bins))
    return [
        card(
            "Do the doses add any skill?",
            _text_table("skill", "Skill with and without the doses", skill),
            note=f"{report.steps:,} steps that do not overlap. The explorer was allowed to claim "
            f"a gain in {report.folds_allowing_gain} of the five folds.",
        ),
        card(
            "Agreement with clinicians",
            _text_table("agreement", "Agreement with clinicians", agreement),
            note="The share of steps in the clinicians' dose bin, where the explorer chose; the "
            f"paper's rule on a sample of them. Bins end at {fluid_bins} mL and at {rate_bins} "
            "µg/kg/min.",
        ),
        card(
            "On a vasopressor with a MAP under 65",
            _text_table("conduct", "The vasopressor at a low MAP", conduct),
            note="What each does with the vasopressor, on the same steps. The dose is part "
            "of SOFA, which draws the paper's rule to stop it. The clinicians' dose is the "
            "mean of the next 4 hours.",
        ),
        card("Why the explorer chose or abstained", _text_table("reasons", "Reasons", reasons)),
    ]
