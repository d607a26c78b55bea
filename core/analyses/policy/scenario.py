"""What a researcher may move: the rewards, the discount and the cost of each antibiotic."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from ...errors import AtlasError
from ...pomdp.model import checked_discount
from .states import PAPER_REWARDS, STATES

LARGEST = 1e9
MOST_COSTS = 100


@dataclass(frozen=True)
class Scenario:
    """What each step is worth. It is checked when made, and equal scenarios compare equal.

    Parameters
    ----------
    rewards
        For a step in each state, from best to worst. By default the paper's.
    discount
        What a reward is worth one step later. The paper gives none.
    costs
        Pairs of a drug and what a step on it takes off the reward.
    """

    rewards: tuple[float, ...] = tuple(PAPER_REWARDS.values())
    discount: float = 0.95
    costs: tuple[tuple[str, float], ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.rewards, list | tuple) or len(self.rewards) != len(STATES):
            raise AtlasError(f"Give {len(STATES)} rewards, for {'; '.join(STATES)}.")
        named = zip(STATES, self.rewards, strict=True)
        rewards = tuple(_number(f"The reward for {state}", reward) for state, reward in named)
        object.__setattr__(self, "rewards", rewards)
        discount = checked_discount(_number("The discount", self.discount))
        object.__setattr__(self, "discount", discount)
        object.__setattr__(self, "costs", _costs(self.costs))

    @classmethod
    def read(cls, document: object) -> Scenario:
        """From what `document` wrote, which may have come through a link."""
        if not isinstance(document, dict) or set(document) - {"rewards", "discount", "costs"}:
            raise AtlasError("A scenario holds rewards, a discount and costs, and nothing else.")
        return cls(**document)

    def document(self) -> dict[str, object]:
        return asdict(self)

    def numbers(self, drugs: tuple[str, ...]) -> tuple[float, ...]:
        """The rewards, the discount, and then the cost of each of those drugs."""
        return (*self.rewards, self.discount, *map(self.cost, drugs))

    def cost(self, drug: str) -> float:
        return dict(self.costs).get(drug, 0.0)


def _costs(given: Sequence[tuple[str, float]]) -> tuple[tuple[str, float], ...]:
    pairs = isinstance(given, list | tuple) and all(
        isinstance(pair, list | tuple) and len(pair) == 2 and isinstance(pair[0], str)
        for pair in given
    )
    if not pairs or len(given) > MOST_COSTS:
        raise AtlasError('Costs are pairs of a drug and a number, such as [["meropenem", 5000]].')
    costs = {drug: _number(f"The cost of {drug}", cost) for drug, cost in given}
    for drug, cost in costs.items():
        if cost < 0:
            raise AtlasError(f"The cost of {drug} is {cost:g}. It cannot be below zero.")
    return tuple(sorted((drug, cost) for drug, cost in costs.items() if cost))


def _number(what: str, value: float | str) -> float:
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if math.isnan(number):
        raise AtlasError(f"{what} is not a number.")
    if abs(number) > LARGEST:
        raise AtlasError(f"{what} must lie within ±{LARGEST:,.0f}.")
    return number
