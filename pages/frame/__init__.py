"""The frame that a page of a cohort is built on. pages/dosing.py is an example.

A page declares its controls as a `Look`, the one value that its layout and its callbacks are
given. `Page` keeps them in the address, and gives tabs, a patient, an hour and results that take a
job. `AnalysisPage` adds a model: the wait for its fit, its settings and their adoption.
"""

from .analysis import AnalysisPage
from .controls import control, form_control
from .look import Look, ModelLook
from .page import Page
from .parts import Parts

__all__ = ["AnalysisPage", "Look", "ModelLook", "Page", "Parts", "control", "form_control"]
