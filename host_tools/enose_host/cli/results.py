"""A model's result in words, for the terminal."""

from collections.abc import Iterable
from functools import reduce

from enose.types import Table


def words(result: Table, outputs: list[Table]) -> str:
    return " ".join([*(_output(result, output) for output in outputs), *_remarks(result)])


def _remarks(result: Table) -> Iterable[str]:
    if result.get("reason"):
        yield result["reason"]
    if result.get("failed"):
        yield f"Left out: {', '.join(result['failed'])}."


def _output(result: Table, output: Table) -> str:
    *place, key = output.get("path", [output["name"]])
    holder = reduce(lambda part, step: part and part[step], place, result)
    value = holder and holder[key]
    if output["type"] == "verdict":
        guess = " or ".join(result["candidates"]) or f"nearest {result['best']}"
        return str(value or f"{result['status']}, {guess}")
    if output["type"] == "share" and value is not None:
        return f"({value:.0%})"
    text = f"{output['name']} {cell(value) or 'none'} {output['unit']}".strip()
    has_interval = output.get("interval") and value is not None
    return f"{text} ({holder['low']} to {holder['high']})" if has_interval else text


def cell(value: object) -> str:
    return ",".join(value) if isinstance(value, list) else "" if value is None else str(value)
