"""A ThingSpeak channel's feed, in JSON. Its CSV export is a plain table."""

from typing import Any

from enose_host.data.importers import records
from enose_host.data.table import DataTable


def read(document: dict[str, Any]) -> DataTable:
    """The columns keep the names field1 to field8, as in the CSV export, so that one model reads both."""
    table = records.table(list(enumerate(document["feeds"], 1)), "ThingSpeak")
    titles = {name: title for name, title in document.get("channel", {}).items() if name.startswith("field")}
    table.titles = {name: str(title) for name, title in titles.items()}
    return table
