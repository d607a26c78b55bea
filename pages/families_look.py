"""What the Families page is showing: a model, and one stay or sample of this cohort or another."""

from dataclasses import dataclass
from functools import cached_property

from components.family.layout import PROJECTIONS, TABS, Id
from components.family.words import METHOD
from core.analyses.family import ANALYSIS, Family, Mapped, Model, Settings, find_family, one_sample
from core.bedside.listing import stay_choices
from core.errors import AtlasError
from core.models import Task
from core.models.family_maps import database_task, newcomers_task, umap_task
from core.records import Cohort, Dataset, SampleTable
from core.scores.hourly import as_known
from core.stats.embedding import Embedding
from pages.frame import AnalysisPage, ModelLook, control
from server import data

_MOST_SAMPLES_LISTED = 30


@dataclass(frozen=True)
class Families(ModelLook[Settings, Model]):
    source: str | None = control(Id.SOURCE, None, url="from")
    projection: str | None = control(Id.PROJECTION, None, among=PROJECTIONS, url="map")
    colour: str = control(Id.COLOUR, "mortality")
    variable: str = control(Id.VARIABLE, "value/sofa:now")
    group: str = control(Id.GROUP, "all")
    panel: str | None = control(Id.PANEL, None)

    @property
    def home(self) -> str:
        """The cohort of the patient, which need not be that of the model."""
        return self.source or self.cohort

    @cached_property
    def record(self) -> Dataset:
        """The stay or the sample. Reading it is audited."""
        if (samples := _samples(self.home)) is None:
            return data.stay(self.home, self.stay_id)
        found = one_sample(samples, self.stay_id)
        data.saw_patient(self.home, self.stay_id)
        return found

    @cached_property
    def family(self) -> Family:
        note_look(self.cohort)
        return find_family(self.model, self.record, self.hour)

    def homes(self) -> list[str]:
        """The cohorts whose patients this model can place. Refuses a `home` that is not one."""
        cohorts = data.workspace().cohorts
        kind = cohorts.manifest(self.cohort).kind
        alike = [name for name in cohorts.names() if cohorts.manifest(name).kind == kind]
        if self.home not in alike:
            raise AtlasError(f"There is no cohort of {kind} named {self.home!r}.")
        return alike

    def patient_choices(self, search: str = "") -> dict[str, str]:
        """The patient on show, and the first few whose ids hold the search text."""
        if (samples := _samples(self.home)) is None:
            return stay_choices(data.summary(self.home), search, self.stay_id)
        ids = samples.values.index
        found = ids[ids.str.contains(search.strip(), case=False, regex=False)]
        return {name: name for name in (self.stay_id, *found[:_MOST_SAMPLES_LISTED])}

    def database(self, hour: int) -> Mapped:
        note_look(self.cohort)
        return database_task(self.fit_task(), hour).run()

    def newcomers(self, hour: int) -> Mapped | None:
        if self.home == self.cohort:
            return None
        note_look(self.home)
        return newcomers_task(self.fit_task(), self.home, hour).run()

    def umap_task(self) -> Task[Embedding]:
        return umap_task(self.fit_task())

    def opening_stay(self) -> str:
        if self.home == self.cohort:
            return self.model.example_id()
        samples = _samples(self.home)
        ids = data.summary(self.home).stay_id if samples is None else samples.values.index
        return str(next(iter(ids)))

    def opening_hour(self) -> int:
        return self.model.peers_at().hour

    def last_hour(self) -> int:
        return len(as_known(self.record)) - 1 if isinstance(self.record, Cohort) else 0

    def require_stay(self) -> None:
        self.last_hour()


PAGE = AnalysisPage(
    ANALYSIS,
    Families,
    "/families",
    "Families",
    role="clinician",
    tabs=TABS,
    method=METHOD,
    picker=Id.PATIENT,
    keeps_hour=True,
)


def _samples(cohort: str) -> SampleTable | None:
    """None for stays, which are too many to load for one patient."""
    if data.workspace().cohorts.manifest(cohort).kind != "samples":
        return None
    found = data.dataset(cohort)
    return found if isinstance(found, SampleTable) else None


def note_look(cohort: str) -> None:
    """Drawing a cohort's patients from a model or the cache is audited as reading the cohort."""
    if _samples(cohort) is None:
        data.summary(cohort)
