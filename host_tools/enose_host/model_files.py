"""Opening the model that a user names, and guarding the file that one is written to."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from enose.errors import EnoseError
from enose.model import compatibility, file
from enose_host import shipped


def load(name: str | Path) -> file.Model:
    """A path, or a shipped model's name."""
    with _refusing(name):
        return file.load(str(shipped.find("model", name)))


def tested(name: str | Path) -> file.Model:
    """The model, once it has passed its test vectors here."""
    model = load(name)
    with _refusing(name):
        compatibility.self_check(model)
        model.about()
    return model


@contextmanager
def _refusing(name: str | Path) -> Iterator[None]:
    """A good checksum does not make a good header. A node sets such a model aside in the same way."""
    try:
        yield
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise EnoseError(f"this enose cannot run the stages of {name} ({error}): train it again") from None


def check_target(path: Path) -> None:
    """A slip of `-o` must not destroy a recording: only a model, or nothing, may be replaced by a model."""
    if path.is_dir():
        raise EnoseError(f"{path} is a folder: name a file, such as {path / 'smells.enose'}")
    if path.is_file():
        with path.open("rb") as existing:
            if not file.MAGIC.startswith(existing.read(len(file.MAGIC))):
                raise EnoseError(
                    f"{path} exists and is not a model, so it was left alone: choose another name"
                )
