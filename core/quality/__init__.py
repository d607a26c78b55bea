"""The unit's report: sepsis care, deaths and antibiotics, by month and ward.

Stays are reduced once to a `Ledger`, from which the `Report` of any period and ward is added up.
"""

from .exhibits import report_html
from .figures import Figure
from .ledger import Ledger, ledger_of, ledger_task
from .report import Report, months_of, report_of, wards_of

__all__ = [
    "Figure",
    "Ledger",
    "Report",
    "ledger_of",
    "ledger_task",
    "months_of",
    "report_html",
    "report_of",
    "wards_of",
]
