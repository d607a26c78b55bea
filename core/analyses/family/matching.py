"""Lines new records up with what a model was fitted on."""

from dataclasses import replace
from typing import TypeVar

import pandas as pd

from ...concepts.proteins import accession
from ...concepts.variables import spelling_key
from ...errors import AtlasError, MissingDataError
from ...records import Dataset, Records, SampleTable
from .model import Model
from .profiles import Kind, Profiles

DataT = TypeVar("DataT", Dataset, Records)


def kind_of(data: Records) -> Kind:
    return "samples" if isinstance(data, SampleTable) else "stays"


def labels_of(data: Records) -> pd.DataFrame:
    return data.labels if isinstance(data, SampleTable) else data.stays


def matched(model: Model, data: DataT) -> DataT | SampleTable:
    """Samples with their measurements under the model's names, whichever way their table lay."""
    if kind_of(data) != model.space.kind:
        raise MissingDataError(
            f"This model was fitted on {model.space.kind}, and these are {kind_of(data)}."
        )
    if not isinstance(data, SampleTable):
        return data
    names = pd.Index(model.space.scaler.names)
    across, down = (_renamed(given, names) for given in (data.values.columns, data.values.index))
    if across.isin(names).sum() >= max(down.isin(names).sum(), 1):
        return replace(data, values=data.values.set_axis(across, axis=1))
    if down.isin(names).any():
        values = data.values.set_axis(down).T
        return replace(data, values=values, labels=values[[]])
    raise AtlasError(
        f"The samples have none of the model's measurements, such as {', '.join(names[:3])}."
    )


def with_known_owners(model: Model, profiles: Profiles) -> Profiles:
    """Where a file names no patients, a stay or sample in the database keeps the one it had."""
    rows = profiles.rows
    patients = [
        model.owners.get(name, name) if name == patient else patient
        for name, patient in zip(rows.id.tolist(), rows.patient_id.tolist(), strict=True)
    ]
    return replace(profiles, rows=rows.assign(patient_id=pd.array(patients, "str")))


def _renamed(given: pd.Index, names: pd.Index) -> pd.Index:
    """Search engines group and name proteins differently, but agree on the leading accession."""
    given = given.astype(str)
    unmet = {_key(name): name for name in reversed(names.difference(given, sort=False))}
    return pd.Index([name if name in names else unmet.pop(_key(name), name) for name in given])


def _key(name: str) -> str:
    return accession(name) or spelling_key(name)
