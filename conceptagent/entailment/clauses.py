"""Reads a typed clause, such as "X gives Y food", with no parser: the graph knows the verbs.

A parser needs a second to load, and misreads variables and clipped wording.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from conceptagent.entailment.events import (
    AGENT,
    PATIENT,
    PEOPLE,
    RECIPIENT,
    ROLES,
    THINGS,
    Frame,
    arranged,
)

LONGEST_CLAUSE = 60  # Words.

_VARIABLE = re.compile(r"(?i:person|people)?[XYZ]|[xyz]")
_DETERMINERS = frozenset(
    [
        "a",
        "an",
        "the",
        "some",
        "any",
        "no",
        "my",
        "your",
        "his",
        "her",
        "its",
        "our",
        "their",
        "this",
        "these",
        "those",
    ]
)
_BE = frozenset(["am", "is", "are", "was", "were", "be", "been", "being"])
_NOT = ("not", "never")
_HELPERS = _BE | {
    *[
        "do",
        "does",
        "did",
        "has",
        "have",
        "had",
        "will",
        "would",
        "can",
        "could",
        "may",
        "might",
        "must",
        "should",
    ],
    *_NOT,
}

Words = Sequence[str]


class Reading(NamedTuple):
    """`doubts` counts what had to be assumed."""

    frame: Frame
    phrases: list[Words]
    doubts: int


def is_variable(word: str) -> bool:
    return bool(_VARIABLE.fullmatch(word))


def tokens(text: str) -> list[str]:
    text = re.sub(r"(?i)\bwon['’]t", "will not", re.sub(r"(?i)\bcan(not|['’]t)", "can not", text))
    return re.findall(
        r"\w+(?:[-.&]\w+)*(?:(?<=\.\w)\.)?",
        re.sub(r"n['’]t\b", " not", re.sub(r"['’]s\b", "", text)),
    )


def readings(words: Words, lemmas: Callable[[str], list[str]]) -> Iterator[Reading]:
    """Every way to take a word as the verb. The graph then says which frame it has."""
    lower = [word.lower() for word in words]
    for at in range(1, len(words)):
        if lower[at - 1] in _DETERMINERS - {"this", "these", "those"}:
            continue
        start = at
        while start > 1 and (lower[start - 1] in _HELPERS or lower[start - 1].endswith("ly")):
            start -= 1
        helpers, rest = lower[start:at], lower[at + 1 :]
        negated = any(word in _NOT or word == "no" for word in lower)
        passive = bool(_BE.intersection(helpers)) and not lower[at].endswith("ing")
        skipped = int(rest[:1] == ["not"])
        for lemma in lemmas(lower[at]):
            for joined in range(skipped, min(skipped + 2, len(rest) + 1)):
                verb = " ".join([lemma, *rest[skipped:joined]])
                for filled, doubts in _arguments(words[:start], words[at + 1 + joined :], passive):
                    kept = arranged(verb, [slot for slot, _ in filled])
                    frame = Frame(verb, negated, tuple(slot for slot, _ in kept))
                    helping = lower[at] in _HELPERS and bool(rest) and any(map(lemmas, rest[:2]))
                    yield Reading(frame, [filled[place][1] for _, place in kept], doubts + helping)


def _arguments(
    subject: Words, rest: Words, passive: bool
) -> Iterator[tuple[list[tuple[str, Words]], int]]:
    marks = [
        at for at, word in enumerate(rest) if word.lower() in ROLES and (word != "of" or not at)
    ]
    obliques = [
        (AGENT if passive and rest[a].lower() == "by" else rest[a].lower(), rest[a + 1 : b])
        for a, b in pairwise([*marks, len(rest)])
        if b > a + 1
    ]
    objects = rest[: marks[0]] if marks else rest
    if passive:
        first = [(RECIPIENT, subject), (PATIENT, objects)] if objects else [(PATIENT, subject)]
        yield first + obliques, 0
        return
    cuts = [
        at for at in range(1, len(objects)) if objects[at - 1].lower() not in _DETERMINERS - {"her"}
    ]
    clear = [at for at in cuts if _parts(objects[at - 1], objects[at])]
    yield (
        [(AGENT, subject), *([(PATIENT, objects)] if objects else []), *obliques],
        int(bool(clear)),
    )
    for at in clear[::-1] or cuts:
        two = [(RECIPIENT, objects[:at]), (PATIENT, objects[at:])]
        yield [(AGENT, subject), *two, *obliques], int(not clear)


def _parts(before: str, after: str) -> bool:
    """Whether one noun phrase clearly ends between two words."""
    alone = is_variable(before) or before.lower() in (PEOPLE | THINGS) - {"her"}
    named = before.istitle() and after.islower()
    return (alone or named or after.lower() in _DETERMINERS) and "of" not in (before, after)
