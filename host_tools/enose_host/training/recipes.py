"""A recipe: a training method and its settings, from a TOML file."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol

from pydantic import BaseModel, ConfigDict, ValidationError

from enose.errors import EnoseError
from enose_host import shipped
from enose_host.training.job import Draft
from enose_host.training.kind import Kind

DEFAULT = "auto"


class RecipeSettings(BaseModel):
    """The base of each method's settings. Their values are in the recipe's TOML file."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Method(Protocol):
    """A module in `methods`. That package's docstring lists what else it may have."""

    KIND: Kind
    Settings: type[RecipeSettings]
    fit: Callable[..., Draft]  # takes the recordings, its own Settings and a Job


@dataclass(frozen=True)
class Recipe:
    name: str
    method_name: str
    settings: Any  # the method's own Settings

    @property
    def method(self) -> Method:
        return find_method(self.method_name)

    def changed(self, **settings: object) -> "Recipe":
        """The recipe with other values for some settings, which are not checked."""
        return replace(self, settings=self.settings.model_copy(update=settings))


def load(name: str | Path) -> Recipe:
    """A user's file names a shipped recipe as its `method`, and holds only the settings that it changes."""
    path = shipped.find("recipe", name)
    own = shipped.read_toml(path)
    base, known = own.pop("method", None), shipped.names("recipe")
    if base not in known:
        raise EnoseError(
            f"{path}: 'method' must be one of {', '.join(known)}{shipped.suggestion(str(base), known)}"
        )
    values = shipped.read_toml(shipped.PLACES["recipe"][0] / f"{base}.toml") | own
    method_name = values.pop("method")
    method = find_method(method_name)
    try:
        return Recipe(path.stem, method_name, method.Settings(**values))
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        if first["type"] == "extra_forbidden":
            near = shipped.suggestion(key, list(method.Settings.model_fields))
            raise EnoseError(f"{path}: '{key}' is not a setting of {base}{near}") from None
        raise EnoseError(f"{path}: '{key}': {first['msg'].lower()}") from None


def find_method(name: str) -> Method:
    """`factor-map` is the folder methods/factor_map, and `dms-knn` is the module knn in methods/dms."""
    folder = "enose_host.methods." + name.replace("-", "_")
    return import_module(folder if find_spec(folder) else "enose_host.methods." + name.replace("-", "."))
