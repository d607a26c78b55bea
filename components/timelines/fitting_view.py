"""How the clusters were fitted: the sets, the elbow and k-means beside them."""

import pandas as pd
from dash import html

from core.analyses.timelines import Clustering, SetOverview

from ..controls import menu
from ..frame import Child, card, columns, field
from ..graph import graph
from ..numbers import number
from ..table import column, table
from .fitting_figures import elbow_figure
from .ids import Id
from .words import column_label


def fitting_pane(parameter: str) -> list[Child]:
    """What stays in place while the set changes."""
    sets = card(
        "Fuzzy sets",
        field("Parameter", menu(Id.PARAMETER, [parameter], parameter)),
        graph(Id.SETS, label="Fuzzy sets over the histogram", height=330, tools=False),
        note="The sets span the central 95% of this cohort's values, so medium need not be "
        "normal. The end bars also hold what lies beyond them.",
    )
    return [
        html.P(id=Id.FITTING_ANSWER, className="answer"),
        columns(sets, html.Div(id=Id.ELBOW_PART), widths=(3, 2)),
        html.Div(id=Id.KMEANS_PART),
    ]


def parameter_options(clustering: Clustering, si: bool) -> dict[str, str]:
    return {name: column_label(clustering, name, si) for name in clustering.all_sets}


def elbow_card(clustering: Clustering, overview: SetOverview) -> html.Section:
    costs = elbow_figure(clustering)
    return card(
        "Elbow",
        graph(Id.ELBOW, costs, label="Cost by number of clusters", height=380, tools=False),
        note=f"k-modes on {overview.patterns:,} distinct patterns of {len(clustering.sets)} "
        "columns. Choose another number under Settings.",
    )


def kmeans_card(clustering: Clustering, overview: SetOverview) -> html.Section:
    found = overview.kmeans
    shown = [
        column("method", "Method"),
        column("unlike_columns", "Unlike columns a pattern", 2),
        column("squared_error", "Squared error a pattern", 2),
        column("silhouette", "Silhouette, by unlike columns", 3),
    ]
    shared = pd.DataFrame(found.shared, columns=[f"K{at + 1}" for at in range(len(found.shared))])
    crossing = [column(name, name, 0, minWidth=64) for name in shared.columns]
    crossing.insert(0, column("code", "k-modes", width=90, pinned="left"))
    shared["code"] = clustering.codes
    return card(
        "Compared with k-means",
        html.P(
            f"The two agree by {number(found.agreement, 2)} (adjusted Rand index: 1 is "
            "identical, 0 is chance)."
        ),
        columns(
            table(Id.KMEANS, found.fits, shown, label="k-modes beside k-means"),
            table(Id.SHARED, shared, crossing, label="Patterns by k-modes and k-means cluster"),
        ),
        note=(
            f"On {found.patterns:,} distinct patterns, with the same number of clusters. k-means "
            "takes the levels as numbers, and so takes absent for lower than very low."
        ),
    )
