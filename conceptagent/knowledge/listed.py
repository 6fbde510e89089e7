"""A file of titles and texts, indexed once with SQLite's full-text search."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from conceptagent.errors import InputError
from conceptagent.knowledge.pages import HITS, LONGEST_PAGE, Page, lists_meanings, words
from conceptagent.store import cache_folder, digest, replacing
from conceptagent.tables import Table


class Listed:
    """A row has `title` and `text`, or `title` and the `redirect` that it stands for."""

    def __init__(self, path: Path) -> None:
        stat = path.stat()
        index = (
            cache_folder()
            / f"pages-1-{digest(path.resolve(), stat.st_size, stat.st_mtime_ns)[:24]}.sqlite"
        )
        if not index.exists():
            with replacing(index) as scratch, closing(sqlite3.connect(scratch)) as db, db:
                db.execute("CREATE TABLE pages (title TEXT, text TEXT, redirect TEXT)")
                db.executemany("INSERT INTO pages VALUES (?, ?, ?)", _rows(path))
                db.execute("CREATE INDEX by_title ON pages (title)")
                db.execute("CREATE VIRTUAL TABLE titles USING fts5(words, content='')")
                db.create_function("words", 1, lambda title: " ".join(words(title)))
                db.execute(
                    "INSERT INTO titles (rowid, words) SELECT rowid, words(title) FROM pages"
                )
        self._db, self._lock = sqlite3.connect(index, check_same_thread=False), threading.Lock()

    def search(self, mention: str) -> list[Page]:
        query = " ".join(f'"{word}"' for word in words(mention) if word != "the") or '""'
        with self._lock:
            rows = self._db.execute(
                """SELECT coalesce(target.title, page.title), coalesce(target.text, page.text),
                    page.title
                FROM (SELECT rowid FROM titles WHERE titles MATCH ? ORDER BY rank LIMIT ?) AS hit
                JOIN pages AS page ON page.rowid = hit.rowid
                LEFT JOIN pages AS target ON target.title = page.redirect""",
                (query, HITS),
            ).fetchall()
        return [
            Page(title, text, alias, lists_meanings(title, text)) for title, text, alias in rows
        ]

    def meanings(self, page: Page) -> list[Page]:
        """Plain text has no links, so a line that starts with a title stands for one."""
        titles = [
            line.strip(" *-").partition(",")[0] for line in page.text.splitlines()[1 : HITS + 1]
        ]
        return [found for title in titles for found in self.search(title) if found.title == title]


def _rows(path: Path) -> Iterator[tuple[str, str, str | None]]:
    count = 0
    for count, row in enumerate(Table(path, ["title"]), 1):
        title, text, redirect = (row.text(name) for name in ("title", "text", "redirect"))
        if row.error or not title or (text is None and redirect is None):
            raise InputError(f"{path}, row {count}: {row.error or 'needs a title and a text'}")
        yield title, (text or "")[:LONGEST_PAGE], redirect or None
    if not count:
        raise InputError(f"{path} has no pages")
