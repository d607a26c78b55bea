"""What a user can choose about families."""

from dataclasses import dataclass

from ...errors import AtlasError
from ..settings import HINDSIGHT, BaseSettings, own_setting, setting

HORIZON_WORDS = {"30d": "by day 30", "hospital": "in hospital", "icu": "in the ICU"}
_HORIZONS = {"auto": "The longest that is known"} | {
    name: f"Death {words}" for name, words in HORIZON_WORDS.items()
}


@dataclass(frozen=True)
class Settings(BaseSettings):
    """The outcome, the size of a family and the axes on which likeness is judged."""

    horizon: str = setting("auto", "Horizon", choices=_HORIZONS)
    family_share: float = setting(
        0.025, "Family, as a share of the database", low=0.001, high=0.5
    )  # the paper's 2.5%
    least_size: int = setting(30, "Least family size", low=5, high=1000, unit="patients")
    greatest_size: int = setting(200, "Greatest family size", low=5, high=1000, unit="patients")
    risk_weight: float = setting(
        1.0,
        "Weight of the risk axis",
        low=0,
        high=10,
        hint="More ranks deaths better and matches organ failures less well. 0 leaves it out.",
    )
    axes: tuple[str, ...] = setting(
        (), "Axes", hint="Empty means the organs and every yes/no label but shock."
    )
    panel_size: int = setting(10, "Measurements in a panel", low=1, high=50)
    subphenotypes: int = setting(5, "Subphenotypes", low=2, high=8)
    own_features: tuple[str, ...] = own_setting("The study's own features", HINDSIGHT)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.least_size > self.greatest_size:
            raise AtlasError("A family's least size cannot be above its greatest size.")

    def family_size(self, patients: int) -> int:
        """Never over half the database, or every family would be much the same."""
        size = min(max(round(self.family_share * patients), self.least_size), self.greatest_size)
        return max(1, min(size, patients // 2))
