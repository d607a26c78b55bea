"""What the Families page draws from a fitted model, as tasks."""

from ..analyses.family import Mapped, Model, map_database, map_newcomers
from ..progress import Progress
from ..stats.embedding import Embedding, fit_umap
from .tasks import Source, Task, task


def umap_task(fit: Task[Model]) -> Task[Embedding]:
    """A UMAP of the model's database. It takes about a minute."""
    return task(fit.source.workspace, fit.source.name, _umap, fit)


def database_task(fit: Task[Model], hour: int) -> Task[Mapped]:
    """The model's own patients at that hour, each with their family."""
    return task(fit.source.workspace, fit.source.name, _database, fit, hour)


def newcomers_task(fit: Task[Model], cohort: str, hour: int) -> Task[Mapped]:
    """The same for the first patients of another cohort."""
    return task(fit.source.workspace, cohort, _newcomers, fit, hour)


def _umap(_source: Source, progress: Progress, fit: Task[Model]) -> Embedding:
    model = fit.run()
    progress(0.2, "Drawing the UMAP, which takes about a minute")
    return fit_umap(model.peers_at().points, seed=model.settings.seed)


def _database(_source: Source, _progress: Progress, fit: Task[Model], hour: int) -> Mapped:
    return map_database(fit.run(), hour)


def _newcomers(source: Source, _progress: Progress, fit: Task[Model], hour: int) -> Mapped:
    return map_newcomers(fit.run(), source.open(), hour)
