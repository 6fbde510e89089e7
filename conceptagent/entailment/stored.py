"""Reads a finished graph's file."""

import json
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

from conceptagent.entailment import database, pyramids
from conceptagent.entailment.events import Frame
from conceptagent.entailment.pyramids import Pyramid
from conceptagent.entailment.wordnet import TOP, bases, wordnet
from conceptagent.errors import InputError

COMMON_CHAINS = 3  # Of a word that is new to a role, those that its company may choose from.

_ANY_NAME: Pyramid = [(name, TOP) for name in ("person", "organization", "location")]


class StoredEdge(NamedTuple):
    frame: Frame
    places: list[int]
    score: float
    support: int
    evidence: str


class Match(NamedTuple):
    """A node that an event belongs to. `kept` are the event's slots that its frame has."""

    frame: Frame
    kept: tuple[int, ...]
    concepts: list[str]
    size: int
    edges: list[StoredEdge]


class Stored:
    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        self._db = database.connect(self.path)
        try:
            with database.guarded(self.path):
                self.settings = database.meta(self._db)
            if not self.settings.get("done"):
                raise InputError(f"{path} is unfinished: run the same `graph build` again")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def rows(self, query: str, *values: object) -> Iterator[Any]:
        with database.guarded(self.path):
            yield from self._db.execute(query, values)

    def value(self, query: str, *values: object) -> Any:
        """The first row's first cell, or None."""
        return next(self.rows(query, *values), [None])[0]

    def counts(self) -> dict[str, int]:
        tables = ("events", "words", "nodes", "verb_edges", "noun_edges")
        sizes = {name: self.value(f"SELECT count(*) FROM {name}") for name in tables}
        return {"sentences": self.settings["sentences"], **sizes}

    def sentence(self, number: int) -> str:
        return str(self.value("SELECT text FROM sentences WHERE id = ?", number))

    def _pyramid(self, words: Sequence[str]) -> Pyramid:
        """That of the longest ending of a phrase that the graph or WordNet has."""
        lexicon, query = wordnet(), "SELECT word, source, pyramid FROM words WHERE word = ?"
        for start in range(len(words)):
            name = (text := " ".join(words[start:])).istitle()
            spellings = [
                *dict.fromkeys([text, text.lower(), *bases(text.lower(), "noun", lexicon)])
            ]
            rows = [row for word in spellings for row in self.rows(query, word)]
            # A plural that the parse left as it was has only the reader's guess.
            sure = [
                packed for word, source, packed in rows if source == "wordnet" or not word.islower()
            ]
            listed = (pyramids.pyramid(word, lexicon) for word in spellings[: 1 if name else None])
            if not sure and (own := next(filter(None, listed), None)):
                return own
            if rows:
                return [tuple(chain) for chain in json.loads(sure[0] if sure else rows[0][2])]
        return _ANY_NAME if words[-1][0].isupper() else [(TOP,)]

    def senses(self, words: Sequence[str], verb: str, slot: str) -> Pyramid:
        """The commonest sense of a phrase, after the one that this role's words favour."""
        if (own := self._pyramid(words)) is _ANY_NAME:
            return own
        query = "SELECT count(*) FROM selections WHERE verb = ? AND slot = ? AND concept = ?"
        common = own[:COMMON_CHAINS]
        counts = {name: self.value(query, verb, slot, name) for name in pyramids.telling(common)}
        favoured = max(common, key=lambda chain: sum(counts.get(name, 0) for name in chain))
        return [favoured, own[0]]

    def matches(self, whole: Frame, fillers: Sequence[Pyramid]) -> Iterator[Match]:
        """The nodes with edges whose constraints the arguments meet. An empty filler meets any."""
        allowed = [pyramids.concepts(own) for own in fillers]
        query = "SELECT id, concepts, size FROM nodes WHERE frame = ? AND entails = 1"
        for frame, kept in whole.parts():
            for number, packed, size in self.rows(query, frame.code):
                pairs = zip(kept, concepts := json.loads(packed), strict=True)
                if all(not allowed[at] or name in allowed[at] for at, name in pairs):
                    yield Match(frame, kept, concepts, size, self._edges(number))

    def _edges(self, node: int) -> list[StoredEdge]:
        query = """SELECT frame, places, score, support, evidence FROM verb_edges
                   WHERE premise = ? ORDER BY score DESC, support DESC, frame"""
        rows = self.rows(query, node)
        return [
            StoredEdge(Frame.of(code), json.loads(places), *rest) for code, places, *rest in rows
        ]
