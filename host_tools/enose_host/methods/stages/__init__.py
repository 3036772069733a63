"""The ordered stages of a process, followed by a hidden Markov model. See docs/methods/stages.md."""

from enose_host.methods.stages.fitting import Settings, fit
from enose_host.tasks.stages import KIND

__all__ = ["KIND", "Settings", "fit"]
