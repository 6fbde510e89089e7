"""The cache folder, and a table in it that threads and processes share."""

import hashlib
import json
import os
import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from conceptagent.errors import Stopped


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    folder = Path(os.environ.get("CONCEPTAGENT_CACHE") or user_cache_path("conceptagent"))
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    return folder


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that becomes `path` once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid4().hex[:8]}-{path.name}")
    try:
        yield scratch
        if path.exists():
            shutil.copymode(path, scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


class Store:
    """JSON values by key. The format's version is part of the file's name."""

    def __init__(self, name: str) -> None:
        from filelock import FileLock

        self._path, self._lock = cache_folder() / f"{name}.sqlite", threading.Lock()
        self._db = sqlite3.connect(self._path, 60, isolation_level=None, check_same_thread=False)
        with FileLock(f"{self._path}.lock"):  # Changing the journal mode does not wait its turn.
            self._run("PRAGMA journal_mode=WAL")
        self._run("PRAGMA synchronous=NORMAL")
        self._run("CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value TEXT)")

    def _run(self, statement: str, *values: str) -> Any:
        try:
            with self._lock:
                return self._db.execute(statement, values).fetchone()
        except sqlite3.Error as error:
            raise Stopped(f"cannot use the cache {self._path}: {error}") from error

    def get(self, key: str) -> Any:
        row = self._run("SELECT value FROM entries WHERE key = ?", key)
        return json.loads(row[0]) if row else None

    def put(self, key: str, value: object) -> None:
        self._run("INSERT OR REPLACE INTO entries VALUES (?, ?)", key, json.dumps(value))
