"""Names for annotations. MicroPython has no `typing`, so at run time they are plain classes."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Protocol

    Table = dict[str, Any]  # as JSON or TOML gives it
    Values = list[Any]  # one number for each channel, or None where the channel is bad
    Row = tuple[Values, str, int]  # the values, the phase and the uptime in milliseconds
else:
    Table, Values, Row, Protocol = dict, list, tuple, object

__all__ = ["Protocol", "Row", "Table", "Values"]
