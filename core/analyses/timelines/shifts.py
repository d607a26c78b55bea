"""When a patient stopped being like themselves: a change of cluster that lasts."""

from dataclasses import dataclass

import numpy as np

from .kinds import NO_CLUSTER


@dataclass(frozen=True)
class Shifts:
    """Row numbers, one for each shift. Nothing here needs an hour after `confirmed`."""

    before: np.ndarray
    """The last hour in the old cluster, before it was left for good."""
    began: np.ndarray
    confirmed: np.ndarray


def find_shifts(stay: np.ndarray, clusters: np.ndarray, lasting_hours: int) -> Shifts:
    """From one run of at least `lasting_hours` to the stay's next such run in another cluster."""
    first = np.flatnonzero((np.diff(stay, prepend=-1) != 0) | (np.diff(clusters, prepend=-1) != 0))
    last = np.append(first[1:], len(stay)) - 1
    lasting = (last - first + 1 >= lasting_hours) & (clusters[first] != NO_CLUSTER)
    first, last = first[lasting], last[lasting]
    shifted = (np.diff(stay[first]) == 0) & (np.diff(clusters[first]) != 0)
    began = first[1:][shifted]
    return Shifts(last[:-1][shifted], began, began + lasting_hours - 1)
