"""Writing constants into the code that uses them.

A name takes about 40 bytes of a board's heap for ever, and a small integer in bytecode takes none.
"""

import ast

Values = dict[str, ast.expr]


def inline(trees: dict[str, ast.Module], attributes: set[str]) -> None:
    """Replace each constant by its value. A name in `attributes` stays too, for `module.NAME`."""
    defined = {module: _take_constants(tree, attributes) for module, tree in trees.items()}
    for module, tree in trees.items():
        _Inliner(defined[module], defined).visit(tree)


class _Inliner(ast.NodeTransformer):
    def __init__(self, values: Values, defined: dict[str, Values]) -> None:
        self.values, self.defined = dict(values), defined

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.stmt:
        theirs = self.defined.get(str(node.module), {})
        self.values |= {one.asname or one.name: theirs[one.name] for one in node.names if one.name in theirs}
        node.names = [one for one in node.names if one.name not in theirs]
        return node if node.names else ast.Pass()

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self.values.get(node.id, node) if isinstance(node.ctx, ast.Load) else node


def _take_constants(tree: ast.Module, kept: set[str]) -> Values:
    """Return the constants that a module defines. Remove each definition that has no `kept` name."""
    values: Values = {}
    for statement in list(tree.body):
        found = {name: _Inliner(values, {}).visit(value) for name, value in _assigned(statement).items()}
        if found and all(name.isupper() and _is_literal(value) for name, value in found.items()):
            values |= found
            if not kept & found.keys():
                tree.body.remove(statement)
    return values


def _assigned(statement: ast.stmt) -> Values:
    """Return what a statement such as `A = 1` or `A, B = 1, 2` assigns. For any other, return nothing."""
    match statement:
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
            return dict(zip(map(ast.unparse, targets), values, strict=True))
        case ast.Assign([ast.Name(name)], value):
            return {name: value}
    return {}


def _is_literal(value: ast.expr) -> bool:
    """Whether the value is a number, a text, or a tuple or a sum of those. None of them can be changed."""
    kinds = ast.Constant | ast.Tuple | ast.UnaryOp | ast.BinOp
    return all(isinstance(node, kinds) for node in ast.walk(value) if isinstance(node, ast.expr))
