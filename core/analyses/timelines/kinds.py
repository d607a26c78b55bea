"""The two sets of clusters, and the words that differ between them."""

from enum import StrEnum

NO_CLUSTER = 0
"""The cluster of an hour with nothing measured, or with no antibiotic."""


class Kind(StrEnum):
    MONITORING = "monitoring"
    THERAPY = "therapy"

    @property
    def record(self) -> str:
        """What is clustered: an hour of monitoring, or a day of therapy."""
        return "day" if self is Kind.THERAPY else "hour"

    @property
    def level_words(self) -> tuple[str, ...]:
        """The paper's word for each fuzzy level, from level 0."""
        if self is Kind.THERAPY:
            return "none", "ultra-short", "short", "medium", "long", "ultra-long"
        return "absent", "very low", "low", "medium", "high", "very high"

    def code(self, cluster: int) -> str:
        """Such as M3 or T2; empty for `NO_CLUSTER`."""
        return "" if cluster == NO_CLUSTER else f"{self.name[0]}{cluster}"
