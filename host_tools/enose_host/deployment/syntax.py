"""Parsing a firmware module, without the parts that only a type checker reads."""

import ast


def simplified(source: str) -> ast.Module:
    """Return the module's tree without its annotations, its `if TYPE_CHECKING` blocks and its f-strings."""
    return _Simplifier().visit(ast.parse(source))


class _Simplifier(ast.NodeTransformer):
    def visit_If(self, node: ast.If) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        return node.orelse if isinstance(node.test, ast.Name) and node.test.id == "TYPE_CHECKING" else node

    def visit_arg(self, node: ast.arg) -> ast.arg:
        return ast.arg(node.arg)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt:
        return ast.Assign([node.target], self.visit(node.value), lineno=0) if node.value else ast.Pass()

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.Call:
        """Call `format`, as MicroPython would. It cannot read every f-string that `ast.unparse` writes."""
        values: list[ast.expr] = []
        template = ast.Constant(self._template(node, values))
        return ast.Call(ast.Attribute(template, "format", ast.Load()), values, [])

    def _template(self, node: ast.expr, values: list[ast.expr]) -> str:
        """Return the template for a part of an f-string, and add the part's expressions to `values`."""
        match node:
            case ast.JoinedStr(parts):
                return "".join(self._template(part, values) for part in parts)
            case ast.FormattedValue(value, conversion, spec):
                values.append(self.visit(value))
                converted = f"!{chr(conversion)}" if conversion >= 0 else ""
                return "{" + converted + (":" + self._template(spec, values) if spec else "") + "}"
        return str(ast.literal_eval(node)).replace("{", "{{").replace("}", "}}")
