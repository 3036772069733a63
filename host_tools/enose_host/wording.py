"""Phrases that messages share."""

from collections.abc import Iterable, Sequence

MOST_LISTED = 20
# What a person who presents a smell should do in each phase.
ADVICE = {
    "warmup": "keep smells away while the sensors settle",
    "baseline": "clean air only. Have the {label} ready",
    "sample": "present the {label} now",
    "purge": "take the {label} away",
    "rest": "have the {label} ready",
    "waiting": "for the node's next cycle. Have the {label} ready",
}


def counted(count: int, noun: str, plural: str = "") -> str:
    """Such as "1 recording" or "1,200 recordings"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Iterable[str], most: int = MOST_LISTED) -> str:
    every = list(names)
    return ", ".join(every[:most]) + (f" and {len(every) - most} more" if len(every) > most else "")


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Return a table as text, with its columns lined up. A Chinese letter takes two places."""
    from rich.cells import cell_len, set_cell_size

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(set_cell_size, row, widths)).rstrip() for row in rows)


def names_in(text: str | Sequence[str] | None) -> list[str] | None:
    """A list of names, from a list or from text such as "A,B"."""
    parts = text.split(",") if isinstance(text, str) else text
    return None if parts is None else [name.strip() for name in parts if name.strip()] or None
