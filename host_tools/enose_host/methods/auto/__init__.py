"""The default recipe: several views of an exposure's summary, weighed on held-out recordings."""

from enose_host.methods.auto.fitting import fit
from enose_host.methods.auto.settings import Settings

__all__ = ["Settings", "fit"]
