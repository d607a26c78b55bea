"""The ranked actions and the policy map, each marking what differs from another scenario.

Each row has an `id`, so that the grid changes its cells in place instead of building them again.
"""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from core.analyses.policy import Policy
from core.stats.estimate import Estimate

from ..graph import plain
from ..numbers import estimate_text
from ..table import Column, column
from .diagram import Side
from .words import TOO_FEW

AUTOMATIC, NO_SECOND = "auto", "off"
_NARROW: Column = {"flex": 0, "minWidth": 50, "sortable": False}
_MARKED: Column = {"cellClassRules": {"policy-changed": "params.data.changed"}}
_ACTION = column("action", "Action", flex=3, sortable=False, tooltipField="action", **_MARKED)
_EVIDENCE = [
    column("support", "Patients", 0, width=66, **_NARROW),
    column("stability", "Stays first", 0, percent=True, width=50, **_NARROW),
]
RANKING_COLUMNS: list[Column] = [
    column("rank", "Rank", width=50, **_NARROW, **_MARKED),
    {**_ACTION, "minWidth": 160},
    column("value", "Value", 0, width=76, **_NARROW),
    column("behind", "Behind, in 1,000s (95% CI)", type="rightAligned", width=132, **_NARROW),
    *_EVIDENCE,
]
MAP_COLUMNS: list[Column] = [
    column("state", "State", width=156, **_NARROW),
    {**_ACTION, "headerName": "First action", "minWidth": 160},
    column("was", "Was", flex=2, sortable=False, tooltipField="was"),
    *_EVIDENCE,
]


def ranking_rows(ranked: pd.DataFrame, fewest_patients: int) -> pd.DataFrame:
    """`ranked` comes from `Policy.ranked_beside`."""
    rows: list[dict[Hashable, object]] = []
    sharing = ranked["rank"][ranked.allowed].value_counts()
    for row in ranked.to_dict("records"):
        rise = row["had"] - row["rank"]
        rank = f"{row['rank']} {'▲' if rise > 0 else '▼'}{abs(rise)}" if rise else str(row["rank"])
        rank = "=" * int(sharing.get(row["rank"], 0) > 1) + rank
        gap, low, high = (row[f"behind{end}"] / 1000 for end in ("", "_low", "_high"))
        behind = (
            estimate_text(Estimate(gap, low, high, 0), int(high < 20)) if row["rank"] > 1 else ""
        )
        if not row["allowed"]:
            barred = row["untreated"] and row["support"] >= fewest_patients
            rank, rise, behind = "–", 0, "may be infected" if barred else TOO_FEW
            # Drugs are stopped in those who recover, which makes "none" look best of all.
            row["value"] = np.nan if row["untreated"] else row["value"]
        shown = {"rank": rank, "action": row["name"], "behind": behind, "changed": bool(rise)}
        rows.append(row | shown | {"id": str(len(rows))})
    fields = [*(shown["field"] for shown in RANKING_COLUMNS), "changed", "id"]
    return pd.DataFrame(rows, columns=fields)


def map_rows(policy: Policy, reference: Policy) -> pd.DataFrame:
    now, before = policy.by_state, reference.by_state.action.to_numpy()
    action = now.action.to_numpy()
    changed = action != before
    columns = {
        **{name: now[name].to_numpy() for name in ("state", "support", "stability")},
        "action": np.where(action == "", TOO_FEW, action),
        "was": np.where(changed, np.where(before == "", TOO_FEW, before), ""),
        "changed": changed,
        "id": now.index.to_numpy(str),
    }
    return pd.DataFrame(columns)


def diagram_sides(ranked: pd.DataFrame, left: str, right: str) -> list[Side]:
    """Each choice is an action's name, AUTOMATIC or NO_SECOND.

    Not its number, which stands for other drugs in another model.
    """
    places = {name: place for place, name in enumerate(ranked["name"])}
    first = places.get(left, 0)
    second = places.get(right, int(first == 0))
    shown = [first] if right == NO_SECOND or second == len(ranked) else [first, second]
    return [(int(ranked.action[place]), _heading(ranked.iloc[place])) for place in shown]


def _heading(row: pd.Series) -> str:
    was = f", <b>was {row.had}</b>" if row.had != row["rank"] else ""
    rank = f"Rank {row['rank']}{was}" if row.allowed else "Not ranked"
    return f"<b>{plain(row['name'])}</b><br>{rank}"
