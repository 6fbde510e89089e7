"""A graph's SQLite file. docs/formats.md describes the tables."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

from conceptagent.errors import InputError, Stopped

APPLICATION, VERSION = 0x43414547, 1

_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {APPLICATION};
PRAGMA user_version = {VERSION};
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE sentences (id INTEGER PRIMARY KEY, text TEXT);
CREATE TABLE simple (sentence INTEGER, text TEXT);
CREATE TABLE events (sentence INTEGER, frame TEXT, words TEXT, phrases TEXT);
CREATE TABLE forms (form TEXT, verb TEXT, PRIMARY KEY (form, verb)) WITHOUT ROWID;
CREATE TABLE words (word TEXT PRIMARY KEY, mentions TEXT, source TEXT, pyramid TEXT);
CREATE TABLE selections (verb TEXT, slot TEXT, word TEXT, concept TEXT);
CREATE TABLE frames (frame TEXT PRIMARY KEY, size INTEGER) WITHOUT ROWID;
CREATE TABLE nodes (id INTEGER PRIMARY KEY, frame TEXT, concepts TEXT, size INTEGER,
                    example TEXT, entails INTEGER);
CREATE TABLE verb_edges (premise INTEGER, frame TEXT, places TEXT, score REAL, support INTEGER,
                         evidence TEXT);
CREATE TABLE noun_edges (premise INTEGER, hypothesis INTEGER);
CREATE INDEX selections_by_role ON selections (verb, slot, concept);
CREATE INDEX nodes_by_frame ON nodes (frame, entails);
CREATE INDEX edges_by_premise ON verb_edges (premise);
COMMIT;
"""
PARSED = ("meta", "sentences", "simple", "events", "forms", "words")
DERIVED = ("selections", "frames", "nodes", "verb_edges", "noun_edges")


def packed(values: Any) -> str:
    return json.dumps(values, ensure_ascii=False, separators=(",", ":"))


@contextmanager
def guarded(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        busy = "another build is writing it" if "locked" in str(error) else error
        raise Stopped(f"cannot use {path}: {busy}") from error
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path} is not a graph, or is damaged: {error}") from error


def connect(path: Path, writing: bool = False) -> sqlite3.Connection:
    """A writer holds the file until it closes. It starts a graph only in a new or empty file."""
    if path.is_dir():
        raise InputError(f"{path} is a folder, and a graph is a file")
    new = not path.exists() or not path.stat().st_size
    if writing:
        path.absolute().parent.mkdir(parents=True, exist_ok=True)
    elif not path.is_file():
        raise InputError(f"there is no graph {path}: make one with `conceptagent graph build`")
    with guarded(path):
        db = sqlite3.connect(path, timeout=1, check_same_thread=False)
        try:
            if writing:
                db.execute("PRAGMA locking_mode = EXCLUSIVE")
                db.execute("PRAGMA secure_delete = ON")
                if new:
                    db.executescript(_SCHEMA)
            if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION:
                raise InputError(f"{path} is not a graph")
            if db.execute("PRAGMA user_version").fetchone()[0] != VERSION:
                raise InputError(f"{path} is from a later release: upgrade conceptagent")
        except BaseException:
            db.close()
            raise
    return db


def insert(db: sqlite3.Connection, table: str, rows: Iterable[Sequence[Any]]) -> None:
    source = iter(rows)
    for first in islice(source, 1):
        marks = ", ".join("?" * len(first))
        db.executemany(f"INSERT INTO {table} VALUES ({marks})", chain([first], source))


def meta(db: sqlite3.Connection) -> dict[str, Any]:
    return {key: json.loads(value) for key, value in db.execute("SELECT key, value FROM meta")}


def note(db: sqlite3.Connection, **values: Any) -> None:
    rows = [(key, packed(value)) for key, value in values.items()]
    db.executemany("INSERT OR REPLACE INTO meta VALUES (?, ?)", rows)
