"""Events, and the frames that they share."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from conceptagent.entailment.english import TRANSFERS

VARIABLES = "XYZ"
AGENT, RECIPIENT, PATIENT = CORE = ("agent", "recipient", "patient")
CONTENT = "content"  # A clause, as in "said that ...". It has no core word.
# Any other argument's slot is its preposition, which gives its role.
ROLES = {"to": "goal", "into": "goal", "onto": "goal", "toward": "goal", "towards": "goal"}
ROLES |= {"from": "source", "with": "accompaniment", "for": "purpose", "against": "opponent"}
ROLES |= {"about": "topic", "of": "topic", "on": "topic", "over": "topic", "in": "domain"}
ROLES |= {"at": "value", "as": "attribute", "by": "means", "through": "means", "under": "domain"}
MOST_ARGUMENTS = 3


class Argument(NamedTuple):
    """`word` is the core word, or a whole name. `phrase` adds an amount's figures."""

    slot: str
    text: str
    word: str
    phrase: str

    @property
    def role(self) -> str:
        return ROLES.get(self.slot, self.slot)


class Frame(NamedTuple):
    """A predicate: a verb with its particle or adjective, and the slots that it fills."""

    verb: str
    negated: bool
    slots: tuple[str, ...]

    @property
    def code(self) -> str:
        return f"{'!' * self.negated}{self.verb}|{' '.join(self.slots)}"

    @classmethod
    def of(cls, code: str) -> "Frame":
        verb, _, slots = code.rpartition("|")
        return cls(verb.removeprefix("!"), verb.startswith("!"), tuple(slots.split()))

    def parts(self) -> Iterator[tuple["Frame", tuple[int, ...]]]:
        """Itself, and what follows by leaving out arguments other than agent and patient.
        Nothing follows so from a negated event."""
        places = range(len(self.slots))
        needed = {at for at in places if self.negated or self.slots[at] in (AGENT, PATIENT)}
        for size in range(len(places), 0, -1):
            for kept in combinations(places, size):
                if needed.issubset(kept):
                    yield self._replace(slots=tuple(self.slots[at] for at in kept)), kept

    def worded(self, fillers: Sequence[str]) -> str:
        filled, (verb, _, rest) = (
            dict(zip(self.slots, fillers, strict=True)),
            self.verb.partition(" "),
        )
        if self.negated:
            verb = "is not" if verb == "be" else f"does not {verb}"
        else:
            verb = third_person(verb)
        subject = filled.pop(AGENT, "someone")
        if RECIPIENT in filled and PATIENT not in filled:
            filled[RECIPIENT] += " something"
        others = (text if slot in CORE else f"{slot} {text}" for slot, text in filled.items())
        return " ".join(filter(None, [subject, verb, rest, *others]))

    def typed(self, concepts: Sequence[str], names: Sequence[str] = VARIABLES) -> str:
        return self.worded([f"{a} {b}" for a, b in zip(concepts, names, strict=False)])


def third_person(verb: str) -> str:
    ending = "es" if re.search("(s|sh|ch|x|z|[^o]o)$", verb) else "s"
    return {"be": "is", "have": "has"}.get(verb) or re.sub("(?<=[^aeou])ys$", "ies", verb + ending)


def arranged(verb: str, slots: Sequence[str]) -> list[tuple[str, int]]:
    """The first three distinct slots and their places, in the order that frames use."""
    if verb in TRANSFERS and RECIPIENT not in slots:
        slots = [RECIPIENT if slot == "to" else slot for slot in slots]
    first = {slot: slots.index(slot) for slot in slots}
    kept = sorted(first, key=lambda slot: slot not in CORE)[:MOST_ARGUMENTS]
    kept.sort(key=lambda slot: (CORE.index(slot), "") if slot in CORE else (len(CORE), slot))
    return [(slot, first[slot]) for slot in kept]


class Event(NamedTuple):
    """`form` is the verb as the sentence has it, and `text` adds its auxiliaries."""

    verb: str
    negated: bool
    arguments: tuple[Argument, ...]
    form: str
    text: str

    @property
    def frame(self) -> Frame:
        return Frame(self.verb, self.negated, tuple(one.slot for one in self.arguments))
