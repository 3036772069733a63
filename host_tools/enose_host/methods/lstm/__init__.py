"""A small LSTM network that names exposures. See docs/methods/lstm.md."""

from enose_host.methods import on_first_use
from enose_host.methods.lstm.settings import Settings
from enose_host.tasks.classifier import KIND

__all__ = ["KIND", "Settings", "fit"]

fit = on_first_use("lstm.fitting", "fit")  # it needs PyTorch, which its settings do not
