"""The login, other sites' requests, and bad requests."""

import pytest

from enose_host.monitor import guard
from enose_host.monitor.guard import COOKIE, Login
from support.monitors import T0, Desk, record

NOTE = b'{"kind": "note", "from_ms": 1, "text": "x"}'
JSON = {"Content-Type": "application/json"}
PASSWORD = "correct hörse"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        (JSON, 200),
        (JSON | {"Origin": "http://localhost"}, 200),
        (JSON | {"Origin": "http://localhost", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Content-Type": "text/plain"}, 403),
        ({}, 403),
        (JSON | {"Origin": "http://other.test"}, 403),
        (JSON | {"Origin": "http://localhost:9"}, 403),
        (JSON | {"Origin": "null"}, 403),
        (JSON | {"Sec-Fetch-Site": "same-site"}, 403),
        (JSON | {"Host": "other.test", "Origin": "http://other.test", "Sec-Fetch-Site": "same-origin"}, 403),
    ],
)
def test_only_the_page_itself_and_scripts_may_write(desk, headers, status):
    desk.send("reading", record(0))
    assert desk.web.post("/api/marks?node=n", content=NOTE, headers=headers).status_code == status
    assert len(desk.get("node")["marks"]) == (status == 200)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        *(({"Host": host}, 200) for host in ("localhost:80", "127.0.0.1:8080", "[::1]", "[::1]:80")),
        *(({"Host": host}, 403) for host in ("other.test", "127.0.0.1.other.test:80", "")),
        ({"X-Forwarded-For": "192.0.2.1"}, 403),
    ],
)
def test_without_a_password_only_loopback_names_are_served(desk, headers, status):
    assert desk.web.get("/api/nodes", headers=headers).status_code == status


@pytest.fixture
def locked(tmp_path):
    return Desk(tmp_path / "monitor.db", Login(PASSWORD, "secret")).web


def test_all_data_needs_the_login(locked):
    paths = ["/api/nodes", "/api/monitor", "/api/export/readings.csv?node=n", "/%61pi/nodes"]
    assert {locked.get(path).status_code for path in paths} == {401}
    assert locked.put("/api/rules?node=n", json={}).status_code == 401
    assert locked.get("/%2e%2e/schema.sql").status_code == 404
    assert "default-src 'self'" in locked.get("/").headers["content-security-policy"]
    assert locked.get("/api/nodes", auth=("any", PASSWORD)).json() == []
    cookie = locked.post("/api/login", json={"password": PASSWORD}).headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie
    assert locked.get("/api/nodes", headers={"Host": "farm.test"}).json() == []


def test_a_cookie_that_is_altered_expired_or_of_another_password_is_refused(locked, monkeypatch):
    expiry, signature = locked.post("/api/login", json={"password": PASSWORD}).cookies[COOKIE].split(".")
    monkeypatch.setattr(guard, "LOGIN_S", -1)
    expired = locked.post("/api/login", json={"password": PASSWORD}).headers["set-cookie"].split(";")[0]
    tokens = [
        f"{expiry}.{signature}",
        f"{expiry}0.{signature}",
        "x",
        Login("another one", "secret")._token(int(expiry)),
    ]
    cookies = [*(f"{COOKIE}={token}" for token in tokens), expired]
    assert [locked.get("/api/nodes", headers={"Cookie": one}).status_code for one in cookies] == [200] + [
        401
    ] * 4


def test_a_cookie_ends_with_its_logout_and_no_other_does(locked):
    first, second = (locked.post("/api/login", json={"password": PASSWORD}).cookies[COOKIE] for _ in "12")
    locked.request("DELETE", "/api/login", json={})
    answers = [locked.get("/api/nodes", headers={"Cookie": f"{COOKIE}={one}"}) for one in (first, second)]
    assert [answer.status_code for answer in answers] == [200, 401]


def test_guessing_is_cut_short(locked):
    assert {locked.get("/api/nodes", auth=("", "wrong")).status_code for _ in range(guard.TRIES)} == {401}
    assert locked.post("/api/login", json={"password": PASSWORD}).status_code == 429


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "why"),
    [
        ("GET", "node?node=other", None, 404, "no node named 'other'"),
        ("GET", "series?node=n&points=0", None, 400, "points must be"),
        ("GET", f"series?node=n&from={T0}&to=5", None, 400, "from must be"),
        ("GET", "export/readings.csv?node=n&to=1e9", None, 400, "to must be"),
        ("GET", "export/nodes.csv?node=n", None, 404, "readings, results"),
        ("DELETE", "marks?node=n", None, 400, "id must be"),
        ("POST", "marks?node=n", b"{", 400, "Invalid JSON"),
        ("POST", "marks?node=n", b" " * 70_000, 413, "65536 bytes"),
        ("PUT", "rules?node=n", b'{"odour_low": 2, "odour_high": 1}', 400, "must be below"),
        ("PUT", "rules?node=n", b'{"odour_low": NaN}', 400, "odour_low"),
        ("PATCH", "rules?node=n", b"[]", 400, "should be an object"),
        ("PATCH", "rules?node=n", b'{"limits": {"t": {"low": 2, "high": 1}}}', 400, "t: the lower limit"),
        ("PATCH", "rules?node=n", b'{"limits": {"t": {"above": 2}}}', 400, "above"),
        ("PATCH", "marks?node=n&id=1", b"{}", 400, "has been deleted"),
        ("POST", "acknowledge?id=1", b"{}", 400, "no alert 1"),
        ("POST", "commands?node=n", b'{"do": "pause"}', 400, "no command key for n"),
        ("GET", "export/cure.csv?id=1", None, 404, "no cure 1"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_bad_request_is_told_why(desk, method, path, body, status, why):
    desk.send("reading", record(0))
    answer = desk.web.request(method, f"/api/{path}", content=body, headers=JSON)
    assert answer.status_code == status and why in answer.json()["error"]
