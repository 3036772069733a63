"""Numbers with intervals, from a blend of small linear models, networks and forests."""

from enose_host.methods.quantity.fitting import Settings, fit
from enose_host.tasks.quantity import KIND

__all__ = ["KIND", "Settings", "fit"]
