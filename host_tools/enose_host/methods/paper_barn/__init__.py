"""The barn paper's odour curve. See docs/methods/barn.md."""

from enose_host.methods.paper_barn.fitting import KIND, Settings, evaluate, fit

__all__ = ["KIND", "Settings", "evaluate", "fit"]
