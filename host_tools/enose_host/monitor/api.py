"""The monitor's web application: JSON under /api, and the page's files."""

import re
import sqlite3
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path
from typing import Protocol

from pydantic import BaseModel, TypeAdapter, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from enose.errors import EnoseError
from enose.types import Table
from enose_host.durations import HOUR_MS
from enose_host.monitor import cures, database, export, fleet, marks, models, series
from enose_host.monitor.alerts import book, rules
from enose_host.monitor.database import LAST_MS, Db, now_ms, one, set_setting, setting
from enose_host.monitor.guard import COOKIE, Guard, Login, refusal
from enose_host.monitor.messages import dumps
from enose_host.monitor.steering import Order, Steering

MOST_BODY_BYTES = 65_536
MOST_POINTS = 2000
EXPLAINED = (EnoseError, ValidationError, HTTPException, sqlite3.OperationalError)
CHANGES = TypeAdapter(dict[str, object])
Handler = Callable[[Db, Request, bytes], object]


class Running(Protocol):
    """What the API needs of the rest of the monitor."""

    steering: Steering

    def watch(self) -> fleet.Watch: ...
    def describe(self) -> Table: ...
    def test_notices(self) -> list[Table]: ...


class Password(BaseModel):
    password: str


def _node(db: Db, request: Request) -> int:
    """Return the id of the node that the request names."""
    name = request.query_params.get("node", "")
    if (found := one(db, "SELECT id FROM nodes WHERE name = ?", name)) is None:
        raise HTTPException(404, f"no node named '{name[:100]}' has been heard")
    return found


def _whole(request: Request, name: str, default: int, least: int = 0, most: int = LAST_MS) -> int:
    text = request.query_params.get(name, str(default))
    if not (re.fullmatch(r"[0-9]{1,18}", text) and least <= int(text) <= most):
        raise EnoseError(f"{name} must be a whole number from {least} to {most}")
    return int(text)


def _series(db: Db, request: Request, _: bytes) -> Table:
    to_ms = _whole(request, "to", now_ms(), 1)
    from_ms = _whole(request, "from", max(to_ms - 24 * HOUR_MS, 0), 0, to_ms - 1)
    node, points = _node(db, request), _whole(request, "points", 500, 1, MOST_POINTS)
    found = series.read(db, node, from_ms, to_ms, points)
    if request.query_params.get("only") == "curve":
        return found | {"channels": []}
    return found | {"verdicts": series.verdicts(db, node, from_ms, to_ms)}


def _id(request: Request) -> int:
    return _whole(request, "id", -1)


def _cures(db: Db, request: Request, _: bytes) -> Table | list[Table]:
    if "id" in request.query_params:
        return cures.find(db, _id(request))
    return cures.newest(db, _whole(request, "skip", 0))


HANDLERS: dict[tuple[str, str], Handler] = {
    ("DELETE", "node"): lambda db, request, _: fleet.set_removed(db, _node(db, request), True),
    ("PUT", "node"): lambda db, request, _: fleet.set_removed(db, _node(db, request), False),
    ("DELETE", "models"): lambda db, request, _: models.give_up(db, _node(db, request)),
    ("GET", "series"): _series,
    ("GET", "cures"): _cures,
    ("GET", "alerts"): lambda db, request, _: book.history(db),
    ("POST", "acknowledge"): lambda db, request, _: book.acknowledge(db, _id(request)),
    ("POST", "marks"): lambda db, request, body: {
        "id": marks.add(db, _node(db, request), marks.Mark.model_validate_json(body))
    },
    ("PATCH", "marks"): lambda db, request, body: marks.edit(
        db, _node(db, request), _id(request), CHANGES.validate_json(body)
    ),
    ("DELETE", "marks"): lambda db, request, _: marks.remove(db, _node(db, request), _id(request)),
    ("PUT", "rules"): lambda db, request, body: rules.put(
        db, _node(db, request), rules.Rules.model_validate_json(body)
    ),
    ("PATCH", "rules"): lambda db, request, body: rules.patch(
        db, _node(db, request), CHANGES.validate_json(body)
    ),
}


