"""The laptop's side of enose, and its Python API. See docs/python.md.

import enose_host

model = enose_host.train("monday", "tuesday")
model.save("smells.enose")
print(model.predict("wednesday").to_frame())
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from enose_host.api.estimator import SmellClassifier as SmellClassifier
    from enose_host.api.evaluation import evaluate as evaluate
    from enose_host.api.fitting import calibrate as calibrate
    from enose_host.api.fitting import train as train
    from enose_host.api.models import load as load
    from enose_host.api.reading import features as features
    from enose_host.api.reading import read as read

_MODULES = {
    "read": "reading",
    "features": "reading",
    "load": "models",
    "train": "fitting",
    "calibrate": "fitting",
    "evaluate": "evaluation",
    "SmellClassifier": "estimator",
}


def __getattr__(name: str) -> object:
    """Each name is imported on first use, so that a node and `--help` start quickly."""
    if name not in _MODULES:
        raise AttributeError(f"module 'enose_host' has no attribute '{name}'")
    return getattr(import_module(f"enose_host.api.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_MODULES)
