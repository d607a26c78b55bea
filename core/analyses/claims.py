"""What a model said of some records, beside what happened. Any test elsewhere starts from it."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd


@dataclass(frozen=True, eq=False)
class Claims:
    """One kind of statement, such as the risk of death as it was at hour 24."""

    key: str
    """In snake case, such as `death_24h`."""
    name: str
    """What is foretold, and from when: "Hospital death, from hour 24"."""
    kind: Literal["risk", "rank", "amount"]
    """`predicted` is a probability, a score that only orders, or a number like `observed`."""
    baseline_name: str
    rows: pd.DataFrame
    """`stay_id`, `patient_id`, `observed`, `predicted` and `baseline`, none of them missing.

    A stay may have many rows, and a sample's id stands in both id columns. For a risk or a rank,
    `observed` is 0 or 1, and `baseline` is a score that is higher for the sicker.
    """
    left_out: tuple[tuple[str, int], ...] = ()
    """In turn, each reason that stays have no row, with how many: ("Left before hour 24", 31)."""
    unit: str = ""
    """Of an amount."""
