"""Who may see and change things: the login, and the checks against other sites' pages."""

import hashlib
import hmac
import time
from base64 import b64decode
from collections import deque
from collections.abc import Iterable
from contextlib import suppress

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from enose.errors import EnoseError
from enose_host.network import is_loopback

COOKIE = "enose_login"
SHORTEST_PASSWORD = 8
LOGIN_S = 30 * 86_400
TRIES = 10  # wrong passwords from one address in TRIES_S
TRIES_S = 60
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def refusal(status: int, why: str) -> Response:
    return JSONResponse({"error": why}, status)


def check_password(host: str, password: str | None) -> None:
    if not password and not is_loopback(host):
        raise EnoseError(
            f"--host {host} opens the page to others, so it needs a login: set ENOSE_MONITOR_PASSWORD"
        )
    if password and len(password) < SHORTEST_PASSWORD:
        raise EnoseError(f"ENOSE_MONITOR_PASSWORD must have {SHORTEST_PASSWORD} characters or more")


class Login:
    """The login by one password. Its cookie is a signed expiry time, valid until the password changes.

    That time is in nanoseconds, so it also names the login. `ended` has those that were logged out.
    """

    def __init__(self, password: str, secret: str, ended: Iterable[int] = ()) -> None:
        self.ended = set(ended)
        self.password = password.encode(errors="surrogateescape")
        # The hash is slow, so that a stolen cookie and database do not help to guess the password.
        self.key = hashlib.pbkdf2_hmac("sha256", self.password, secret.encode(), 100_000)
        self.failures: deque[tuple[float, str]] = deque(maxlen=10_000)

    def attempt(self, request: Request, password: bytes) -> Response | None:
        """Try a password. Return the refusal, or None if it is right."""
        address, now_s = request.client.host if request.client else "", time.monotonic()
        while self.failures and self.failures[0][0] < now_s - TRIES_S:
            self.failures.popleft()
        if sum(other == address for _, other in self.failures) >= TRIES:
            return refusal(429, "too many wrong passwords: wait a minute")
        if hmac.compare_digest(password, self.password):
            return None
        self.failures.append((now_s, address))
        return refusal(401, "that is not the password")

    def check(self, request: Request) -> Response | None:
        """Return the refusal, or None if the request has the cookie or an HTTP Basic password."""
        scheme, _, login = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "basic":
            with suppress(ValueError):
                return self.attempt(request, b64decode(login).partition(b":")[2])
        return None if self._expiry_ns(request) else refusal(401, "log in first")

    def admit(self, request: Request, response: Response) -> None:
        token = self._token(time.time_ns() + LOGIN_S * 10**9)
        secure = request.url.scheme == "https"
        response.set_cookie(COOKIE, token, LOGIN_S, httponly=True, samesite="strict", secure=secure)

    def end(self, request: Request) -> bool:
        """Refuse the request's cookie from now on. Return whether it was valid."""
        if expiry_ns := self._expiry_ns(request):
            self.ended = {other for other in self.ended if other > time.time_ns()} | {expiry_ns}
        return bool(expiry_ns)

    def _expiry_ns(self, request: Request) -> int | None:
        """Return when the request's cookie expires, or None if it is not valid."""
        cookie = request.cookies.get(COOKIE, "")
        with suppress(ValueError):
            expiry_ns = int(cookie.partition(".")[0])
            is_signed = hmac.compare_digest(cookie.encode(), self._token(expiry_ns).encode())
            if is_signed and expiry_ns > time.time_ns() and expiry_ns not in self.ended:
                return expiry_ns
        return None

    def _token(self, expiry_ns: int) -> str:
        return f"{expiry_ns}.{hmac.digest(self.key, str(expiry_ns).encode(), 'sha256').hex()}"


class Guard:
    def __init__(self, app: ASGIApp, login: Login | None) -> None:
        self.app, self.login = app, login

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        await (self._refuse(Request(scope)) or self.app)(scope, receive, send_with_headers)

    def _refuse(self, request: Request) -> Response | None:
        host, path = request.headers.get("host", ""), request.scope["path"]
        if request.method not in ("GET", "HEAD") and not _is_own_write(request, host):
            return refusal(403, "a change must be JSON, sent from the monitor's own page or by a script")
        if self.login:
            return self.login.check(request) if path.startswith("/api/") and path != "/api/login" else None
        # Any other host name comes from a proxy, or from another site whose name points to loopback.
        name = host if host.endswith("]") or ":" not in host else host.rpartition(":")[0]
        if not is_loopback(name) or "x-forwarded-for" in request.headers or "forwarded" in request.headers:
            return refusal(
                403, "open this as localhost, or set ENOSE_MONITOR_PASSWORD to use another address"
            )
        return None


def _is_own_write(request: Request, host: str) -> bool:
    """Whether a change is from our page or a script. Browsers stop other sites from sending JSON here."""
    headers = request.headers
    if headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        return False
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] == "same-origin"
    return headers.get("origin", f"//{host}").partition("//")[2] == host
