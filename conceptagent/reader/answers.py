"""Chooses the reader's answer: a label, or the most specific concept that is well supported."""

from functools import cache
from typing import NamedTuple

import numpy as np

from conceptagent.reader.anchors import Anchored
from conceptagent.reader.concepts import ROOT, hierarchy
from conceptagent.reader.network import table
from conceptagent.reader.reading import Doubles, Reading, with_kinds

ALTERNATIVES = 4
BOLDNESS = 0.4  # A concept ten times as rare is worth 2.5 times as much.
FLOOR = 0.015  # Rarity beyond this share earns nothing more.
GROUPING = 0.8  # The worth of a heading such as "body of water", against an everyday word.


class Guess(NamedTuple):
    concept: str
    confidence: float


@cache
def _worth() -> Doubles:
    """A rarer concept says more, so it may be the answer at a lower probability."""
    tree, prior = hierarchy(), table("prior").astype(np.float64)
    worth = (with_kinds(prior[None])[0] + FLOOR) ** -BOLDNESS
    parents = {lineage[1] for lineage in tree.lineages if lineage[1:]}
    worth[[at for at in parents if " " in tree.names[at]]] *= GROUPING
    worth[ROOT] = 0
    return np.asarray(worth)


def guesses(reading: Reading, labels: Anchored | None) -> list[list[Guess]]:
    """For each slot, the answer and then its alternatives."""
    return _open(reading) if labels is None else _labelled(reading, labels)


def _labelled(reading: Reading, labels: Anchored) -> list[list[Guess]]:
    names, unreadable = labels.labels.names, reading.concepts[:, ROOT, None]
    shares = labels.shares(reading) * (1 - unreadable) + unreadable / len(names)
    best = _highest(shares, ALTERNATIVES + 1)
    sure = np.take_along_axis(shares, best, 1).round(4).tolist()
    return [
        [Guess(names[at], share) for at, share in zip(*row, strict=True)]
        for row in zip(best.tolist(), sure, strict=True)
    ]


def _open(reading: Reading) -> list[list[Guess]]:
    tree = hierarchy()
    best = _highest(reading.kinds * _worth(), ALTERNATIVES + 8)
    sure = np.take_along_axis(reading.kinds, best, 1).round(4).tolist()
    found = []
    for concepts, shares in zip(best.tolist(), sure, strict=True):
        implied = tree.lineages[concepts[0]]
        others = [(s, at) for at, s in zip(concepts, shares, strict=True) if at not in implied]
        chosen = [(shares[0], concepts[0]), *sorted(others[:ALTERNATIVES], reverse=True)]
        found.append([Guess(tree.names[at], share) for share, at in chosen])
    return found


def _highest(scores: Doubles, count: int) -> np.ndarray:
    count = min(count, scores.shape[1])
    some = np.argpartition(-scores, count - 1, 1)[:, :count]
    order = np.argsort(-np.take_along_axis(scores, some, 1), 1, kind="stable")
    return np.take_along_axis(some, order, 1)
