"""What a patient's hours count from, and the way to the hours before that."""

from dash import html

from core.records import ADMISSION, Cohort
from core.wording import counts_from

from ..frame import banner
from ..numbers import duration
from ..url import href


def anchor_notice(stay: Cohort, cohort: str, from_admission: bool) -> html.Div | None:
    """`stay` is as its cohort holds it, whichever way the page shows it."""
    if stay.anchor == ADMISSION:
        return None
    row = stay.stays.iloc[0]
    hours = (stay.starts.iloc[0] - row.admitted).total_seconds() / 3600
    when = f"{duration(abs(hours))} {'before' if hours < 0 else 'after'} admission"
    if from_admission:
        said = f"{counts_from(ADMISSION)} In the cohort they count from {stay.anchor}, {when}."
        label, query = f"Count from {stay.anchor}", {}
    else:
        said = f"{counts_from(stay.anchor)} That was {when}. Shaded hours show no score or support."
        label, query = "Count from admission", {"clock": ADMISSION}
    link = html.A(
        label, href=href("/patient", cohort=cohort, stay=row.stay_id, **query), className="inside"
    )
    return banner([said, " ", link])
