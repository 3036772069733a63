"""Scoring recipes on recordings that they did not train on."""

from collections.abc import Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from enose.errors import EnoseError
from enose_host.api.fitting import Named, Request, default_recipe
from enose_host.api.reading import Data
from enose_host.data import misfit
from enose_host.data.recording import Recording
from enose_host.tasks.interface import Findings, find_task
from enose_host.training import recipes

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from enose_host.tasks.page import Section


class Evaluation:
    """The fields of `enose evaluate --json` are its attributes, and are in `scores`. It prints as text."""

    def __init__(self, findings: Findings, notes: list[str]) -> None:
        self._findings, self.scores, self.notes = findings, findings.facts, notes

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("scores", ()):
            raise AttributeError(f"this evaluation has no score '{name}'")
        return self.scores[name]

    def __repr__(self) -> str:
        return self._findings.text

    def to_frame(self) -> "DataFrame":
        """A table with one row for each recipe, and for each plain model that they are compared with."""
        from pandas import DataFrame

        return DataFrame(
            self.scores["methods"], columns=None if self.scores["methods"] else ["name"]
        ).set_index("name")

    @property
    def figures(self) -> dict[str, "Figure"]:
        """The report's plots, by their descriptions."""
        from enose_host.tasks.page import Picture

        pictures = [part for section in self._sections for part in section.parts if isinstance(part, Picture)]
        return {picture.description: picture.figure for picture in pictures}

    def save_report(self, path: str | PathLike[str]) -> None:
        """Write the report as one HTML file that needs no network."""
        from enose_host.tasks import page

        page.write(report_path(path), self._findings.title, self._sections)

    @cached_property
    def _sections(self) -> list["Section"]:
        from enose_host.tasks import page

        return page.draw(self._findings.sections)


def report_path(path: str | PathLike[str]) -> Path:
    """A slip of the name must not destroy a recording."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise EnoseError(f"--report writes a web page, so its name must end in .html, unlike {path}")
    return Path(path)


def evaluate(
    *sittings: Data, test: Data = None, recipe: Named | Sequence[Named] = (), **options: Data
) -> Evaluation:
    """Score one recipe or several on the same split, beside plain models.

    Without `test`, whole sittings are held out where that is possible. `test` is one sitting, or a list of
    them. The other options are those of `train`.

    Example: `evaluate("monday", "tuesday", recipe=["auto", "paper-knn"]).to_frame()`.
    """
    names = [recipe] if isinstance(recipe, (str, PathLike)) else list(dict.fromkeys(recipe))
    chosen = [recipes.load(Path(name)) for name in names or [default_recipe(options)]]
    request = Request(**options)
    kind = chosen[0].method.KIND
    for other in chosen:
        if other.method.KIND.name != kind.name:
            raise EnoseError(
                f"{chosen[0].name} makes {kind.title} and {other.name} makes {other.method.KIND.title}, "
                "so they cannot be compared"
            )
    found, job = request.prepare(sittings, chosen, whole=True)
    tests = [] if test is None else test if isinstance(test, list) else [test]
    tests = [tests] if tests and isinstance(tests[0], Recording) else tests
    held = request.read(tests, found.channels, kind.follows == "exposures", True).recordings if tests else []
    trained = misfit.profile(found.selected()) if held else None
    for one in held:
        if cause := misfit.cause(one.select(found.channels), trained, kind.follows == "log"):
            if kind.follows == "log":
                raise EnoseError(f"{one.source} does not fit the training data: {cause}")
            request.note(f"{one.source} does not fit the training data: {cause}")
            break
    return Evaluation(find_task(kind.name).evaluate(found, held, chosen, job), request.notes)
