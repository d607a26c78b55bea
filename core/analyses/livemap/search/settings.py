"""The choices behind a feature search. Defaults are the paper's, but for fitness and sizes."""

from dataclasses import dataclass

from ....errors import AtlasError
from ...settings import HINDSIGHT, BaseSettings, own_setting, setting


@dataclass(frozen=True)
class SearchSettings(BaseSettings):
    estimator: str = setting("linear", "Fitness", choices={"linear": "Linear", "forest": "Forest"})
    grouped: bool = setting(
        False, "In three groups", hint="Continuous, discrete and pathogen features, apart."
    )
    treatments: bool = setting(True, "Treatments are candidates")
    population: int = setting(160, "Individuals", low=4, high=1000)
    generations: int = setting(100, "Generations", low=1, high=1000)
    repeats: int = setting(100, "Repeats", low=1, high=1000)
    sizes: tuple[int, ...] = setting((1, 2, 4, 6, 8, 12, 16, 20, 28, 40), "Subset sizes", low=1)
    threshold: float = setting(
        0.1, "Threshold", low=0, high=1, hint="Keep what more than this share of repeats picked."
    )
    own_facts: tuple[str, ...] = own_setting("The study's own facts as candidates", HINDSIGHT)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.sizes:
            raise AtlasError("Give the subset sizes as whole numbers, such as 4, 8, 16.")
