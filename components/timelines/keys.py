"""Keys to the colours."""

import numpy as np
from dash import html

from core.analyses.timelines import NO_CLUSTER, Kind, Ribbon

from .colours import LABEL_INK, LEVEL_COLOURS, cluster_colour


def level_key(kind: Kind) -> html.Div:
    entries = [
        html.Span([html.Span(className="swatch", style={"background": colour}), word])
        for word, colour in zip(kind.level_words[1:], LEVEL_COLOURS[kind], strict=True)
    ]
    return html.Div(entries, className="level-key")


def cluster_key(ribbon: Ribbon, hours: np.ndarray, hour: int) -> html.Ul:
    """Each cluster of those hours, as it was true of the patient nearest to the chosen hour."""
    entries = []
    for cluster in sorted(set(ribbon.clusters[hours].tolist()) - {NO_CLUSTER}):
        own = hours[ribbon.clusters[hours] == cluster]
        nearest = own[np.abs(own - hour).argmin()]
        style = {"background": cluster_colour(cluster), "color": LABEL_INK}
        chip = html.Span(
            ribbon.clustering.kind.code(cluster), className="cluster-chip", style=style
        )
        entries.append(html.Li([chip, f"{ribbon.names[nearest]} (hour\u00a0{nearest})"]))
    return html.Ul(entries, className="cluster-key")
