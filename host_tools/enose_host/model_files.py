"""Opening the model that a user names, and guarding the file that one is written to."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from enose.errors import EnoseError
from enose.inference import MOST_MODELS
from enose.model import file
from enose_host import shipped


def load(name: str | Path) -> file.Model:
    """A path, or a shipped model's name."""
    with _refusing(name):
        return file.load(str(shipped.find("model", name)))


def tested(name: str | Path) -> file.Model:
    """The model, once it has passed its test vectors here."""
    model = load(name)
    if not (Path(__file__).with_name("tasks") / str(model.kind) / "task.py").is_file():
        raise EnoseError(f"{name} is a model of the unknown kind '{model.kind}': update enose")
    with _refusing(name):
        model.runner().check(model.vectors)
        model.about()
    return model


def for_node(names: list[str]) -> list[file.Model]:
    """The tested models that one node is to run."""
    if len(names) > MOST_MODELS:
        raise EnoseError(f"a node runs at most {MOST_MODELS} models, and {len(names)} are given")
    models = [tested(name) for name in names]
    if len({model.id for model in models}) < len(models):
        raise EnoseError(f"the same model is given twice among {', '.join(names)}")
    return models


@contextmanager
def _refusing(name: str | Path) -> Iterator[None]:
    """A good checksum does not make a good header. A node sets such a model aside in the same way."""
    try:
        yield
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise EnoseError(f"this enose cannot run the stages of {name} ({error}): train it again") from None


def check_target(path: Path) -> None:
    """A model may replace only another model, so that a mistake in `-o` cannot destroy a recording."""
    if path.is_dir():
        raise EnoseError(f"{path} is a folder: name a file, such as {path / 'smells.enose'}")
    if path.is_file():
        with path.open("rb") as existing:
            if not file.MAGIC.startswith(existing.read(len(file.MAGIC))):
                raise EnoseError(
                    f"{path} exists and is not a model, so it was left alone: choose another name"
                )
