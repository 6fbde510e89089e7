"""What a graph says follows from a typed clause."""

import json
from collections.abc import Iterable, Sequence
from functools import partial

from pydantic import BaseModel

from conceptagent.entailment import clauses
from conceptagent.entailment.clauses import Reading
from conceptagent.entailment.events import VARIABLES, Frame
from conceptagent.entailment.pyramids import BROAD, Pyramid
from conceptagent.entailment.stored import Match, Stored
from conceptagent.entailment.wordnet import TOP, bases, wordnet
from conceptagent.errors import InputError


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
    argument, its own concept and the broader ones."""

    event: str
    predicate: str | None
    abstractions: dict[str, list[str]]
    levels: list[Level]


def answer(graph: Stored, event: str, top: int) -> Answer:
    if top < 1:
        raise InputError("--top is at least 1")
    if len(event) > 10_000 or len(words := clauses.tokens(event)) > clauses.LONGEST_CLAUSE:
        raise InputError(f"a query is one clause of at most {clauses.LONGEST_CLAUSE} words")
    if not (reading := _read(graph, words)):
        return Answer(event=event, predicate=None, abstractions={}, levels=[])
    frame, names = reading.frame, _names(reading.phrases)
    fillers = [
        graph.senses(core, frame.verb, slot) if (core := clauses.core(phrase)) else []
        for phrase, slot in zip(reading.phrases, frame.slots, strict=True)
    ]
    shown = _worth_showing(graph.matches(frame, fillers), fillers)[:top]
    return Answer(
        event=event,
        predicate=frame.worded(names),
        abstractions={
            name: [one for one in own[0] if one in (own[0][0], *BROAD, TOP)]
            for name, own in zip(names, fillers, strict=True)
            if own and not frame.negated
        },
        levels=[_level(graph, match, names, top) for match in reversed(shown)],
    )


def _read(graph: Stored, words: Sequence[str]) -> Reading | None:
    def size(frame: Frame) -> int:
        return int(graph.value("SELECT size FROM frames WHERE frame = ?", frame.code) or 0)

    def rank(one: Reading) -> tuple[int, ...]:
        """The fullest frame that the corpus has, a particle counting as an argument."""
        known = ((len(part.slots), size(part)) for part, _ in one.frame.parts())
        slots, count = next((pair for pair in known if pair[1]), (0, 0))
        return count > 0, -one.doubts, slots + one.frame.verb.count(" "), count

    best = max(clauses.readings(words, partial(_lemmas, graph), wordnet()), key=rank, default=None)
    return best if best and rank(best)[0] else None


def _lemmas(graph: Stored, form: str) -> list[str]:
    """The graph's verbs that a word can be a form of."""
    query = "SELECT verb FROM forms WHERE form = ?"
    guessed = (one for one in bases(form, "verb", wordnet()) if (one,) in [*graph.rows(query, one)])
    return sorted({*guessed, *(verb for (verb,) in graph.rows(query, form))})


def _names(phrases: Sequence[Sequence[str]]) -> list[str]:
    """The user's variables, and unused ones for the other arguments."""
    own = [words[-1][-1].upper() if clauses.is_variable(words[-1]) else "" for words in phrases]
    free = (name for name in VARIABLES if name not in own)
    return [name or next(free) for name in own]


def _worth_showing(matches: Iterable[Match], fillers: Sequence[Pyramid]) -> list[Match]:
    """The widest first. A level that narrows a variable must add an entailment to those above."""
    shown, said = [], set[object]()
    for match in sorted(matches, key=lambda one: (-one.size, one.concepts)):
        own = {(edge.frame, *(match.kept[at] for at in edge.places)) for edge in match.edges}
        pairs = zip(match.kept, match.concepts, strict=True)
        if own - said or all(fillers[at] or name == TOP for at, name in pairs):
            said |= own
            shown.append(match)
    return shown


def _level(graph: Stored, match: Match, names: Sequence[str], top: int) -> Level:
    own = [names[at] for at in match.kept]
    entailments = [
        Entailment(
            hypothesis=edge.frame.worded([own[at] for at in edge.places]),
            score=edge.score,
            support=edge.support,
            evidence=[
                Evidence(premise=graph.sentence(a), hypothesis=graph.sentence(b))
                for _, a, b in json.loads(edge.evidence)
            ],
        )
        for edge in match.edges[:top]
    ]
    premise = match.frame.typed(match.concepts, own)
    return Level(premise=premise, concepts=match.concepts, entailments=entailments)
