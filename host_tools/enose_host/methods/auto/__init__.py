"""The default recipe. See docs/methods/auto.md."""

from enose_host.methods import on_first_use
from enose_host.methods.auto.fitting import fit
from enose_host.methods.auto.settings import Settings
from enose_host.tasks.classifier import KIND

__all__ = ["KIND", "Settings", "fit"]

calibrate = on_first_use("auto.calibration", "calibrate")
