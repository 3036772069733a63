"""Removing the names that a board does not need. MicroPython keeps every name that it has loaded."""

import ast
from collections import defaultdict
from collections.abc import Iterator


def used(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def functions(tree: ast.Module) -> Iterator[tuple[ast.ClassDef | None, ast.FunctionDef]]:
    """Yield each of a module's functions and methods, with its class."""
    for statement in tree.body:
        owner = statement if isinstance(statement, ast.ClassDef) else None
        for node in owner.body if owner else [statement]:
            if isinstance(node, ast.FunctionDef):
                yield owner, node


def shorten_parameters(tree: ast.Module, keywords: set[str | None]) -> None:
    """Name parameters by their place, so that functions share names. Those in `keywords` keep their own."""
    kept = keywords | {"self"}
    for _, function in functions(tree):
        short = {one.arg: f"_{at}" for at, one in enumerate(function.args.args) if one.arg not in kept}
        for node in (node for part in [*function.args.args, *function.body] for node in ast.walk(part)):
            if isinstance(node, ast.Name):
                node.id = short.get(node.id, node.id)
            elif isinstance(node, ast.arg):
                node.arg = short.get(node.arg, node.arg)
            elif isinstance(node, ast.Nonlocal):
                node.names = [short.get(name, name) for name in node.names]


def imported(nodes: list[ast.AST]) -> dict[str, set[str]]:
    """Return, for each module, the names that these nodes import from it."""
    found: dict[str, set[str]] = defaultdict(set)
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            found[str(node.module)] |= {one.name for one in node.names}
    return found


def drop_unused_imports(tree: ast.Module, kept: set[str]) -> None:
    needed = used(tree) | kept
    for statement in list(tree.body):
        if isinstance(statement, ast.Import | ast.ImportFrom):
            statement.names = [one for one in statement.names if (one.asname or one.name) in needed]
            if not statement.names:
                tree.body.remove(statement)
