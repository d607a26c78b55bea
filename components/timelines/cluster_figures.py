"""The clusters of a cohort: profiles, stacked ribbons and flows. Each is named by its code."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from core.analyses.timelines import NO_CLUSTER, Clustering, Kind, SetOverview
from core.records import ADMISSION
from core.wording import since

from ..downloads import STAY
from ..graph import Figure, axis, figure, plain
from ..numbers import number, percent
from ..theme import CLEAR, INK, translucent
from .colours import LEVEL_COLOURS, PICKED_OUT, cluster_colour, stepped
from .words import column_label, in_units, unit_factor

STACKED_HEIGHT = 520
_MOST_DRUGS = 16
_SELDOM = 0.1
_ROW, _LABEL, _MARGINS = 20, 13, 70  # in pixels
_CATEGORIES = {"type": "category", "showgrid": False, "fixedrange": True, "dtick": 1}
_CELLS = {
    "type": "heatmap",
    "texttemplate": "%{text}",
    "textfont": {"color": INK, "size": 11},
    "xgap": 2,
    "ygap": 2,
}


def profile_figure(clustering: Clustering, overview: SetOverview, si: bool) -> Figure:
    """Each cluster's median, in the colour of its level; or how often it is present at all."""
    kind, counts, names = clustering.kind, overview.level_counts, list(clustering.sets)
    present = 1 - counts[..., 0] / np.maximum(counts.sum(axis=2), 1)
    therapy, shown = kind is Kind.THERAPY, np.arange(len(names))
    if therapy:
        shown = np.argsort(counts[..., 0].sum(axis=0), kind="stable")[:_MOST_DRUGS]
    labels, z, text, hover, parts = [], [], [], [], []
    for at in shown:
        name, medians, shares = names[at], overview.medians[:, at], present[:, at]
        levels = clustering.sets[name].levels(medians)
        words = np.take(kind.level_words, levels)
        written = list(map(number if therapy else in_units(clustering, name, si), medians))
        label = column_label(clustering, name, si)
        labels.append(plain(name.capitalize() if therapy else label))
        z.append(np.where(shares > (_SELDOM if therapy else 0.5), levels, 0))
        text.append([_profile_cell(*cell, therapy) for cell in zip(written, shares, strict=True)])
        hover.append(
            [
                f"median {median} ({word}), present in {percent(share)}"
                for median, word, share in zip(written, words, shares, strict=True)
            ]
        )
        columns = {
            "Cluster": clustering.codes,
            "Parameter": label,
            "Median": medians * unit_factor(clustering, name, si),
            "Level of the median": words,
            f"Present (% of {kind.record}s)": 100 * shares,
        }
        parts.append(pd.DataFrame(columns))
    cells = {
        **_CELLS,
        "x": clustering.codes,
        "y": labels,
        "z": np.array(z),
        "text": text,
        "customdata": hover,
        "hovertemplate": "%{x}, %{y}:<br>%{customdata}<extra></extra>",
        "opacity": 0.6,
        **stepped([CLEAR, *LEVEL_COLOURS[kind]]),
    }
    return figure(
        [cells],
        table=pd.concat(parts, ignore_index=True),
        about=kind.capitalize(),
        height=_ROW * len(shown) + _MARGINS,
        xaxis={**_CATEGORIES, "side": "top", "tickangle": 0},
        yaxis={**_CATEGORIES, "autorange": "reversed", "tickfont": {"size": 11}},
        margin={"t": 30, "b": 26, "r": 4},
    )


def _profile_cell(median: str, share: float, therapy: bool) -> str:
    if share <= _SELDOM:
        return ""
    return percent(share) if therapy else median if share > 0.5 else f"({percent(share)})"


def stacked_figure(
    clustering: Clustering,
    overview: SetOverview,
    stay_ids: Sequence[str],
    picked: int,
    anchor: str = ADMISSION,
) -> Figure:
    """Sorted by main cluster, then by length. A cluster that is `picked` is drawn on grey."""
    kind, stacked, numbers = clustering.kind, overview.stacked, range(clustering.k + 1)
    hours = np.stack([(stacked == cluster).sum(axis=1) for cluster in numbers], axis=1)
    lengths = hours.sum(axis=1)
    main = np.where(hours[:, 1:].any(axis=1), hours[:, 1:].argmax(axis=1), clustering.k)
    order = np.lexsort((-lengths, main))
    stacked = stacked[order, : int(np.percentile(lengths, 90)) + 1]
    codes = ["none", *clustering.codes]
    cells = [
        [(stay_ids[at], hour, codes[cluster]) for hour, cluster in enumerate(row) if cluster >= 0]
        for at, row in zip(order, stacked.tolist(), strict=True)
    ]
    colours = [cluster_colour(NO_CLUSTER if picked else cluster) for cluster in numbers]
    if picked:
        colours[picked] = PICKED_OUT
    ribbons = {
        "type": "heatmap",
        "y": [plain(stay_ids[at]) for at in order],
        "z": np.where(stacked < 0, np.nan, stacked).astype("float32"),
        "customdata": [[stay_id for stay_id, _, _ in row] for row in cells],
        "text": [[code for _, _, code in row] for row in cells],
        "hovertemplate": "Stay %{y}, hour %{x}: %{text}<extra></extra>",
        "hoverongaps": False,
        **stepped(colours),
    }
    groups, first, sizes = np.unique(main[order], return_index=True, return_counts=True)
    roomy = sizes * (STACKED_HEIGHT - _MARGINS) >= _LABEL * len(order)
    rows = [cell for row in cells for cell in row]
    return figure(
        [ribbons],
        table=pd.DataFrame(rows, columns=[STAY, "Hour", f"{kind.capitalize()} cluster"]),
        about=kind.capitalize() + f", {codes[picked]} picked out" * bool(picked),
        xaxis=axis(since(plain(anchor)), dtick=24 if stacked.shape[1] > 60 else 6, showgrid=False),
        yaxis=axis(
            f"{len(order)} stays, by main cluster",
            type="category",
            tickvals=(first + (sizes - 1) / 2)[roomy].tolist(),
            ticktext=np.roll(codes, -1)[groups[roomy]].tolist(),
            tickfont={"size": 11},
            showgrid=False,
            fixedrange=True,
            autorange="reversed",
        ),
    )


def flow_figure(clustering: Clustering, overview: SetOverview) -> Figure:
    """The count of lasting shifts from each cluster to each other."""
    flows, codes = overview.flows, np.array(clustering.codes)
    left, entered = np.nonzero(flows)
    cells = {
        **_CELLS,
        "x": clustering.codes,
        "y": clustering.codes,
        "z": flows,
        "text": [[number(count) if count else "" for count in row] for row in flows],
        "colorscale": [[0, translucent(PICKED_OUT, 0.04)], [1, translucent(PICKED_OUT, 0.6)]],
        "showscale": False,
        "hovertemplate": "%{y} to %{x}: %{z:,} shifts<extra></extra>",
    }
    shifts = {"From": codes[left], "To": codes[entered], "Lasting shifts": flows[left, entered]}
    return figure(
        [cells],
        table=pd.DataFrame(shifts),
        about=clustering.kind.capitalize(),
        height=_ROW * clustering.k + _MARGINS + 20,
        xaxis=axis("To", **_CATEGORIES, side="top", tickangle=0),
        yaxis=axis("From", **_CATEGORIES, autorange="reversed"),
        margin={"t": 50, "b": 26, "r": 4},
    )
