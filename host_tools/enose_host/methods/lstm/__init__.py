"""A small LSTM network that names exposures. See docs/methods/lstm.md."""

from enose_host.methods.lstm.fitting import Settings, fit

__all__ = ["Settings", "fit"]
