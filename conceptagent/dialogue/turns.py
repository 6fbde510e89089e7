"""Who said what, in which order, and which proposition it carries.

Only texts and transitions are read: no id, no place in the file, no timestamp.
"""

from typing import NamedTuple

from conceptagent.dialogue.aif import Map
from conceptagent.dialogue.anchoring import anchors, aside, said
from conceptagent.dialogue.ordering import in_order, steps


class Turn(NamedTuple):
    """`anchor` is the locution that carries the proposition: this one, or one that it reports."""

    id: str
    speaker: str
    words: str
    anchor: str
    proposition: str | None
    claim: str


class Transition(NamedTuple):
    """`first` and `second` are places among the turns."""

    id: str
    first: int
    second: int


class Dialogue(NamedTuple):
    turns: list[Turn]
    transitions: list[Transition]

    def candidates(self) -> list[Transition]:
        """The transitions whose propositions may be related, each pair of turns once."""
        found: dict[frozenset[int], Transition] = {}
        for one in self.transitions:
            ends = {self.turns[at].proposition for at in (one.first, one.second)}
            if len(ends - {None}) == 2:
                found.setdefault(frozenset((one.first, one.second)), one)
        return list(found.values())


def dialogue(source: Map) -> Dialogue:
    spoken = in_order(source)
    others = aside(source, spoken)
    reports, carried = anchors(source, spoken, others)
    reported, turns = set(reports.values()), []
    for key in [*spoken, *(key for key in others if key in carried and key not in reported)]:
        proposition = carried.get(anchor := reports.get(key, key))
        claim = "" if proposition is None else source.text(proposition)
        speaker, own = said(source.text(key))
        turns.append(Turn(key, speaker.casefold(), own, anchor, proposition, claim))
    places = {turn.id: at for at, turn in enumerate(turns)}
    transitions = [Transition(key, places[a], places[b]) for a, key, b in steps(source)]
    return Dialogue(turns, sorted(transitions, key=lambda one: (one.second, one.first)))
