"""Online Wikipedia: one request a search, rate-limited and cached."""

import logging
import os
import threading
import time
from collections import deque
from typing import Any

import wikipediaapi

from conceptagent.errors import one_line
from conceptagent.knowledge.pages import HITS, Page, Unreachable, contact, user_agent
from conceptagent.store import Store, digest

TIMEOUT = 4.0
PAUSE = 600.0  # After a refusal or silence, the source is left alone this long.

_SLOW = "Wikipedia allows 10 searches a minute. Set CONCEPTAGENT_CONTACT to your e-mail for 180."
_PAGES = {"action": "query", "format": "json", "formatversion": 2, "redirects": 1}
_PAGES |= {"prop": "extracts|pageprops", "ppprop": "disambiguation"}
_PAGES |= {"exintro": 1, "explaintext": 1, "exlimit": HITS}


def _address() -> str:
    return os.environ.get("CONCEPTAGENT_WIKIPEDIA_URL") or "https://en.wikipedia.org/w/api.php"


class _Client(wikipediaapi.Wikipedia):  # type: ignore[misc]
    """Its public methods need a request for each page, and cannot see error bodies."""

    @staticmethod
    def _build_url(language: str) -> str:
        return _address()

    def query(self, params: dict[str, Any]) -> Any:
        return self._get("en", _PAGES | params)


class Online:
    def __init__(self, cache: bool) -> None:
        self._client = _Client(user_agent(), max_retries=0, timeout=TIMEOUT)
        self._sent = deque[float](maxlen=180 if contact() else 10)
        self._hint = "" if contact() else _SLOW
        self._store = Store("wikipedia-1") if cache else None
        self._lock = threading.Lock()
        self._paused_until, self._trouble = 0.0, ""

    def search(self, mention: str) -> list[Page]:
        # Quoted, so that a mention cannot be read as search syntax.
        phrase = '"{}"'.format(mention.replace('"', " ").replace("\\", " "))
        asked = {"gsrsearch": phrase, "gsrlimit": HITS // 2, "gsrprop": "redirecttitle"}
        return self._pages({"generator": "search", **asked})

    def meanings(self, page: Page) -> list[Page]:
        return self._pages(
            {"generator": "links", "titles": page.title, "gplnamespace": 0, "gpllimit": HITS}
        )

    def _pages(self, params: dict[str, Any]) -> list[Page]:
        key = digest(_address(), params)
        if self._store and (kept := self._store.get(key)) is not None:
            return [Page(*fields) for fields in kept]
        with self._lock:
            if time.monotonic() < self._paused_until:
                raise Unreachable(self._trouble)
            try:
                pages = _parsed(self._request(params))
            except (
                wikipediaapi.WikipediaException,
                LookupError,
                TypeError,
                AttributeError,
            ) as error:
                raise self._note(error) from error
        if self._store:
            self._store.put(key, pages)
        return pages

    def _request(self, params: dict[str, Any], again: bool = True) -> Any:
        if len(self._sent) == self._sent.maxlen:
            wait = max(self._sent[0] + 60 - time.monotonic(), 0)
            if wait and self._hint:
                logging.getLogger("conceptagent").warning(self._hint)
                self._hint = ""
            time.sleep(wait)
        self._sent.append(time.monotonic())
        try:
            return self._client.query(params)
        except wikipediaapi.WikiRateLimitError as error:
            if not again or error.retry_after is None or error.retry_after > TIMEOUT:
                raise
            time.sleep(error.retry_after)
            return self._request(params, again=False)

    def _note(self, error: Exception) -> Unreachable:
        trouble = f"Wikipedia is unreachable: {one_line(error, 160)}"
        if not self._trouble:
            logging.getLogger("conceptagent").warning("%s. The model supplies the facts.", trouble)
        self._trouble = trouble
        if isinstance(error, wikipediaapi.WikipediaException):
            self._paused_until = time.monotonic() + (getattr(error, "retry_after", None) or PAUSE)
        return Unreachable(trouble)


def _parsed(body: Any) -> list[Page]:
    if "error" in body:
        raise LookupError(body["error"].get("info", "its reply is an error"))
    query = body.get("query", {})
    aliases = {redirect["to"]: redirect["from"] for redirect in query.get("redirects", ())}
    return [
        Page(
            page["title"],
            page.get("extract", ""),
            page.get("redirecttitle") or aliases.get(page["title"], ""),
            "disambiguation" in page.get("pageprops", ()),
        )
        for page in sorted(query.get("pages", ()), key=lambda page: page.get("index", 0))
    ]
