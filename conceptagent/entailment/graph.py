"""A built graph, and what it says follows from an event."""

import json
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from conceptagent.entailment import clauses, database, pyramids, wordnet
from conceptagent.entailment.events import Frame
from conceptagent.errors import InputError

VARIABLES = "XYZ"


class Evidence(BaseModel):
    premise: str
    hypothesis: str


class Entailment(BaseModel):
    """`score` is BInc, and `support` the number of argument tuples that the two share."""

    hypothesis: str
    score: float
    support: int
    evidence: list[Evidence]


class Level(BaseModel):
    """The event under one constraint: a concept for each argument."""

    premise: str
    concepts: list[str]
    entailments: list[Entailment]


class Answer(BaseModel):
    """`levels` run from the most specific to the most general. `abstractions` has, for each
    argument, the concepts that its noun edges lead to."""

    event: str
    predicate: str | None
    abstractions: dict[str, list[str]]
    levels: list[Level]


def typed(frame: Frame, concepts: Sequence[str], names: Sequence[str] = VARIABLES) -> str:
    return frame.worded(
        [f"{concept} {name}" for concept, name in zip(concepts, names, strict=False)]
    )


class Graph:
    """Reads a graph's file. Close it, or use it in a `with`."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        self._lexicon = wordnet.wordnet() if wordnet.folder() else None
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

    def counts(self) -> dict[str, int]:
        tables = ("events", "words", "nodes", "verb_edges", "noun_edges")
        sizes = {name: next(self.rows(f"SELECT count(*) FROM {name}"))[0] for name in tables}
        return {"sentences": self.settings["sentences"], **sizes}

    def query(self, event: str, top: int = 10) -> Answer:
        """At most `top` levels, each with at most `top` entailments."""
        if top < 1:
            raise InputError("--top is at least 1")
        if len(event) > 10_000 or len(clauses.tokens(event)) > clauses.LONGEST_CLAUSE:
            raise InputError(f"a query is one clause of at most {clauses.LONGEST_CLAUSE} words")
        if not (reading := self._read(event)):
            return Answer(event=event, predicate=None, abstractions={}, levels=[])
        whole, found = reading.frame, [self._pyramid(words) for words in reading.phrases]
        names = self._names(reading.phrases)
        levels = []
        for frame, kept, (number, concepts, size) in self._matching(whole, found):
            edges = self._edges(number, top)
            rank = (-max(edge[2] for edge in edges), -size)
            levels.append((rank, size, frame, concepts, [names[at] for at in kept], edges))
        best = sorted(sorted(levels, key=lambda one: one[0])[:top], key=lambda one: one[1])
        return Answer(
            event=event,
            predicate=whole.worded(names),
            abstractions={
                name: self._abstractions(whole, at, own)
                for at, (name, own) in enumerate(zip(names, found, strict=True))
                if own and not whole.negated
            },
            levels=[self._level(*one[2:]) for one in best],
        )

    def score(self, premise: str, hypothesis: str) -> float:
        """The best edge's BInc; 1 for the same predicate with as broad arguments; else 0."""
        a, b = self._read(premise), self._read(hypothesis)
        if not a or not b:
            return 0.0
        found, wanted = ([self._pyramid(words) for words in one.phrases] for one in (a, b))

        def fits(places: Sequence[int]) -> bool:
            return all(
                [*map(str.lower, a.phrases[at][-1:])] == [*map(str.lower, words[-1:])]
                or (
                    not b.frame.negated
                    and any(chain[0] in pyramids.concepts(found[at]) for chain in own)
                )
                for at, words, own in zip(places, b.phrases, wanted, strict=True)
            )

        scores = [1.0 for frame, kept in a.frame.parts() if frame == b.frame and fits(kept)]
        for _, kept, (number, *_) in self._matching(a.frame, found):
            scores += [
                score
                for code, places, score, *_ in self._edges(number, -1)
                if code == b.frame.code and fits([kept[at] for at in json.loads(places)])
            ]
        return max(scores, default=0.0)

    def score_many(self, pairs: Iterable[Sequence[Any]]) -> list[float]:
        return [self.score(premise, hypothesis) for premise, hypothesis, *_ in pairs]

    def _read(self, text: str) -> clauses.Reading | None:
        if len(words := clauses.tokens(text[:10_000])) > clauses.LONGEST_CLAUSE:
            return None

        def size(frame: Frame) -> int:
            sizes = self.rows("SELECT size FROM frames WHERE frame = ?", frame.code)
            return int(next(sizes, [0])[0])

        def rank(one: clauses.Reading) -> tuple[int, ...]:
            """The fullest frame that the corpus has, a particle counting as an argument."""
            known = ((len(part.slots), size(part)) for part, _ in one.frame.parts())
            slots, count = next((pair for pair in known if pair[1]), (0, 0))
            return count > 0, -one.doubts, slots + one.frame.verb.count(" "), count

        best = max(clauses.readings(words, self._lemmas), key=rank, default=None)
        return best if best and rank(best)[0] else None

    def _lemmas(self, form: str) -> list[str]:
        """The graph's verbs that a word can be a form of."""
        query = "SELECT verb FROM forms WHERE form = ?"
        seen = {verb for (verb,) in self.rows(query, form)}
        bases = wordnet.bases(form, "verb", self._lexicon)
        return sorted(seen | {base for base in bases if (base,) in [*self.rows(query, base)]})

    def _pyramid(self, words: Sequence[str]) -> pyramids.Pyramid:
        """Empty for a variable, and for a word that neither the graph nor WordNet has."""
        words = list(words[: words.index("of")] if "of" in words[1:] else words)
        if clauses.is_variable(words[-1]):
            words[-1:] = ["person"] if len(words[-1]) > 1 else []
        for start in range(len(words)):
            text = " ".join(words[start:])
            spellings = [
                *dict.fromkeys(
                    [text, text.lower(), *wordnet.bases(text.lower(), "noun", self._lexicon)]
                )
            ]
            for word in spellings:
                for (packed,) in self.rows("SELECT pyramid FROM words WHERE word = ?", word):
                    return [tuple(chain) for chain in json.loads(packed)]
            for word in spellings[: 1 if text.istitle() else None]:
                if self._lexicon and (own := pyramids.pyramid(word, self._lexicon)):
                    return own
        return []

    @staticmethod
    def _names(phrases: Sequence[Sequence[str]]) -> list[str]:
        """The user's variables, and unused ones for the other arguments."""
        own = [words[-1][-1].upper() if clauses.is_variable(words[-1]) else "" for words in phrases]
        free = (name for name in VARIABLES if name not in own)
        return [name or next(free) for name in own]

    def _matching(
        self, whole: Frame, found: Sequence[pyramids.Pyramid]
    ) -> Iterator[tuple[Frame, tuple[int, ...], tuple[int, list[str], int]]]:
        """The nodes with edges whose constraints the arguments meet."""
        fillers = [pyramids.concepts(own) for own in found]
        query = "SELECT id, concepts, size FROM nodes WHERE frame = ? AND entails = 1"
        for frame, kept in whole.parts():
            for number, packed, size in self.rows(query, frame.code):
                concepts = json.loads(packed)
                pairs = zip(kept, concepts, strict=True)
                if all(not fillers[at] or name in fillers[at] for at, name in pairs):
                    yield frame, kept, (number, concepts, size)

    def _edges(self, node: int, most: int) -> list[Any]:
        query = """SELECT frame, places, score, support, evidence FROM verb_edges
                   WHERE premise = ? ORDER BY score DESC, support DESC, frame LIMIT ?"""
        return list(self.rows(query, node, most))

    def _abstractions(self, frame: Frame, at: int, own: pyramids.Pyramid) -> list[str]:
        """Along the sense whose concepts were most often selected in this role."""
        query = "SELECT count(*) FROM selections WHERE verb = ? AND slot = ? AND concept = ?"
        counts = {
            name: next(self.rows(query, frame.verb, frame.slots[at], name))[0]
            for name in pyramids.concepts(own)
        }
        chain = max(own, key=lambda chain: sum(counts[name] for name in chain))
        return [
            name for name in chain if counts[name] or name in (chain[0], *pyramids.BROAD, chain[-1])
        ]

    def _level(
        self, frame: Frame, concepts: list[str], names: list[str], edges: list[Any]
    ) -> Level:
        entailments = [
            Entailment(
                hypothesis=Frame.of(code).worded([names[at] for at in json.loads(places)]),
                score=score,
                support=support,
                evidence=[
                    Evidence(premise=self.sentence(a), hypothesis=self.sentence(b))
                    for _, a, b in json.loads(evidence)
                ],
            )
            for code, places, score, support, evidence in edges
        ]
        return Level(
            premise=typed(frame, concepts, names), concepts=concepts, entailments=entailments
        )

    def sentence(self, number: int) -> str:
        return str(next(self.rows("SELECT text FROM sentences WHERE id = ?", number))[0])
