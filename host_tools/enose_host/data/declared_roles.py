"""Keeping the roles that a board's drivers declare beside the recordings of that board."""

from contextlib import suppress
from pathlib import Path

from enose_host.data import names, settings


def save(folder: Path, channels: list[str], roles: dict[str, str]) -> None:
    """Name the smell channels in the folder's settings file, if their names alone would mislead a reader.

    A channel without a role is judged by its name. A settings file that is already there is left alone.
    """
    guessed = names.smell_channels(channels)
    smells = [name for name in channels if (roles[name] == "smell" if name in roles else name in guessed)]
    if smells and smells != guessed:
        folder.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError), open(folder / settings.FILE_NAME, "x", encoding="utf-8") as file:
            file.write(settings.ReadSettings(channels=tuple(smells)).as_toml())
