"""The challenge's outcome files, within the source or beside it."""

import re

import pandas as pd

from ...report import ImportReport
from ..files import Member, Source
from ..scan import NUMBER, TEXT
from ..stay_files import stacked

FOLLOWED_DAYS = 365
"""The challenge states no follow-up. It holds deaths up to seven years on; one year is assumed."""

_COLUMNS = {
    "RecordID": TEXT,
    "SOFA": NUMBER,
    "Length_of_stay": NUMBER,
    "Survival": NUMBER,
    "In-hospital_death": NUMBER,
}
_FILE_NAME = re.compile(r"outcomes.*\.(txt|csv)(\.gz)?", re.IGNORECASE)


def read_outcomes(source: Source, report: ImportReport) -> pd.DataFrame:
    """Columns of the stays table, indexed by stay."""
    members = [m for m in source.members if _FILE_NAME.fullmatch(m.name.rpartition("/")[2])]
    members = sorted(members, key=lambda member: member.name.count("/")) or _beside(source, report)
    if members:
        rows = stacked(members, _COLUMNS, ",", required=["RecordID", "In-hospital_death"])
        report.note("Length of stay runs from ICU admission to the end of the hospital stay.")
    else:
        rows = pd.DataFrame(columns=list(_COLUMNS), dtype="float64").astype({"RecordID": "str"})
    rows = rows.drop_duplicates("RecordID").set_index("RecordID")
    known = rows.where(rows >= 0)
    followed = (rows.Survival == -1) | known.Survival.notna()
    return pd.DataFrame(
        {
            "hospital_death": known["In-hospital_death"],
            "survival_days": known.Survival,
            "followed_days": known.Length_of_stay.mask(followed, FOLLOWED_DAYS),
            "stay_days": known.Length_of_stay,
            "recorded_sofa": known.SOFA,
        }
    )


def _beside(source: Source, report: ImportReport) -> list[Member]:
    """PhysioNet keeps Outcomes-a.txt next to set-a.zip and set-a/, not inside them."""
    members = []
    for path in sorted(source.path.resolve().parent.glob("[Oo]utcomes-[abc].txt*")):
        if _FILE_NAME.fullmatch(path.name):
            with Source(path) as neighbour:
                members += neighbour.members
    if members:
        names = ", ".join(member.name for member in members)
        report.note(f"Outcomes were looked up in {names}, beside {source.path.name}.")
    return members
