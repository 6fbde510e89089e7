"""A Kiwix archive."""

import posixpath
import threading
from html.parser import HTMLParser
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from libzim.reader import Archive
from libzim.suggestion import SuggestionSearcher

from conceptagent.errors import InputError, one_line
from conceptagent.knowledge.pages import HITS, Page, lists_meanings

LONGEST_HTML = 200_000


class _Article(HTMLParser):
    """Collects the paragraphs' text, and the links in lists."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.text: list[str] = []
        self.links: list[str] = []
        self._open = dict.fromkeys(("p", "li", "sup", "style", "script", "table"), 0)
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in self._open:
            self._open[tag] += 1
        elif tag == "a" and self._open["li"]:
            self.links.append(unquote((dict(attrs).get("href") or "").partition("#")[0]))

    def handle_endtag(self, tag: str) -> None:
        if self._open.get(tag):
            self._open[tag] -= 1
            self.text.append("\n" * (tag == "p"))

    def handle_data(self, data: str) -> None:
        if self._open["p"] and not any(self._open[t] for t in ("sup", "style", "script", "table")):
            self.text.append(data.replace("\n", " "))


class Zim:
    def __init__(self, path: Path) -> None:
        try:
            self._archive = Archive(path)
        except RuntimeError as error:
            raise InputError(f"{path} is not a ZIM file: {one_line(error)}") from error
        self._lock = threading.Lock()
        self._links: dict[str, list[str]] = {}

    def search(self, mention: str) -> list[Page]:
        with self._lock:
            paths = list(
                SuggestionSearcher(self._archive).suggest(mention).getResults(0, HITS // 2)
            )
            if self._archive.has_entry_by_title(mention):
                paths.insert(0, self._archive.get_entry_by_title(mention).path)
            return self._pages(paths)

    def meanings(self, page: Page) -> list[Page]:
        with self._lock:
            return self._pages(self._links[page.title][:HITS])

    def _pages(self, paths: list[str]) -> list[Page]:
        pages: dict[str, Page] = {}
        for path in filter(self._archive.has_entry_by_path, paths):
            entry = self._archive.get_entry_by_path(path)
            item = entry.get_item()  # Follows redirects.
            if item.path not in pages and item.mimetype.startswith("text/html"):
                pages[item.path] = self._page(item, entry.title if entry.is_redirect else "")
        return list(pages.values())

    def _page(self, item: Any, alias: str) -> Page:
        article = _Article(bytes(item.content[:LONGEST_HTML]).decode(errors="ignore"))
        text = "".join(article.text).strip()
        if ambiguous := lists_meanings(item.title, text):
            here = posixpath.dirname(item.path)
            self._links[item.title] = [
                posixpath.normpath(posixpath.join(here, link)) for link in article.links
            ]
        return Page(item.title, text, alias, ambiguous)
