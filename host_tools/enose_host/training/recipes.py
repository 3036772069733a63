"""A recipe: a training method and its settings, from a TOML file."""

from dataclasses import dataclass, replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import ValidationError

from enose.errors import EnoseError
from enose_host import shipped


@dataclass(frozen=True)
class Recipe:
    name: str
    method: ModuleType
    settings: Any

    @property
    def is_curve(self) -> bool:
        return getattr(self.method, "KIND", "") == "curve"

    def changed(self, **settings: Any) -> "Recipe":
        """With other values for some settings, which are not checked."""
        return replace(self, settings=self.settings.model_copy(update=settings))


def load(name: str | Path) -> Recipe:
    """A user's file names a shipped recipe as its `method`, and need hold only what it changes."""
    path = shipped.find("recipe", name)
    own = shipped.read_toml(path)
    base, known = own.pop("method", None), shipped.names("recipe")
    if base not in known:
        raise EnoseError(
            f"{path}: 'method' must be one of {', '.join(known)}{shipped.suggestion(str(base), known)}"
        )
    values = shipped.read_toml(shipped.PLACES["recipe"][0] / f"{base}.toml") | own
    method = _method(values.pop("method"))
    try:
        return Recipe(path.stem, method, method.Settings(**values))
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        if first["type"] == "extra_forbidden":
            near = shipped.suggestion(key, list(method.Settings.model_fields))
            raise EnoseError(f"{path}: '{key}' is not a setting of {base}{near}") from None
        raise EnoseError(f"{path}: '{key}': {first['msg'].lower()}") from None


def _method(name: str) -> ModuleType:
    """`factor-map` is the folder methods/factor_map, and `dms-knn` is the module knn in methods/dms."""
    folder = "enose_host.methods." + name.replace("-", "_")
    return import_module(folder if find_spec(folder) else "enose_host.methods." + name.replace("-", "."))
