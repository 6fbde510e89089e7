"""What a source of knowledge must do, and the ranking of what it finds."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple, Protocol
from unicodedata import normalize

from conceptagent.errors import one_line

CANDIDATES = 5
HITS = 20
SENTENCES = 3
LONGEST_PAGE = 60_000
LONGEST_SENTENCE = 320

_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[A-Z][a-z]\.) +(?=[A-Z\"])|\n+")
_DISAMBIGUATION = re.compile(r"\b(?:may|can|commonly|often|usually)(?: also)? refers? to\b")


class Page(NamedTuple):
    """`alias` is the title of the redirect that led here."""

    title: str
    text: str
    alias: str = ""
    ambiguous: bool = False


class Unreachable(Exception):
    """The source cannot answer now. The message goes into the trace."""


class Source(Protocol):
    def search(self, mention: str) -> list[Page]:
        """Pages whose title or alias may name the mention, with redirects followed."""

    def meanings(self, page: Page) -> list[Page]:
        """The pages that a disambiguation page lists."""


def words(text: str) -> list[str]:
    """Without letter case or accents."""
    return re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f]", "", normalize("NFKD", text)).casefold())


def lists_meanings(title: str, text: str) -> bool:
    return title.endswith("(disambiguation)") or bool(_DISAMBIGUATION.search(text[:120]))


def candidates(source: Source, mention: str, context: str) -> list[Page]:
    """Up to five pages that the mention may mean: exact titles first, then by the context."""
    asked = set(words(mention)) - {"the"}
    found = [p for p in source.search(mention) if asked <= set(words(f"{p.title} {p.alias}"))]
    listed = [
        one
        for page in found
        if page.ambiguous and is_named(page, mention)
        for one in source.meanings(page)
    ]
    pages = {
        page.title: page for page in reversed(found + listed) if page.text and not page.ambiguous
    }
    usable = list(pages.values())[::-1]
    order = _ranked([f"{page.title} {page.text[:1000]}" for page in usable], context)
    return sorted((usable[at] for at in order), key=lambda page: not is_named(page, mention))[
        :CANDIDATES
    ]


def is_named(page: Page, mention: str) -> bool:
    return words(mention) in (words(page.title.partition(" (")[0]), words(page.alias))


def sentences(page: Page) -> list[str]:
    parts = (" ".join(part.split()) for part in _SENTENCE_END.split(page.text[:LONGEST_PAGE]))
    return [part[:LONGEST_SENTENCE] for part in parts if part] or [page.title]


def summary(page: Page, context: str) -> str:
    """The page's first sentence, and those that bear most on the context."""
    first, *rest = sentences(page)
    own = set(words(page.title))
    asked = " ".join(word for word in words(context) if word not in own)
    return " ".join([first, *(rest[at] for at in sorted(_ranked(rest, asked)[: SENTENCES - 1]))])


def _ranked(texts: Sequence[str], query: str) -> list[int]:
    """BM25+ keeps a term's weight above zero in tiny lists, where Okapi's variant does not."""
    from rank_bm25 import BM25Plus

    if not texts:
        return []
    scores = BM25Plus([words(text) or [""] for text in texts]).get_scores(words(query))
    return sorted(range(len(texts)), key=lambda at: -scores[at])


def contact() -> str:
    return one_line(os.environ.get("CONCEPTAGENT_CONTACT", "").encode("ascii", "ignore").decode())


def user_agent() -> str:
    """Wikimedia wants the operator's own contact in it."""
    return f"conceptagent ({contact() or 'no contact given'})"
