"""A simulated trial as a study would bring it: two CSV files and a mapping."""

from pathlib import Path

import numpy as np
import pandas as pd

from core.scores.hourly import final
from core.scores.sofa import sofa
from core.simulation import simulate

MAPPING = """name,means,unit
IL-6,new variable,pg/mL
Ferritin,new variable,ng/mL
Charlson,new fact,points
Phenotype,new fact,
Randomised,new fact,time
"""
_CHARTED = ("heart_rate", "map", "temperature", "lactate", "creatinine", "platelets", "bilirubin")


def write_trial(folder: Path, seed: int, stays: int = 160, effect: float = 1.0) -> dict[str, Path]:
    """IL-6 rises with SOFA, and from randomisation the drug takes `effect` from its logarithm.

    The drug does nothing else. Ferritin, Charlson and the phenotype are noise. One patient alone
    has the phenotype "Rare". Gives the arguments of `core.load`.
    """
    cohort, random = simulate(stays, seed).cohort, np.random.default_rng([seed, 1])
    hourly, table = final(cohort), cohort.stays
    delay = np.minimum(random.integers(6, 49, stays), hourly.hour[hourly.last_rows] // 2)
    treated = random.permutation(stays) % 2 == 1
    facts = table[["stay_id", "admitted", "ended", "outcome", "age", "sex"]].assign(
        arm=np.where(treated, "drug", "control"),
        Randomised=table.admitted + pd.to_timedelta(delay, "h"),
        Charlson=random.poisson(3, stays),
        Phenotype=["Rare", *random.choice(["Alpha", "Beta", "Gamma"], stays - 1)],
    )
    rows = np.flatnonzero(
        (hourly.hour % 12 == 0) & (hourly.hour < hourly.hour[hourly.last_rows][hourly.stay])
    )
    stay, hour = hourly.stay[rows], hourly.hour[rows]
    illness = np.nan_to_num(sofa(hourly).sofa.to_numpy()[rows])
    person, noise = (
        random.normal(0, 0.4, (2, stays))[:, stay],
        random.normal(0, 0.4, (2, len(rows))),
    )
    lowered = effect * (treated[stay] & (hour > delay[stay]))
    logs = {"IL-6": 3 + 0.3 * illness - lowered, "Ferritin": np.full(len(rows), 6.0)}
    when = {
        "stay_id": table.stay_id.array.take(stay),
        "time": table.admitted.to_numpy()[stay] + hour * np.timedelta64(1, "h"),
    }
    own = [
        pd.DataFrame({**when, "variable": name, "value": np.exp(log + own + error).round(1)})
        for (name, log), own, error in zip(logs.items(), person, noise, strict=True)
    ]
    charted = cohort.events[cohort.events.variable.isin(_CHARTED)]
    (study := folder / "trial").mkdir(parents=True)
    pd.concat([*own, charted[own[0].columns]]).to_csv(study / "events.csv", index=False)
    facts.to_csv(study / "stays.csv", index=False)
    (folder / "mapping.csv").write_text(MAPPING)
    return {"path": study, "mapping": folder / "mapping.csv"}
