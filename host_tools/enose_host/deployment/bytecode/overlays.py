"""Moving rarely used functions out of their module, so that each takes heap only while it runs.

Such a function is an overlay: a module of its own, which is added to the end of the LOADER's file.
"""

import ast
import struct
import symtable
from binascii import crc32
from itertools import accumulate

from enose.errors import EnoseError
from enose_host.deployment.bytecode import names

LOADER = "enose.ports.micropython.overlays"
LOAD, MOUNT = "load_overlay", "/overlay"


def split(module: str, tree: ast.Module, wanted: list[str], first: int) -> list[ast.Module]:
    """Take the `wanted` functions, such as `check` or `Node.close`, out of `tree`, and return their overlays.

    They are numbered from `first`. A stub takes the place of each, unless only its own module can call it.
    """
    tree.body.insert(0, ast.ImportFrom(LOADER, [ast.alias(LOAD)], 0))
    found = {f"{at.name}.{one.name}" if at else one.name: (at, one) for at, one in names.functions(tree)}
    if unknown := set(wanted) - found.keys():
        raise EnoseError(f"{module} has no {min(unknown)}: take it out of deployment/bytecode/rare.toml")
    chosen = list(enumerate((found[name] for name in wanted), first))
    scopes = {at: list(ast.walk(at or tree)) for at in {at for _, (at, _) in chosen}}
    private = [function for number, (at, function) in chosen if _redirect(scopes[at], function, number)]
    symbols = symtable.symtable(ast.unparse(tree), module, "exec").get_symbols()
    defined = {symbol.get_name() for symbol in symbols if symbol.is_local()}
    overlays = [_alone(module, defined, owner, function) for _, (owner, function) in chosen]
    for number, (owner, function) in chosen:
        if function in private:
            (owner or tree).body.remove(function)
        else:
            _leave_stub(function, number)
    return overlays


def redirection(package: str) -> list[ast.stmt]:
    """Return the statements that make a package take its modules from the loader's file."""
    return ast.parse(f"__import__({LOADER!r}); __path__ = {MOUNT + _folder(package)!r}").body


def archive(loader: bytes, modules: dict[str, bytes], overlays: list[bytes]) -> bytes:
    """Return the loader's file. Its parts are a list of the modules, the modules, and the overlays.

    The list has their count, and a checksum of each one's path. The file ends with the offset of each part,
    the last one first.
    """
    paths = [f"{_folder(package)}/{name}.mpy" for package, name in (m.rsplit(".", 1) for m in modules)]
    listed = struct.pack(f"<B{len(paths)}I", len(paths), *(crc32(path.encode()) for path in paths))
    parts = [loader, listed, *modules.values(), *overlays]
    offsets = list(accumulate(map(len, parts)))[-2::-1]
    return b"".join([*parts, struct.pack(f"<{len(offsets)}I", *offsets)])


def _folder(package: str) -> str:
    return "/" + package.rpartition(".")[2]


def _redirect(scope: list[ast.AST], function: ast.FunctionDef, number: int) -> bool:
    """If a function is private and is only ever called plainly, make the calls go to its overlay."""
    if not function.name.startswith("_") or function.name.endswith("__"):
        return False
    uses: list[ast.expr] = [node for node in scope if isinstance(node, ast.Name) and node.id == function.name]
    uses += [node for node in scope if isinstance(node, ast.Attribute) and node.attr == function.name]
    calls = [node for node in scope if isinstance(node, ast.Call) and node.func in uses]
    if len(calls) < len(uses):
        return False
    for call in calls:
        owner = [call.func.value] if isinstance(call.func, ast.Attribute) else []
        call.func, call.args = ast.Call(ast.Name(LOAD), [ast.Constant(number)], []), owner + call.args
    return True


def _alone(
    module: str, defined: set[str], owner: ast.ClassDef | None, function: ast.FunctionDef
) -> ast.Module:
    """Return a module that has only this function, as `overlay`, and imports what that needs."""
    for node in ast.walk(function):
        if owner and isinstance(node, ast.Call) and getattr(node.func, "id", "") == "super":
            node.args = [ast.Name(owner.name), ast.Name("self")]
    needs = names.used(function) & defined
    imports = f"from {module} import {', '.join(sorted(needs))}" if needs else ""
    alone = ast.parse(f"{imports}\ndef overlay(): pass")
    vars(alone.body[-1]).update(args=function.args, body=function.body)
    return alone


def _leave_stub(function: ast.FunctionDef, number: int) -> None:
    """It keeps its parameters. A stub with `*args` would take more of a board's heap and stack."""
    passed = ", ".join(one.arg for one in function.args.args)
    function.body = ast.parse(f"return {LOAD}({number})({passed})").body
