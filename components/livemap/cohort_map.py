"""A cohort at one hour: on the radial map, or projected by PCA or UMAP."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from core.analyses.livemap import Positions
from core.records import Cohort
from core.stats.embedding import Embedding, Projection
from core.wording import counted

from ..graph import Figure, Trace, axis, figure, plain
from ..numbers import percent
from ..theme import ACCENT, FAINT, INK, translucent
from .radial import (
    SYSTEM_COLOURS,
    SYSTEM_LABELS,
    marks,
    marks_table,
    position,
    radial_figure,
    reach_for,
    trail,
)
from .words import zone_name

PAIR_COLOURS = {"A": ACCENT, "B": "#8c8c8c"}
_DENSITY_CELLS = 70


@dataclass(frozen=True, eq=False)
class CohortMap:
    """The stays at one hour. Its headline and its figure come from the same rows."""

    placed: Positions
    hour: int
    sofa: int | None = None
    """Only the stays with this total."""
    pair: Sequence[Cohort | None] = (None, None)
    """The stays to mark as A and B. One that is outside the sample is drawn, and not counted."""
    flat: Projection | Embedding | None = None
    """A PCA or a UMAP to draw them on, in place of the radial map."""

    @cached_property
    def rows(self) -> pd.DataFrame:
        """With those that have no distance."""
        return self.placed.at(self.hour, self.sofa)

    @cached_property
    def drawn(self) -> pd.DataFrame:
        """Past a limit only a sample are points. The radial map shades the others."""
        rows = self.rows.dropna(subset="distance")
        return rows[rows.state >= 0] if self.flat else rows

    @cached_property
    def chosen(self) -> dict[str, Positions]:
        """By letter, those of the pair that have a distance at this hour and SOFA."""
        pair = zip(PAIR_COLOURS, self.pair, strict=True)
        alone = {letter: self.placed.alone(stay) for letter, stay in pair if stay}
        return {
            letter: one
            for letter, one in alone.items()
            if one.at(self.hour, self.sofa).distance.count()
        }

    def headline(self) -> str:
        if not self.placed.is_sample:
            return self._counts()
        everyone = counted(int(self.placed.in_unit[self.hour]), "stay")
        any_sofa = "" if self.sofa is None else ", at any SOFA"
        return f"{self._counts()} The whole cohort has {everyone} in the ICU then{any_sofa}."

    def _counts(self) -> str:
        rows, drawn, hour = self.rows, self.drawn, self.hour
        sample = " in a random sample" * self.placed.is_sample
        which = "" if self.sofa is None else f" at SOFA {self.sofa}"
        if rows.empty:
            return f"At hour {hour}, no stay{sample or ' in the ICU'} is{which or ' recorded'}."
        lacking = rows.distance.isna().sum()
        if lacking == len(rows):
            return f"At hour {hour}, none of the {len(rows):,} stays{which}{sample} has a distance."
        others = f"{lacking:,} more lack data"
        if len(drawn) < len(rows) - lacking:
            which += " in the sample drawn"
            whole = "the larger sample that is placed" if sample else "the whole cohort"
            others = f"In {whole}, {lacking:,} lack data"
        else:
            which += sample
        far = drawn[drawn.distance > drawn.healthy_edge]
        where = "are outside the reference zone"
        if self.placed.model.settings.reference == "own":
            where = "have moved away from their own baseline, or are in danger"
        text = f"At hour {hour}, {len(far):,} of {len(drawn):,} stays{which} {where}"
        if len(far):
            leading = far.driver_organ.value_counts()
            fullest = sorted(
                SYSTEM_LABELS[s].lower() for s in leading.index[leading == leading.max()]
            )
            verb, each = ("sector is", "") if len(fullest) == 1 else ("sectors are", " each")
            text += f"; the fullest {verb} {', '.join(fullest)} ({leading.max():,}{each})"
        return text + (f". {others}." if lacking else ".")

    def figure(self) -> Figure:
        return self._projected(self.flat) if self.flat else self._radial()

    @property
    def _about(self) -> str:
        which = "" if self.sofa is None else f", SOFA {self.sofa}"
        return f"Hour {self.hour}{which}{', a random sample' * self.placed.is_sample}"

    def _radial(self) -> Figure:
        rows, model = self.drawn, self.placed.model
        reach = reach_for(np.array([self.placed.farthest]), model.healthy_edge)
        points = rows[rows.state >= 0]
        traces = [_density(rows, reach)] if len(points) < len(rows) else []
        traces.append(_crowd(points))
        chosen = []
        for letter, one in self.chosen.items():
            path = one.path(one.stay_ids[0], self.hour).dropna(subset="distance")
            distance, angle, owner = path[["distance", "angle", "stay"]].to_numpy().T
            chosen.append(path[-1:])
            traces.append(trail(distance, angle, owner, PAIR_COLOURS[letter], 2))
            traces.append(_chosen(chosen[-1], letter))
        marked = pd.concat([points, *chosen], ignore_index=True).drop_duplicates("stay_id")
        table = marks_table(marked)
        shown = radial_figure(
            traces, table, model.healthy_edge, reach, zone=zone_name(model), about=self._about
        )
        # The few beyond the rim must stay in view.
        limit = max(1.14 * reach, 1.04 * np.r_[rows.distance, marked.distance].max(initial=0))
        for name in ("xaxis", "yaxis"):
            shown["layout"][name]["range"] = [-limit, limit]
        return shown

    def _projected(self, flat: Projection | Embedding) -> Figure:
        """The colours are the radial map's."""
        placed, rows = self.placed, self.drawn
        if isinstance(flat, Embedding):
            everyone, titles = flat.positions, ["UMAP 1 (no unit)", "UMAP 2 (no unit)"]
        else:
            everyone = flat.place(placed.states[:: len(placed.states) // 5000 + 1])
            titles = _component_titles(placed)

        def located(some: pd.DataFrame, among: Positions) -> pd.DataFrame:
            x, y = flat.place(among.states[some.state.to_numpy()]).T.round(3)
            return some.assign(x=x, y=y)

        crowd = located(rows, placed)
        chosen = {letter: located(one.at(self.hour), one) for letter, one in self.chosen.items()}
        drawn = [(crowd, _crowd(crowd)), *((one, _chosen(one, n)) for n, one in chosen.items())]
        traces = [
            trace | {"x": some.x.to_numpy(), "y": some.y.to_numpy(), "showlegend": False}
            for some, trace in drawn
        ]
        marked = pd.concat([crowd, *chosen.values()], ignore_index=True).drop_duplicates("stay_id")
        # A chosen stay may lie beyond all that the axes were made for.
        everyone = np.vstack([everyone, *(one[["x", "y"]] for one in chosen.values())])
        key = {SYSTEM_LABELS[name]: colour for name, colour in SYSTEM_COLOURS.items()}
        traces += [
            {"name": name, "x": [None], "y": [None], "mode": "markers", "marker": {"color": colour}}
            for name, colour in (key | {zone_name(placed.model): FAINT}).items()
        ]
        xaxis, yaxis = (
            axis(plain(title), range=[values.min() - 1, values.max() + 1])
            for title, values in zip(titles, everyone.T.astype(float), strict=True)
        )
        return figure(
            traces,
            table=marks_table(marked).assign(**{titles[0]: marked.x, titles[1]: marked.y}),
            about=f"{self._about}, by {'UMAP' if isinstance(flat, Embedding) else 'PCA'}",
            xaxis=xaxis,
            yaxis=yaxis,
            legend={"itemclick": False, "itemdoubleclick": False},
            uirevision=titles[0],
        )


def _crowd(rows: pd.DataFrame) -> Trace:
    return marks(rows, 6 if len(rows) > 300 else 9, opacity=0.75, line={"width": 0})


def _chosen(row: pd.DataFrame, letter: str) -> Trace:
    trace = marks(row, 15, line={"color": INK, "width": 2})
    label = {
        "text": [letter],
        "textposition": "top center",
        "textfont": {"size": 16, "weight": 700},
    }
    return trace | label | {"name": f"Patient {letter}", "mode": "markers+text"}


def _density(rows: pd.DataFrame, reach: float) -> Trace:
    edges = np.linspace(-reach, reach, _DENSITY_CELLS + 1)
    x, y = position(rows.distance.to_numpy(), rows.angle.to_numpy())
    counts = np.histogram2d(y, x, [edges, edges])[0]
    return {
        "type": "heatmap",
        "name": "All that are placed",
        "x": edges,
        "y": edges,
        "z": counts,
        "colorscale": [[0, translucent(ACCENT, 0)], [1, translucent(ACCENT, 0.6)]],
        "zsmooth": "best",
        "showscale": False,
        "hoverinfo": "skip",
    }


def _component_titles(placed: Positions) -> list[str]:
    titles = []
    for number, loadings in enumerate(placed.projection.axes.T):
        strongest = np.argsort(-np.abs(loadings))[:3]
        labels = ", ".join(placed.model.described[at].label for at in strongest)
        share = placed.projection.explained[number]
        titles.append(f"Component {number + 1} (SD; {percent(share)} of variance): {labels}")
    return titles
