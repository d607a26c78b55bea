"""What the timelines add to the patient page: the handover sentence and both ribbons."""

import numpy as np
from dash import dcc, html

from core.analyses.timelines import NO_CLUSTER, Model, Ribbon, handover, timeline
from core.records import Cohort
from core.scores.critical import DEFAULT_LIMITS, Limits

from ..patient.panel import PatientPanel, Strip, Track
from .colours import cluster_colour
from .words import cluster_sentence, handover_sentence, hourly_labels


def panel(
    model: Model, stay: Cohort, hour: int, si: bool = False, limits: Limits = DEFAULT_LIMITS
) -> PatientPanel:
    found = timeline(model, stay, limits)
    hour = min(hour, len(found.hourly) - 1)
    strips = [_strip(found.monitoring)]
    if found.therapy and found.therapy.clusters.any():
        strips.append(_strip(found.therapy))
    sentence = handover_sentence(handover(found.hourly, hour, limits), si)
    card = [html.P(cluster_sentence(found, hour, si)), copy_button(sentence)]
    return PatientPanel(sentence, (Track("Clusters", strips=tuple(strips)),), card=html.Div(card))


def copy_button(sentence: str) -> dcc.Clipboard:
    """The clipboard is a plain div, so a button within it takes the keyboard."""
    before, after = (
        html.Button(words, className="btn btn-sm btn-quiet")
        for words in ("Copy the handover", "Copied")
    )
    return dcc.Clipboard(before, content=sentence, copied_children=after)


def _strip(ribbon: Ribbon) -> Strip:
    labels = np.where(ribbon.clusters == NO_CLUSTER, "", hourly_labels(ribbon))
    colours = dict(zip(labels, map(cluster_colour, ribbon.clusters.tolist()), strict=True))
    title = f"{ribbon.clustering.kind.capitalize()} cluster"
    return Strip(title, np.arange(len(labels)), labels, colours)
