"""Checking MQTT payloads against their published JSON Schemas, which are in `schemas/`.

Only the types of the fields are checked. That is fast, and needs no library.
"""

import json
from pathlib import Path

from enose.types import Table

JSON_TYPES: dict[str, set[type]] = {
    "string": {str},
    "integer": {int, float},
    "number": {int, float},
    "boolean": {bool},
    "object": {dict},
    "array": {list},
    "null": {type(None)},
}
SCHEMAS = {p.stem: json.loads(p.read_bytes()) for p in Path(__file__).with_name("schemas").glob("*.json")}


def _types(field: Table) -> set[type]:
    names = field.get("type", "string")  # a field with only an `enum` is text
    return JSON_TYPES[names] if isinstance(names, str) else set().union(*map(JSON_TYPES.__getitem__, names))


TYPES = {kind: {k: _types(v) for k, v in schema["properties"].items()} for kind, schema in SCHEMAS.items()}


def well_typed(kind: str, payload: Table) -> Table:
    """Return the payload without the known fields that have a wrong type. Unknown fields stay."""
    types = TYPES[kind]
    return {key: value for key, value in payload.items() if key not in types or type(value) in types[key]}


def is_complete_reading(reading: Table) -> bool:
    """Whether a reading has all that a recording needs: each required field but the time, and numbers."""
    schema = SCHEMAS["reading"]
    if set(schema["required"]) - reading.keys() - {"time"}:
        return False
    return set(map(type, reading["values"].values())) <= _types(
        schema["properties"]["values"]["additionalProperties"]
    )
