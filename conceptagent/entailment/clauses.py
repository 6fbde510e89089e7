"""Reads a typed clause, such as "X gives Y food", with no parser: the graph knows the verbs.

A parser needs a second to load, and misreads variables and clipped wording.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from conceptagent.entailment.english import DAYS, DENYING, NONE, PARTS, PEOPLE, THINGS, TRANSFERS
from conceptagent.entailment.events import AGENT, PATIENT, RECIPIENT, ROLES, Frame, arranged
from conceptagent.entailment.wordnet import TIME, WordNet, bases

LONGEST_CLAUSE = 60  # Words.

_VARIABLE = re.compile(r"(?i:person|people)?[A-HJ-Z]|[xyz]")
_ARTICLES = frozenset("a an the some any no my your his its our their".split())
_DETERMINERS = _ARTICLES | {"her", "this", "these", "those"}
_BE = frozenset("am is are was were be been being".split())
_NOT = frozenset(["not", "never"])
_HELPERS = _BE | _NOT | {*"do does did has have had will would can could may might must".split()}
_PARTICLES = ("away", "back", "down", "off", "out", "over", "up")
_BEFORE_A_TIME = ("last", "next", "this", "every", "in", "on", "at", "during")
_SPELLINGS = {r"\bwon['’]t": "will not", r"\bcan(not|['’]t)": "can not", r"n['’]t\b": " not"}
_SPELLINGS |= {r"['’]s\b": "", r"\bnot only\b": "", r"\bno longer\b": "not"}

Words = Sequence[str]
Filled = list[tuple[str, Words]]


class Reading(NamedTuple):
    """`doubts` counts what had to be assumed."""

    frame: Frame
    phrases: list[Words]
    doubts: int


def is_variable(word: str) -> bool:
    return bool(_VARIABLE.fullmatch(word))


def tokens(text: str) -> list[str]:
    for pattern, plain in _SPELLINGS.items():
        text = re.sub(pattern, plain, text, flags=re.IGNORECASE)
    return re.findall(r"\w+(?:[-.&]\w+)*(?:(?<=\.\w)\.)?", text)


def core(phrase: Words) -> Words:
    """The words that end in a phrase's core word. A bare variable has none."""
    while "of" in phrase[1:-1]:
        at = phrase.index("of", 1)
        phrase = phrase[at + 1 :] if phrase[at - 1].lower() in PARTS else phrase[:at]
    if not is_variable(phrase[-1]):
        return phrase
    return ["person"] if phrase[-1][1:] else phrase[:-1]


def _timeless(words: Words, lexicon: WordNet) -> Words:
    """Without a closing "yesterday" or "last week"."""
    *_, before, last = ["", "", *words]
    if last.lower() in DAYS:
        return words[:-1]
    timed = last.isdecimal() or lexicon.topic(last) == TIME
    return words[:-2] if timed and before in _BEFORE_A_TIME else words


def readings(
    words: Words, lemmas: Callable[[str], list[str]], lexicon: WordNet
) -> Iterator[Reading]:
    """Every way to take a word as the verb. The graph then says which frame it has."""
    words = _timeless(words, lexicon)
    lower = [word.lower() for word in words]
    for at in range(1, len(words)):
        if lower[at - 1] in _ARTICLES and not is_variable(words[at - 1]):
            continue
        negated, start = not (_NOT | NONE).isdisjoint(lower), at
        if at > 2 and lower[at - 1] == "to":  # "refuses to give"
            start -= 2
            negated ^= not DENYING.isdisjoint([lower[start], *bases(lower[start], "verb", lexicon)])
        while start > 1 and (lower[start - 1] in _HELPERS or lower[start - 1].endswith("ly")):
            start -= 1
        passive = not _BE.isdisjoint(lower[start:at]) and not lower[at].endswith("ing")
        rest = [word for word in words[at + 1 :] if word.lower() not in _NOT]
        helping = lower[at] in _HELPERS and any(map(lemmas, lower[at + 1 : at + 3]))
        for lemma in lemmas(lower[at]):
            for verb, others, parted in _verbs(lemma, rest):
                for filled, doubts in _arguments(verb, words[:start], others, passive):
                    kept = arranged(verb, [slot for slot, _ in filled])
                    frame = Frame(verb, negated, tuple(slot for slot, _ in kept))
                    phrases = [filled[place][1] for _, place in kept]
                    yield Reading(frame, phrases, doubts + helping + parted)


def _verbs(lemma: str, rest: Words) -> Iterator[tuple[str, Words, bool]]:
    """The verb alone, with the next word, and with a closing particle; what then remains; and
    whether a particle was passed over."""
    closing = bool(rest) and rest[-1] in _PARTICLES
    yield lemma, rest, closing
    if rest:
        yield f"{lemma} {rest[0].lower()}", rest[1:], False
    if closing:
        yield f"{lemma} {rest[-1]}", rest[:-1], False


def _arguments(
    verb: str, subject: Words, rest: Words, passive: bool
) -> Iterator[tuple[Filled, int]]:
    marks = [
        at for at, word in enumerate(rest) if word.lower() in ROLES and (word != "of" or not at)
    ]
    obliques: Filled = [
        (AGENT if passive and rest[a].lower() == "by" else rest[a].lower(), rest[a + 1 : b])
        for a, b in pairwise([*marks, len(rest)])
        if b > a + 1
    ]
    objects = rest[: marks[0]] if marks else rest
    patient = [(PATIENT, objects)] if objects else []
    if passive:
        yield [(RECIPIENT if objects else PATIENT, subject), *patient, *obliques], 0
        return
    two = verb in TRANSFERS and all(slot != "to" for slot, _ in obliques)
    cuts = [at for at in range(1, len(objects)) if two and objects[at - 1] not in _ARTICLES]
    clear = [at for at in cuts if _apart(objects[at - 1], objects[at])]
    yield [(AGENT, subject), *patient, *obliques], int(bool(clear))
    for at in clear or cuts[::-1]:
        both = [(RECIPIENT, objects[:at]), (PATIENT, objects[at:])]
        yield [(AGENT, subject), *both, *obliques], int(not clear)


def _apart(before: str, after: str) -> bool:
    """Whether one noun phrase clearly ends between two words."""
    alone = is_variable(before) or before.lower() in (PEOPLE | THINGS) - {"her"}
    named = before.istitle() and after.islower()
    return (alone or named or after.lower() in _DETERMINERS) and "of" not in (before, after)
