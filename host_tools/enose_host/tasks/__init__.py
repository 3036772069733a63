"""Each folder here is one kind of model: its outputs, how it takes data, its scores and its report.

Its `__init__` has only its `KIND`, so that it is quick to import. Its module `task` has its `TASK`.
"""

from importlib import import_module
from pkgutil import iter_modules

from enose_host.training.kind import Kind


def kinds() -> dict[str, Kind]:
    folders = [module.name for module in iter_modules(__path__) if module.ispkg]
    return {name: import_module(f"{__name__}.{name}").KIND for name in folders}
