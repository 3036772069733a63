"""Training and calibrating models of any kind."""

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path

from enose.errors import EnoseError
from enose.model.file import Model
from enose.types import Table
from enose_host import boards, shipped, tasks
from enose_host.api.models import TrainedModel, load
from enose_host.api.reading import Data, Names, as_source
from enose_host.data import dataset, settings
from enose_host.data.dataset import Dataset
from enose_host.data.folders import Progress
from enose_host.data.prediction import check_fit, for_model, settings_for
from enose_host.data.recording import Recording
from enose_host.data.sittings import check_units
from enose_host.tasks.interface import find_task
from enose_host.training import recipes
from enose_host.training.job import Job
from enose_host.training.train import train as fit
from enose_host.wording import names_in

Named = str | PathLike[str]  # a path, or a shipped name
Say = Callable[[str], None]
MOST_NOTES = 12  # on the data that was read


class Request:
    """The options that `train`, `evaluate` and `calibrate` share. It reads data, and collects the notes.

    Args:
        channels: The columns to use. The default is the smell channels.
        board: A board whose memory the model must fit.
        seed: The same data and seed give the same model.
        say: Called with each line of news, such as `print`.
        progress: Called with a step's name, how much of it is done, and its total.
        options: Those of one kind of model, such as `climate` and `interference_every` for an odour curve,
            and those of `read`, such as `label_column` and `missing`.
    """

    def __init__(
        self,
        channels: Names = None,
        board: Named | None = None,
        seed: int = 0,
        say: Say = lambda text: None,
        progress: Progress = lambda step, done, total: None,
        **options: object,
    ) -> None:
        self.channels, self.say = names_in(channels), say
        self.settings = settings.from_options(**{key: options.pop(key, None) for key in settings.OPTIONS})
        self.classes: Sequence[str] = ()  # those that are known before the data is read
        self.options: Table = {name: value for name, value in options.items() if value is not None}
        self.notes: list[str] = []
        config = boards.load(str(board)) if board else None
        self.job = Job(board=config, seed=seed, say=self.note, progress=progress)

    def note(self, text: str) -> None:
        self.notes.append(text)
        self.say(f"note: {text}")

    def read(self, sittings: Sequence[Data], channels: list[str] | None, cut: bool, whole: bool) -> Dataset:
        """`cut` gives labelled exposures instead of files. `whole` keeps the columns that are no channels."""
        if not sittings:
            raise EnoseError("there is no data: give a folder, a file or recordings for each sitting")
        sources = [as_source(one, channels, self.settings) for one in sittings]
        found = dataset.load(sources, channels, self.settings, self.job.progress, cut, whole, self.classes)
        for text in found.notes[:MOST_NOTES]:
            self.note(text)
        if len(found.notes) > MOST_NOTES:
            self.note(f"and {len(found.notes) - MOST_NOTES} more")
        return found

    def prepare(
        self, sittings: Sequence[Data], chosen: list[recipes.Recipe], whole: bool
    ) -> tuple[Dataset, Job]:
        """The training data and the job, as the recipes' kind of model takes them."""
        kind = chosen[0].method.KIND
        self.refuse_options(set(kind.options), chosen[0].name)
        passed: Table = {
            one.setting: self.options.get(key) for key, one in kind.options.items() if one.setting
        }
        self.settings = settings.from_options(**passed).over(self.settings)
        found = self.read(sittings, self.channels, kind.follows == "exposures", whole or bool(kind.options))
        job = find_task(kind.name).prepare(found, self.job, self.options)
        self.say(found.summary)
        if kind.follows == "exposures":
            check_units(found.selected())
        self.classes = sorted({one.label for one in found.recordings if one.label})
        for recipe in chosen:
            find_task(kind.name).check(found.recordings, recipe)
        if chosen[0].name == recipes.DEFAULT and found.channels[0] == "usv":
            self.note("these are DMS scans, which --recipe dms-knn is made for")
        return found, job

    def refuse_options(self, allowed: set[str], user: str) -> None:
        kinds = tasks.kinds().values()
        for name in self.options.keys() - allowed:
            if owners := " or ".join(kind.title for kind in kinds if name in kind.options):
                raise EnoseError(f"--{name.replace('_', '-')} is for {owners}, not for {user}")
            known = [option for kind in kinds for option in kind.options]
            known += ["recipe", "channels", "board", "seed", *settings.OPTIONS]
            raise EnoseError(f"there is no option '{name}'{shipped.suggestion(name, known)}")

    def finished(self, model: Model, summary: str) -> TrainedModel:
        trained = TrainedModel(model.data)
        trained.summary, trained.notes = summary, self.notes
        return trained


def default_recipe(options: Table) -> str:
    """Return the recipe that one of the given options asks for, or the usual one."""
    declared = [(name, one.recipe) for kind in tasks.kinds().values() for name, one in kind.options.items()]
    return next((one for name, one in declared if one and options.get(name) is not None), recipes.DEFAULT)


def train(*sittings: Data, recipe: Named | None = None, **options: Data) -> TrainedModel:
    """Fit a model. Each sitting is one day, place or device, in any form that `read` takes.

    `recipe` is a shipped name or a TOML file. The other options are those of `enose train`: see `Request`.

    Example: `train("monday", "tuesday", board="pico-w").save("smells.enose")`.
    """
    chosen, request = recipes.load(Path(recipe or default_recipe(options))), Request(**options)
    found, job = request.prepare(sittings, [chosen], whole=False)
    model = fit(found.selected(), chosen, job)
    return request.finished(model, f"{find_task(model.kind).describe(model)} by {chosen.name}")


def calibrate(
    model: Model | Named,
    *sittings: Data,
    clean_air: bool = False,
    reference: Data = None,
    trust_labels: bool = False,
    **options: Data,
) -> TrainedModel:
    """A copy of the model, adapted to a new day or device.

    The sittings hold new recordings of some classes, and a new label adds a class. With `clean_air`, they
    are all clean air. With `reference`, they are one log from the new device, and `reference` is the trained
    device's log of the same air. With `trust_labels`, an exposure that smells like another class is accepted.

    Example: `calibrate(model, "friday").summary`.
    """
    old, request = model if isinstance(model, Model) else load(model), Request(**options)
    request.refuse_options(set(), "calibrate")
    request.settings, request.classes = settings_for(old, request.settings), old.labels

    def files(data: Sequence[Data]) -> list[Recording]:
        found = request.read(data, old.channels, False, bool(request.settings.targets)).recordings
        return [for_model(one.keeping(request.settings.targets), old) for one in found]

    given: Table = {"clean_air": clean_air, "trust_labels": trust_labels}
    given["reference"] = None if reference is None else files([reference])
    new = files(sittings)
    for one in new if reference is None else []:  # a reference log can map any unit
        check_fit(one, old)
    return request.finished(*find_task(old.kind).calibrate(old, new, request.job, given))
