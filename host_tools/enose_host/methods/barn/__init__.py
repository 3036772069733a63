"""A live odour curve under weather and smoke. See docs/methods/barn.md."""

from enose_host.methods import on_first_use
from enose_host.methods.barn.fitting import Settings, fit
from enose_host.tasks.curve import KIND

__all__ = ["KIND", "Settings", "fit"]

analyse = on_first_use("barn.report", "analyse")