class Api:
    def __init__(self, path: Path, login: Login | None, running: Running) -> None:
        self.path, self.login, self.running = path, login, running

    def app(self) -> Starlette:
        handlers = HANDLERS | {
            ("GET", "monitor"): self._monitor,
            ("GET", "nodes"): self._nodes,
            ("GET", "node"): self._one_node,
            ("DELETE", "boots"): self._delete_boot,
            ("POST", "commands"): self._command,
        }
        routes = [
            *(Route(f"/api/{name}", self._json(f), methods=[verb]) for (verb, name), f in handlers.items()),
            Route("/api/export/{table}.csv", self._export),
            Route("/api/test-notice", lambda _: JSONResponse(self.running.test_notices()), methods=["POST"]),
            Route("/api/login", self._login, methods=["POST", "DELETE"]),
            Mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True)),
        ]
        middleware = [Middleware(Guard, self.login), Middleware(GZipMiddleware, compresslevel=1)]
        errors = dict.fromkeys(EXPLAINED, _explain)
        return Starlette(routes=routes, middleware=middleware, exception_handlers=errors)

    def _json(self, handler: Handler) -> Callable[[Request], Awaitable[Response]]:
        def answer(request: Request, body: bytes) -> Response:
            with database.session(self.path, write=request.method not in ("GET", "HEAD")) as db:
                return Response(dumps(handler(db, request, body)), media_type="application/json")

        async def endpoint(request: Request) -> Response:
            return await run_in_threadpool(answer, request, await _body(request))

        return endpoint

    def _monitor(self, db: Db, request: Request, _: bytes) -> Table:
        stored = {key: setting(db, key) for key in ("skipped", "last_skipped", "keep_ms")}
        size = one(db, "PRAGMA page_count") * one(db, "PRAGMA page_size")
        raised = one(db, "SELECT count(*) FROM alerts WHERE cleared_ms IS NULL")
        more = {"time": now_ms(), "database_bytes": size, "alerts": raised, "login": bool(self.login)}
        more["removed"] = one(db, "SELECT count(*) FROM nodes WHERE removed")
        return self.running.describe() | stored | more | {"watching": self.running.watch().is_on}

    def _nodes(self, db: Db, request: Request, _: bytes) -> list[Table]:
        return fleet.nodes(db, self.running.watch(), removed=bool(_whole(request, "removed", 0, 0, 1)))

    def _one_node(self, db: Db, request: Request, _: bytes) -> Table:
        node = _node(db, request)
        return fleet.node(db, node, self.running.watch()) | {"job": self.running.steering.describe(db, node)}

    def _delete_boot(self, db: Db, request: Request, _: bytes) -> None:
        fleet.delete_boot(db, _node(db, request), request.query_params.get("boot", ""), self.running.watch())

    def _command(self, db: Db, request: Request, body: bytes) -> Table | None:
        return self.running.steering.start(db, _node(db, request), Order.model_validate_json(body))

    def _export(self, request: Request) -> Response:
        name = request.path_params["table"]
        if name not in (*export.TABLES, "cure"):
            raise HTTPException(404, f"the exports are {', '.join(export.TABLES)} and cure")
        with database.session(self.path) as db:
            cure = cures.find(db, _id(request)) if name == "cure" else None
            node = cure["node_id"] if cure else _node(db, request)
        span = _whole(request, "from", 0), _whole(request, "to", LAST_MS)

        def chunks() -> Iterator[bytes]:
            with database.session(self.path) as db:
                lines = export.cure(db, cure) if cure else export.TABLES[name](db, node, *span)
                yield from export.as_bytes(lines)

        title = f"{cure['node']}-{cure['text'][:60]}" if cure else request.query_params["node"]
        stem = re.sub(r"(?a)[^\w-]+", "_", title).lstrip("-")
        headers = {"Content-Disposition": f'attachment; filename="{stem}-{name}.csv"'}
        return StreamingResponse(chunks(), headers=headers, media_type="text/csv")

    async def _login(self, request: Request) -> Response:
        response = Response("{}", media_type="application/json")
        if request.method == "DELETE":
            response.delete_cookie(COOKIE)
            if self.login and self.login.end(request):
                await run_in_threadpool(self._store_logouts, self.login)
        elif self.login:
            password = Password.model_validate_json(await _body(request)).password
            if refused := self.login.attempt(request, password.encode()):
                return refused
            self.login.admit(request, response)
        return response

    def _store_logouts(self, login: Login) -> None:
        with database.session(self.path, write=True) as db:
            set_setting(db, "logouts", dumps(list(login.ended)))


async def _body(request: Request) -> bytes:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > MOST_BODY_BYTES:
            raise HTTPException(413, f"a request may have {MOST_BODY_BYTES} bytes")
    return body


def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail)
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        where = "".join(f"{part}: " for part in first["loc"])
        return refusal(400, where + first["msg"].removeprefix("Value error, "))
    if isinstance(error, sqlite3.Error):
        return refusal(503, f"the database failed: {error}")
    return refusal(400, str(error))
