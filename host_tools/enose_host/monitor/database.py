"""Opening, creating and upgrading the monitor's SQLite file, and helpers for queries."""

import os
import secrets
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from enose.errors import EnoseError
from enose.types import Table

VERSION = 4
APPLICATION_ID = int.from_bytes(b"eNos")
PRIVATE = 0o600  # SQLite gives its side files the same mode
LAST_MS = 253_402_214_400_000  # the year 9999

Db = sqlite3.Connection


def now_ms() -> int:
    return time.time_ns() // 10**6


def connect(path: Path) -> Db:
    db = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
    db.execute("PRAGMA synchronous = FULL")  # what was acknowledged must survive a power cut
    db.execute("PRAGMA journal_size_limit = 64000000")  # a slow download makes the log grow
    return db


@contextmanager
def transaction(db: Db, write: bool = True) -> Iterator[Db]:
    db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    with db:
        yield db


@contextmanager
def session(path: Path, write: bool = False) -> Iterator[Db]:
    with closing(connect(path)) as db, transaction(db, write):
        yield db


def prepare(path: Path) -> None:
    """Create the file, or upgrade an older monitor's. Any other file is refused."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(connect(path)) as db:
            if not one(db, "SELECT count(*) FROM sqlite_master"):
                _make_private(path)
                _create(db)
            if one(db, "PRAGMA application_id") != APPLICATION_ID:
                raise EnoseError(f"{path} is another program's database, so it was left alone")
            if not 1 <= (found := one(db, "PRAGMA user_version")) <= VERSION:
                raise EnoseError(
                    f"{path} is of version {found}, and this enose reads {VERSION}: upgrade enose"
                )
            if found < VERSION:
                _make_private(path)
                _upgrade(db, path)
    except sqlite3.Error as error:
        raise EnoseError(f"{path} cannot be used as the monitor's database: {error}") from None


def _create(db: Db) -> None:
    db.execute("PRAGMA journal_mode = WAL")
    db.executescript(
        f"""BEGIN; {Path(__file__).with_name("schema.sql").read_text()}
        INSERT INTO settings VALUES ('client_id', 'enose-monitor-{secrets.token_hex(4)}'),
            ('secret', '{secrets.token_hex(32)}'), ('skipped', 0);
        PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION}; COMMIT;"""
    )


def _make_private(path: Path) -> None:
    """Let only the owner read the file. It holds the records, and the secret that signs logins."""
    for ending in ("", "-wal", "-shm"):
        with suppress(OSError):  # absent, or owned by another user
            os.chmod(f"{path.resolve()}{ending}", PRIVATE)


def _upgrade(db: Db, path: Path) -> None:
    """Each step is all or nothing. An older monitor that is still using the file prevents it."""
    with closing(claim(path)):
        for version in range(one(db, "PRAGMA user_version") + 1, VERSION + 1):
            script = Path(__file__).with_name(f"upgrade_to_{version}.sql").read_text()
            db.executescript(f"BEGIN IMMEDIATE; {script} PRAGMA user_version = {version}; COMMIT;")


def claim(path: Path) -> Db:
    """Lock other monitors out of the file until the returned connection is closed."""
    path = path.resolve()
    lock = sqlite3.connect(f"{path}-lock", timeout=1, isolation_level=None, check_same_thread=False)
    _make_private(Path(f"{path}-lock"))
    try:
        lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.OperationalError:
        lock.close()
        raise EnoseError(f"another monitor is using {path}: stop it, or give another --db") from None
    return lock


def one(db: Db, query: str, *values: object) -> Any:
    """Return the first column of the first row, or None."""
    row = db.execute(query, values).fetchone()
    return row and row[0]


def table(db: Db, query: str, *values: object) -> list[Table]:
    cursor = db.execute(query, values)
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor]


def at_once(db: Db, columns: Iterable[str], source: str, *values: object) -> list[list[Any]]:
    """Fetch rows of text and integers in one step. Beside a busy thread, every step waits for the GIL."""
    query = f"SELECT json_group_array(json_array({', '.join(columns)})) FROM {source}"
    return from_json(one(db, query, *values))


def setting(db: Db, key: str) -> Any:
    return one(db, "SELECT value FROM settings WHERE key = ?", key)


def set_setting(db: Db, key: str, value: object) -> None:
    db.execute("REPLACE INTO settings VALUES (?, ?)", (key, value))


def note_edit(db: Db) -> None:
    """Have the subscriber read the nodes again, since it keeps them in memory."""
    set_setting(db, "edits", (setting(db, "edits") or 0) + 1)


def enrol(db: Db, node: str) -> int:
    """Return a node's id. A new node is added first."""
    db.execute("INSERT OR IGNORE INTO nodes (name, topic) VALUES (?1, ?1)", (node,))
    return one(db, "SELECT id FROM nodes WHERE name = ?", node)
