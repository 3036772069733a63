"""Abstract odour factor maps, compared by posterior odds. See docs/methods/factor-map.md."""

from enose_host.methods import on_first_use
from enose_host.methods.factor_map.fitting import fit
from enose_host.methods.factor_map.settings import Settings
from enose_host.tasks.classifier import KIND

__all__ = ["KIND", "Settings", "fit"]

MIN_CLASSES = 1  # "is this batch the same as the reference?"
analyse = on_first_use("factor_map.report", "analyse")
