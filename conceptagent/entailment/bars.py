"""How much evidence a pair of predicates needs for an edge.

In a corpus of modest size few true pairs reach the paper's BInc of 0.9, and many that do are there
by chance. So the bar is low where WordNet links the two verbs, and elsewhere starts at 0.9
and falls as the two share more.
"""

import math
from functools import cache
from typing import NamedTuple

from conceptagent.entailment.events import AGENT, CORE, PATIENT, Frame
from conceptagent.entailment.wordnet import WordNet

THRESHOLD, LOWEST, LINKED, LINKED_ALONE, SUPPORT = 0.9, 0.35, 0.02, 0.1, 3
ALONE = 3  # Two verbs share single words by chance far more often than pairs of words.
SENSES = 3  # Rarer senses join nearly any two common verbs.

_EMPTY = ("act", "be", "become", "change", "do", "go", "move", "turn")

Places = tuple[int, ...]


class Bar(NamedTuple):
    """The score to exceed is `highest` at the least support, and falls towards `lowest` as the
    support rises. `share` is the part of a better level's rate of agreement that the events
    outside it must reach."""

    highest: float
    lowest: float
    support: int
    share: float

    def score(self, support: int) -> float:
        return max(self.lowest, self.highest * math.sqrt(self.support / support))


class Bars:
    """A `threshold` is for every pair alike."""

    def __init__(self, lexicon: WordNet, threshold: float | None, support: int) -> None:
        self._lexicon, self._threshold, self.support = lexicon, threshold, support
        self._senses, self._opposed = cache(self._reached), cache(self._are_opposed)

    def between(self, premise: Frame, places: Places, hypothesis: Frame) -> Bar | None:
        """None for a pair that is trivial, or can be no entailment."""
        slots, alone = tuple(premise.slots[at] for at in places), len(places) == 1
        if premise.negated != hypothesis.negated or hypothesis == premise._replace(slots=slots):
            return None
        if self._linked(premise, slots, hypothesis):
            if any({*kept} >= {*places} for _, kept in [*premise.parts()][1:]):
                return None  # The premise without its other arguments has this edge.
            score = LINKED_ALONE if alone else LINKED
            bar = Bar(score, score, self.support, 0.1)
        elif slots == hypothesis.slots and self._opposed(premise.verb, hypothesis.verb):
            return None
        elif (
            premise.verb == hypothesis.verb
            and not {*CORE} & {*(slots[1:] + hypothesis.slots[1:])}
            and slots[0] == hypothesis.slots[0]
        ):
            return None  # Prices rise from and to the same figures.
        else:
            bar = Bar(THRESHOLD, LOWEST, self.support * (ALONE if alone else 1), 0.5)
        if self._threshold is None:
            return bar
        return bar._replace(highest=self._threshold, lowest=self._threshold)

    def _reached(self, verb: str, sign: str = "") -> frozenset[int]:
        """The verb's common senses, or those that their pointers of one kind lead to."""
        own = self._lexicon.numbers(verb, "verb")[:SENSES]
        linked = (n for one in own for n in self._lexicon.sense(one, "verb").linked(sign))
        return frozenset(linked if sign else own)

    def _with_broader(self, verb: str) -> frozenset[int]:
        return self._senses(verb) | self._senses(verb, "@")

    def _linked(self, premise: Frame, slots: tuple[str, ...], hypothesis: Frame) -> bool:
        """A synonym or a broader verb in the same roles, or the effect of a cause."""
        first, second = premise.verb, hypothesis.verb
        if premise.negated:
            first, second = second, first
        if second in _EMPTY:
            return False
        if slots == hypothesis.slots:
            whole = {AGENT, PATIENT}.intersection(premise.slots) <= {*slots}
            return whole and not self._senses(second).isdisjoint(self._with_broader(first))
        turned = (slots[0], hypothesis.slots[0]) == (PATIENT, AGENT) and not premise.negated
        rest = slots[1:] == hypothesis.slots[1:] and not {*slots[1:]} & {*CORE}
        return turned and rest and not self._senses(second).isdisjoint(self._senses(first, ">"))

    def _are_opposed(self, first: str, second: str) -> bool:
        """Rising and falling take the same arguments. So do their kinds, climbing and dropping."""
        return any(
            not self._with_broader(b).isdisjoint(self._lexicon.sense(one, "verb").linked("!"))
            for a, b in ((first, second), (second, first))
            for one in self._with_broader(a)
        )
