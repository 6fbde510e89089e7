"""Scores a pair of sentences by a graph alone."""

import re
from collections.abc import Iterator, Sequence

from conceptagent.entailment import pyramids
from conceptagent.entailment.events import CONTENT, ROLES, Argument, Event
from conceptagent.entailment.parsing import extract_each
from conceptagent.entailment.pyramids import Pyramid
from conceptagent.entailment.stored import Stored
from conceptagent.entailment.wordnet import wordnet

_EMPTY = {"a", "an", "the", "some", *ROLES}
_WIDEST = {"someone": "person", "somebody": "person", "something": "thing"}


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower())) - _EMPTY


def scores(graph: Stored, pairs: Sequence[tuple[str, str]]) -> list[float]:
    """1 for the same predicate with the same or broader arguments; for an edge, from 0.5 to 1 by
    its BInc; else 0. Each event of the hypothesis must follow, and it may add no other words."""
    texts = list(dict.fromkeys(text for pair in pairs for text in pair))
    parsed = extract_each(texts, spacy_model=graph.settings["parsing"][0])
    events = {
        t: [e for one in own for e in one.events] for t, own in zip(texts, parsed, strict=True)
    }

    def score(premise: str, hypothesis: str) -> float:
        parts = [one.text for event in events[hypothesis] for one in event.arguments]
        parts += [event.text for event in events[hypothesis]]
        if not _words(hypothesis) <= _words(" ".join([premise, *parts])):
            return 0.0
        each = (
            max((value for a in events[premise] for value in _ways(graph, a, b)), default=0.0)
            for b in events[hypothesis]
        )
        return min(each, default=float(premise == hypothesis))

    return [score(*pair) for pair in pairs]


def _ways(graph: Stored, premise: Event, hypothesis: Event) -> Iterator[float]:
    given, slots, wanted = premise.arguments, premise.frame.slots, hypothesis.frame
    fillers = [graph.senses((a.word or "it").split(), premise.verb, a.slot) for a in given]

    def fits(places: Sequence[int]) -> bool:
        pairs = zip(places, hypothesis.arguments, strict=True)
        return all(_covers(wide, given[at], fillers[at], wanted.negated) for at, wide in pairs)

    fewer = {*wanted.slots} <= {*slots} and not wanted.negated
    same = premise.frame == wanted or (premise.frame[:2] == wanted[:2] and fewer)
    if same and fits([slots.index(slot) for slot in wanted.slots]):
        yield 1.0
    for match in graph.matches(premise.frame, fillers):
        for edge in match.edges:
            if edge.frame == wanted and fits([match.kept[at] for at in edge.places]):
                yield 0.5 + edge.score / 2


def _covers(wide: Argument, narrow: Argument, own: Pyramid, negated: bool) -> bool:
    """A phrase is covered by itself with fewer words, and by a bare noun for a broader concept."""
    theirs, ours = _words(wide.text), _words(narrow.text)
    if negated or wide.slot == CONTENT:
        return theirs == ours
    if wide.word.lower() == narrow.word.lower():
        return theirs <= ours
    if len(theirs) != len(wide.word.split()) or not wide.word.islower():
        return False
    senses = wordnet().nouns(_WIDEST.get(wide.word, wide.word))[:1]
    names = {_WIDEST.get(wide.word, wide.word), *(wordnet().chains(one)[0][0] for one in senses)}
    return not names.isdisjoint(pyramids.concepts(own))
