"""Finding stays in a cohort's summary, however long it is."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from ..outcomes import counted_deaths

LISTED = (
    *("stay_id", "age", "sex", "ward", "diagnosis", "infection_source", "arm", "admitted", "hours"),
    *("first_sofa", "peak_sofa", "last_sofa", "onset_hour", "septic_shock", "outcome"),
)
SEVERITIES = ("first_sofa", "peak_sofa", "last_sofa", "septic_shock", "outcome")
"""The columns in which a descending order puts the sickest first."""
GROUPS: dict[str, tuple[str, Callable[[pd.DataFrame], pd.Series | np.ndarray]]] = {
    "all": ("All stays", lambda stays: stays.stay_id.notna()),
    "sepsis": ("Sepsis-3", lambda stays: stays.sepsis3),
    "shock": ("Septic shock", lambda stays: stays.septic_shock),
    "unjudged": ("Sepsis-3 cannot be judged", lambda stays: stays.sepsis3.isna()),
    "died": ("Died", lambda stays: counted_deaths(stays).died == 1),
}
_SEARCHED = ("stay_id", "patient_id", "diagnosis", "infection_source", "ward", "site", "arm")
_MOST_CHOICES = 40
_OUTCOMES = ("Survived", "Left the ICU", "Died in hospital", "Died in the ICU")


def group_labels(summary: pd.DataFrame) -> dict[str, str]:
    labels = {name: label for name, (label, _) in GROUPS.items()}
    if summary.sepsis3.count() in (0, len(summary)):
        del labels["unjudged"]
    return labels | {"died": f"Died {counted_deaths(summary).where}"}


def matching(summary: pd.DataFrame, search: str, fields: Sequence[str] = _SEARCHED) -> np.ndarray:
    """Which stays have every word of the search in one of the fields."""
    found = np.ones(len(summary), bool)
    for word in search.split()[:8]:
        hits = [summary[name].str.contains(word, case=False, regex=False) for name in fields]
        found &= np.any(hits, axis=0)
    return found


def stay_choices(summary: pd.DataFrame, search: str, chosen: str | None) -> dict[str, str]:
    """The first few matching stays and the chosen one, each with a line that describes it."""
    rows = np.flatnonzero(matching(summary, search, ["stay_id"]))[:_MOST_CHOICES]
    exact = np.flatnonzero(summary.stay_id.isin([search.strip(), chosen or ""]))
    stays = summary.take(pd.unique(np.concatenate([exact, rows])))
    return {
        stay_id: " · ".join(filter(None, [stay_id, age_and_sex(age, sex)]))
        for stay_id, age, sex in zip(stays.stay_id, stays.age, stays.sex, strict=True)
    }


def age_and_sex(age: float, sex: str | float) -> str:
    words = ["" if pd.isna(age) else f"{int(age)} y", sex if isinstance(sex, str) else ""]
    return " ".join(filter(None, words))


def listed(
    summary: pd.DataFrame, search: str, group: str, sort: str | None, descending: bool = False
) -> np.ndarray:
    """The row numbers of the matching stays of a group, in order. Empty values come last."""
    member = pd.Series(GROUPS[group][1](summary)).to_numpy(bool, na_value=False)
    rows = np.flatnonzero(matching(summary, search) & member)
    if sort not in LISTED:
        return rows
    keys = _gravity(summary).where(lambda rank: rank >= 0) if sort == "outcome" else summary[sort]
    if sort == "stay_id":
        keys = keys.str.rjust(keys.str.len().max())  # so that 9 comes before 10
    keys = keys.reset_index(drop=True).take(rows)
    return keys.sort_values(ascending=not descending, kind="stable").index.to_numpy()


def list_rows(summary: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    stays = summary.take(rows)
    admitted = stays.admitted.dt.strftime("%Y-%m-%d %H:%M").mask(stays.clock == "none")
    return stays.assign(admitted=admitted, outcome=_outcomes(stays))[[*LISTED, "sepsis3"]]


def known_columns(summary: pd.DataFrame) -> list[str]:
    """The listed columns that this source has anything for."""
    has = summary[list(LISTED)].notna().any().to_dict()
    has["admitted"] = bool((summary.clock != "none").any())
    has["outcome"] |= bool(summary.hospital_death.notna().any())
    has["septic_shock"] = bool(summary.sepsis3.any())
    return [name for name in LISTED if has[name]]


def same_patient(summary: pd.DataFrame, stay_id: str) -> list[str]:
    """That patient's stays in order. Without a clock there is no order, and so only this one."""
    stays = summary[summary.patient_id.isin(summary.patient_id[summary.stay_id == stay_id])]
    dated = len(stays) and (stays.clock != "none").all()
    return stays.sort_values("admitted").stay_id.tolist() if dated else [stay_id]


def _gravity(stays: pd.DataFrame) -> pd.Series:
    """Each stay's place in `_OUTCOMES`, or -1."""
    death, outcome = stays.hospital_death, stays.outcome
    known = [outcome == "died", death == 1, death == 0, outcome.notna()]
    return pd.Series(np.select(known, [3, 2, 0, 1], -1), stays.index)


def _outcomes(stays: pd.DataFrame) -> pd.Series:
    words = pd.array(list(_OUTCOMES), "str").take(_gravity(stays).to_numpy(), allow_fill=True)
    return pd.Series(words, stays.index)
