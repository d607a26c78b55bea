"""What a feature search found."""

import math

import pandas as pd
from dash import html

from core.analyses.livemap import SearchResult, feature
from core.features.own import OwnFeatures

from ..frame import card, columns
from ..graph import Figure, Trace, axis, band, figure, graph, plain, vertical
from ..numbers import estimate_text, percent
from ..table import table
from ..theme import ACCENT, CATEGORIES, FAINT, INK

_MOST_BARS = 60
_HELD_OUT = {"test": "Test", "left_out": "Left out"}
_PREDICTORS = {
    "forest": "Forest, chosen features",
    "linear": "Linear, chosen features",
    "forest_all": "Forest, all features",
    "median": "Median SOFA, no features",
}
_ERROR = axis("Error (SOFA points)")


def _answer(result: SearchResult) -> str:
    errors = result.errors["test"]
    return (
        f"The search chose {len(result.chosen)} of {len(result.picks)} features. On "
        f"{result.patients['test']} test patients they predict SOFA with a mean error of "
        f"{estimate_text(errors['forest'], unit='points')}, against "
        f"{errors['median'].value:.2f} with no features."
    )


def search_results(result: SearchResult) -> list[html.P | html.Div]:
    settings, patients = result.settings, result.patients
    errors = pd.DataFrame(
        {
            f"{_HELD_OUT[held]} ({patients[held]} patients)": {
                _PREDICTORS[predictor]: estimate_text(error)
                for predictor, error in by_predictor.items()
            }
            for held, by_predictor in result.errors.items()
        }
    ).reset_index(names="Predictor")
    idle = sorted(set(result.sweep.group) - set(result.convergence.group))
    picks = result.picks[(result.picks.frequency > 0) | result.picks.chosen].head(_MOST_BARS)
    frequency = card(
        "How often each feature was picked",
        graph(
            "search-frequency",
            _frequency(picks, settings.threshold, result.own),
            label="Share of repeats that picked each feature",
            height=max(320, 90 + 18 * len(picks)),
        ),
        note=f"Blue features are chosen: picked in over {percent(settings.threshold)} of "
        f"{settings.repeats} repeats, or by one further run whose finalists the forest judged (◆).",
    )
    sweep = card(
        "Error by subset size",
        graph("search-sweep", _sweep(result), label="Error by subset size", height=340),
        note="Mean absolute errors. The ring marks the smallest size within 3% of the least."
        + "".join(f" No {group} features beat the median, so none was kept." for group in idle),
    )
    convergence = card(
        "Convergence",
        graph("search-convergence", _convergence(result), label="Error by generation", height=240),
        note=f"{settings.population} individuals, with the {settings.estimator} fitness. Lines are "
        "medians of the repeats; the band holds 90% of them.",
    )
    held_out = card(
        "Error on patients the search never saw",
        table("search-errors", errors, label="Held-out error in SOFA points"),
        note=f"SOFA points, with 95% intervals. The search used {patients['training']} patients; "
        f"the three sets hold {result.days:,} patient-days.",
    )
    answer = html.P(_answer(result), id="search-answer", className="answer")
    return [answer, columns(frequency, html.Div([sweep, convergence, held_out], className="stack"))]


def time_needed(seconds: float) -> str:
    if seconds < 90:
        return f"about {10 * math.ceil(seconds / 10)} seconds"
    return (
        f"about {seconds / 60:.0f} minutes"
        if seconds < 5400
        else f"about {seconds / 3600:,.0f} hours"
    )


def _frequency(picks: pd.DataFrame, threshold: float, own: OwnFeatures) -> Figure:
    bars = {
        "type": "bar",
        "orientation": "h",
        "name": "Share of repeats",
        "x": picks.frequency.to_numpy(),
        "y": [plain(feature(name, own).label) for name in picks.feature],
        "text": ["◆" if further else "" for further in picks.further_run],
        "textposition": "outside",
        "textfont": {"color": INK},
        "marker": {"color": [ACCENT if chosen else FAINT for chosen in picks.chosen]},
        "hovertemplate": "%{y}: %{x:.0%}<extra></extra>",
    }
    words = {True: "yes", False: "no"}
    numbers = {
        "Feature": [feature(name, own).label for name in picks.feature],
        "Share of repeats (%)": 100 * picks.frequency,
        "In the further run": picks.further_run.map(words),
        "Chosen": picks.chosen.map(words),
    }
    return figure(
        [bars],
        table=pd.DataFrame(numbers),
        xaxis=axis("Share of repeats", tickformat=".0%", range=[0, 1.05]),
        yaxis={"autorange": "reversed", "dtick": 1},
        shapes=[vertical(threshold, dash="dot")],
    )


def _sweep(result: SearchResult) -> Figure:
    lines = {
        "fitness": ("Fitness", "solid"),
        "forest": ("Forest", "dash"),
        "test": ("Forest, test", "dot"),
    }
    if result.settings.estimator == "forest":
        del lines["forest"]
    traces: list[Trace] = []
    for colour, (group, rows) in zip(CATEGORIES, result.sweep.groupby("group"), strict=False):
        traces += [
            {
                "name": name if group == "all" else f"{name}: {group}",
                "x": rows["size"].to_numpy(),
                "y": rows[column].to_numpy(),
                "mode": "lines+markers",
                "marker": {"size": 4},
                "line": {"color": colour, "dash": dash, "width": 1.5},
            }
            for column, (name, dash) in lines.items()
        ]
    chosen = result.sweep[result.sweep.chosen]
    ring = {"symbol": "circle-open", "size": 14, "color": INK}
    place = {"x": chosen["size"].to_numpy(), "y": chosen.fitness.to_numpy()}
    traces.append({"name": "Chosen size", **place, "mode": "markers", "marker": ring})
    headers = {"group": "Kind of features", "size": "Features in the subset"}
    headers |= {column: f"{name}: error (SOFA points)" for column, (name, _) in lines.items()}
    numbers = result.sweep[list(headers)].rename(columns=headers)
    numbers["Chosen size"] = result.sweep.chosen.map({True: "yes", False: "no"})
    return figure(traces, table=numbers, xaxis=axis(headers["size"]), yaxis=_ERROR)


def _convergence(result: SearchResult) -> Figure:
    colours = dict(zip(sorted(set(result.sweep.group)), CATEGORIES, strict=False))
    traces = []
    for group, rows in result.convergence.groupby("group"):
        suffix = "" if group == "all" else f": {group}"
        traces += band(rows.generation, rows.low, rows.high, colours[group], f"Best{suffix}")
        traces += [
            {
                "name": f"{name}{suffix}",
                "x": rows.generation.to_numpy(),
                "y": rows[name.lower()].to_numpy(),
                "mode": "lines",
                "line": {"color": colours[group], "dash": dash, "width": 1.5},
            }
            for name, dash in (("Best", "solid"), ("Mean", "dot"))
        ]
    errors = {
        "best": "Best",
        "low": "Best, 5th centile",
        "high": "Best, 95th centile",
        "mean": "Mean",
    }
    headers = {"group": "Kind of features", "generation": "Generation"}
    headers |= {column: f"{name}: error (SOFA points)" for column, name in errors.items()}
    return figure(
        traces,
        table=result.convergence[list(headers)].rename(columns=headers),
        xaxis=axis("Generation"),
        yaxis=_ERROR,
    )
