"""Cluster colours. None is red or green, since clusters have no order of severity."""

from collections.abc import Sequence

from core.analyses.timelines import NO_CLUSTER, Kind

from ..theme import translucent

# After Paul Tol's muted and light schemes. Each is pale enough to carry LABEL_INK. No eye tells
# 25 apart, so whatever has one of these also has its code.
_CLUSTERS = (
    "#77aadd", "#ddcc77", "#c590c4", "#6cc5b8", "#b8a48a", "#a9a4e8", "#c3e3f5", "#f2c4d6",
    "#9aa7b4", "#f1e7b6", "#5fa3b8", "#d9c9ee", "#c9b04f", "#8f8fd9", "#e8c49a", "#8fd3e8",
    "#d98fb5", "#bdb99a", "#5f94d0", "#e6b0e6", "#b07fd6", "#b5e6dc", "#a8935a", "#b4c2f2",
    "#a58fa3",
)  # fmt: skip
_NONE = "rgba(150,150,150,0.15)"
LABEL_INK = "#10161d"
_LOW, _HIGH = "#3a76ad", "#a6761d"  # not the colour of alarm: a GCS of 15 is "very high"
LEVEL_COLOURS = {
    Kind.MONITORING: (
        _LOW,
        translucent(_LOW, 0.42),
        "rgba(150,150,150,0.2)",
        translucent(_HIGH, 0.42),
        _HIGH,
    ),
    Kind.THERAPY: tuple(translucent("#7a62c9", opacity) for opacity in (0.3, 0.47, 0.65, 0.82, 1)),
}
PICKED_OUT = "#4f7396"
"""For one cluster at a time. It stands out from a light page and from a dark one."""


def cluster_colour(number: int) -> str:
    """A CSS colour."""
    return _NONE if number == NO_CLUSTER else _CLUSTERS[number - 1]


def stepped(colours: Sequence[str], first: int = 0) -> dict[str, object]:
    """A heat map's colours for the whole numbers from `first` on."""
    scale = [[(at + end) / len(colours), c] for at, c in enumerate(colours) for end in (0, 1)]
    return {
        "colorscale": scale,
        "zmin": first - 0.5,
        "zmax": first + len(colours) - 0.5,
        "showscale": False,
    }
