"""Writing each module's own constants into its code, before it is compiled for a board.

A name takes about 40 bytes of a board's heap for ever, and a small integer in bytecode takes none.
"""

import ast
import re
from collections.abc import Iterable

NAME = re.compile(r"\b[A-Z][A-Z0-9_]+\b")
SMALL_INT = 2**30  # a larger integer is an object on a 32-bit board


def needed_names(sources: Iterable[str]) -> set[str]:
    """Return the words that must stay: one module may take them from another, or they are part of a text."""
    found = set()
    for node in (node for source in sources for node in ast.walk(ast.parse(source))):
        match node:
            case ast.alias(str(text)) | ast.Attribute(attr=text) | ast.Constant(str(text)):
                found |= set(NAME.findall(str(text)))
            case ast.Constant(bytes(data)):
                found |= set(NAME.findall(data.decode("latin-1")))
            case ast.Global(names):
                found |= set(names)
    return found


def inlined(source: str, needed: set[str]) -> str:
    """Return a module without its constants that are small integers and not `needed`.

    It edits the text, because `ast.unparse` may write f-strings that MicroPython cannot read.
    """
    lines = source.split("\n")
    values: dict[str, int] = {}
    for statement in reversed(ast.parse(source).body):
        found = _small_integers(statement)
        if found and all(NAME.fullmatch(name) and name not in needed for name in found):
            values |= found
            del lines[statement.lineno - 1 : statement.end_lineno]
    return NAME.sub(lambda name: str(values.get(name[0], name[0])), "\n".join(lines))


def _small_integers(statement: ast.stmt) -> dict[str, int]:
    """Return what a statement such as `A = 1` or `A, B = 1, 2` assigns. For any other, return nothing."""
    match statement:
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
            pairs = list(zip(targets, values, strict=True))
        case ast.Assign([target], value):
            pairs = [(target, value)]
        case _:
            return {}
    found = {}
    for pair in pairs:
        match pair:
            case ast.Name(name), ast.Constant(int(number)) if number < SMALL_INT:
                found[name] = number
    return found if len(found) == len(pairs) else {}
