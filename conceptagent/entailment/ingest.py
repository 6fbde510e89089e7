"""Step 1 of a build: from the corpus to stored events. Each chunk is one transaction."""

import hashlib
import re
import sqlite3
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice

from conceptagent.entailment import database
from conceptagent.entailment.corpus import chunks
from conceptagent.entailment.database import packed
from conceptagent.entailment.events import CONTENT
from conceptagent.entailment.parsing import Sentence, Simplifier, extract
from conceptagent.entailment.pyramids import pyramid
from conceptagent.entailment.wordnet import wordnet
from conceptagent.entailment.workers import spread
from conceptagent.errors import InputError
from conceptagent.sample import SLOT

CHUNK, SIMPLIFIED_CHUNK = 100_000, 10_000  # Characters.
FEWEST_CHUNKS = 6  # For workers to repay their start.
MENTIONS = 3  # Of a word that WordNet lacks, for the reader.


def ingest(
    db: sqlite3.Connection,
    passages: Iterable[str],
    simplifier: Simplifier | None,
    spacy_model: str,
    workers: int,
    tell: Callable[[str], None],
) -> None:
    """Goes on after the passages that the graph has, if the corpus still begins with them."""
    known, source, seen = database.meta(db), iter(passages), hashlib.sha256()
    count = known.get("passages", 0)
    for passage in islice(source, count):
        seen.update(f"{passage}\n".encode())
    if seen.hexdigest() != known.get("digest", seen.hexdigest()):
        raise InputError("the graph was built from another corpus: add --restart to replace it")
    waiting = deque[list[str]]()

    def sent() -> Iterator[list[str]]:
        for chunk in chunks(source, SIMPLIFIED_CHUNK if simplifier else CHUNK):
            waiting.append(chunk)
            yield chunk

    given = sent()
    first = list(islice(given, FEWEST_CHUNKS))
    job = partial(extract, simplifier=simplifier, spacy_model=spacy_model)
    writer = _Writer(db)
    alone = simplifier or len(first) < FEWEST_CHUNKS
    for sentences in spread(job, chain(first, given), 1 if alone else workers):
        chunk = waiting.popleft()
        count += len(chunk)
        seen.update("".join(f"{passage}\n" for passage in chunk).encode())
        with db:
            for sentence in sentences:
                writer.add(sentence)
            read = known["sentences"] = known.get("sentences", 0) + len(sentences)
            database.note(db, passages=count, digest=seen.hexdigest(), sentences=read, done=False)
        tell(f"Parsed {read:,} sentences")


class _Writer:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db, self._lexicon = db, wordnet()
        rows = db.execute("SELECT word, source, mentions FROM words")
        self._wanted = {
            word: 0 if source == "wordnet" else MENTIONS - mentions.count("\n")
            for word, source, mentions in rows
        }

    def add(self, sentence: Sentence) -> None:
        """An event that takes a clause is no whole predicate without it, and is left out."""
        db = self._db
        events = [one for one in sentence.events if one.arguments[-1].slot != CONTENT]
        if not events and not sentence.simple:
            return
        number = db.execute("INSERT INTO sentences (text) VALUES (?)", (sentence.text,)).lastrowid
        db.executemany("INSERT INTO simple VALUES (?, ?)", [(number, t) for t in sentence.simple])
        for event in events:
            _, _, words, phrases = zip(*event.arguments, strict=True)
            row = (number, event.frame.code, packed(words), packed(phrases))
            db.execute("INSERT INTO events VALUES (?, ?, ?, ?)", row)
            verb = event.verb.partition(" ")[0]
            forms = [(event.form, verb), (verb, verb)]
            db.executemany("INSERT OR IGNORE INTO forms VALUES (?, ?)", forms)
        for word in dict.fromkeys(one.word for event in events for one in event.arguments):
            self._word(word, sentence.text)

    def _word(self, word: str, text: str) -> None:
        if word not in self._wanted:
            own = pyramid(word, self._lexicon)
            self._wanted[word] = 0 if own else MENTIONS
            row = (word, "wordnet", packed(own)) if own else (word, None, None)
            self._db.execute("INSERT INTO words VALUES (?, '', ?, ?)", row)
        if self._wanted[word] > 0 and (at := re.search(rf"(?i)(?<!\w){re.escape(word)}\w*", text)):
            self._wanted[word] -= 1
            mention = f"{text[: at.start()][-200:]}{SLOT}{text[at.end() :][:200]}\n"
            self._db.execute(
                "UPDATE words SET mentions = mentions || ? WHERE word = ?", (mention, word)
            )
