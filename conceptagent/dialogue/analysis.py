"""The three stages' answers for a dialogue, and how they enter its map."""

from typing import NamedTuple

from conceptagent.dialogue.aif import RELATIONS, Map
from conceptagent.dialogue.scoring import Pair, relation_labels
from conceptagent.dialogue.turns import Dialogue, Transition

USUAL_FORCE = {"RA": "Arguing", "CA": "Disagreeing", "MA": "Restating"}


class Kind(NamedTuple):
    """A relation is `forward` when the earlier proposition is its premise."""

    type: str
    forward: bool

    def pair(self, dialogue: Dialogue, transition: Transition) -> Pair:
        """The premise and the conclusion."""
        a, b = (str(dialogue.turns[at].proposition) for at in (transition.first, transition.second))
        return (a, b) if self.forward else (b, a)


KINDS = [None, *(Kind(name, forward) for name in RELATIONS for forward in (False, True))]


class Link(NamedTuple):
    transition: Transition
    kind: Kind
    force: str


class Analysis(NamedTuple):
    """`forces` has an illocution for each turn that carries a proposition."""

    forces: dict[int, str]
    links: list[Link]


def completed(source: Map, dialogue: Dialogue, analysis: Analysis) -> Map:
    """A copy with the analysis added. What the map already says stands."""
    result = source.marked()
    for at, force in analysis.forces.items():
        turn = dialogue.turns[at]
        if turn.anchor != turn.id and not source.targets(turn.id, "YA"):
            result.add("YA", "Asserting", turn.id, turn.anchor)
        if not any(source.targets(key, "I") for key in source.targets(turn.anchor, "YA")):
            result.add("YA", force, turn.anchor, turn.proposition)
    related = set(map(frozenset, relation_labels(source)))
    for transition, kind, force in analysis.links:
        pair = kind.pair(dialogue, transition)
        if frozenset(pair) not in related and not source.targets(transition.id, "YA"):
            related.add(frozenset(pair))
            result.add(
                "YA", force, transition.id, result.add(kind.type, RELATIONS[kind.type], *pair)
            )
    return result
