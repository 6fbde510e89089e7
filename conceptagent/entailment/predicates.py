"""The stored events, gathered into each frame's distinct argument tuples."""

import json
import sqlite3
from collections import Counter, defaultdict
from functools import cache

from conceptagent.entailment.events import Frame

# "X depends" is only ever a part of "X depends on Y", and no predicate of its own.
LEAST_WHOLE = 0.2

Phrases = tuple[str, ...]


class Predicate:
    """`seen` has the first sentence of each tuple, and `words` each slot's core words."""

    def __init__(self, frame: Frame, seen: dict[Phrases, int], word_of: dict[str, str]) -> None:
        self.frame, self.seen, self.tuples = frame, seen, list(seen)
        self.words = [[word_of[phrase] for phrase in own] for own in zip(*seen, strict=True)]


def predicates(db: sqlite3.Connection) -> list[Predicate]:
    """An event counts for its frame, and for those that follow by leaving arguments out."""
    seen, word_of = defaultdict[Frame, dict[Phrases, int]](dict), dict[str, str]()
    parts, single = cache(lambda code: [*Frame.of(code).parts()]), dict[str, str]()
    codes = Counter[str]()
    for sentence, code, words, texts in db.execute("SELECT * FROM events ORDER BY rowid"):
        codes[code] += 1
        phrases = [single.setdefault(text, text) for text in json.loads(texts)]
        for phrase, word in zip(phrases, json.loads(words), strict=True):
            word_of.setdefault(phrase, word)
        for frame, places in parts(code):
            seen[frame].setdefault(tuple(phrases[at] for at in places), sentence)
    every = Counter[Frame]()
    for code, count in codes.items():
        every.update({frame: count for frame, _ in parts(code)})
    return [
        Predicate(frame, own, word_of)
        for frame, own in sorted(seen.items())
        if codes[frame.code] >= LEAST_WHOLE * every[frame] or frame.slots[1:] and codes[frame.code]
    ]
