"""Step 2 of a build: a first concept for each word that WordNet lacks."""

import re
import sqlite3
from collections.abc import Callable, Iterable

from conceptagent.agent import Agent
from conceptagent.entailment import wikidata
from conceptagent.entailment.database import packed
from conceptagent.entailment.pyramids import under
from conceptagent.entailment.wordnet import TOP, wordnet
from conceptagent.reader.anchors import path

AT_ONCE = 4096

_NAME = re.compile(r"(?!.*\d{4})[^\W\d_][\w .&'’-]{0,80}")  # Addresses and long numbers stay here.


def name_unknown(
    db: sqlite3.Connection, ask_wikidata: bool, cache: bool, tell: Callable[[str], None]
) -> None:
    """The reader answers for what Wikidata lacks, or for all when Wikidata is not asked."""
    lexicon = wordnet()

    def keep(source: str, paths: Iterable[tuple[str, Iterable[str]]]) -> None:
        found = ((word, under([*names], lexicon)) for word, names in paths)
        rows = [
            (source, packed(own), w) for w, own in found if source == "reader" or own != [(TOP,)]
        ]
        with db:
            db.executemany("UPDATE words SET source = ?, pyramid = ? WHERE word = ?", rows)

    if ask_wikidata:
        unknown = db.execute("SELECT word FROM words WHERE source IS NOT 'wordnet'")
        words = [word for (word,) in unknown if _NAME.fullmatch(word)]
        tell(f"Asking Wikidata about {len(words):,} words")
        keep(
            "wikidata", ((word, [*path(kind), kind]) for word, kind in wikidata.kinds(words, cache))
        )
    else:
        with db:
            db.execute("UPDATE words SET source = NULL WHERE source = 'wikidata'")
    rows = db.execute("SELECT word, mentions FROM words WHERE source IS NULL").fetchall()
    for at in range(0, len(rows), AT_ONCE):
        some, mentions = zip(*rows[at : at + AT_ONCE], strict=True)
        results = Agent(method="reader").solve_many(mentions)
        keep("reader", ((word, one.path) for word, one in zip(some, results, strict=True)))
        tell(f"Read {at + len(some):,} of the {len(rows):,} words that WordNet lacks")
