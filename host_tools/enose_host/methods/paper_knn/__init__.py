"""The online KNN of Müller et al. See docs/methods/paper-knn.md."""

from enose_host.methods.paper_knn.fitting import Settings, fit
from enose_host.tasks.classifier import KIND

__all__ = ["KIND", "Settings", "fit"]
