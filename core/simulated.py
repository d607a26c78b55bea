"""Simulated patients as a stored cohort."""

from collections.abc import Iterable, Iterator

from .records import Cohort, Dataset
from .report import ImportReport
from .simulation.proteomes import simulate_proteomes
from .simulation.scenario import Trial
from .simulation.simulator import simulate, simulated_batches
from .store.cohorts import Manifest
from .store.workspace import Workspace


def store_simulated(
    workspace: Workspace, name: str, kind: str, size: int, seed: int = 0, effect: float = 1
) -> Manifest:
    """`kind` is stays, trial or proteomes; `effect` is the trial's."""
    workspace.cohorts.check_name(name)
    if kind == "proteomes":
        return store(workspace, name, [simulate_proteomes(size, seed=seed).table])
    if kind == "trial":
        return store(workspace, name, [simulate(size, seed, trial=Trial(effect=effect)).cohort])
    return store(workspace, name, simulated_batches(size, seed))


def store(workspace: Workspace, name: str, batches: Iterable[Dataset]) -> Manifest:
    report = ImportReport("Simulator")

    def counted() -> Iterator[Dataset]:
        for batch in batches:
            report.stays += len(batch)
            if isinstance(batch, Cohort):
                counts = batch.events.variable.value_counts()
                for variable, count in counts[counts > 0].items():
                    report.keep(str(variable), count)
            yield batch

    return workspace.cohorts.save(name, counted(), report)
