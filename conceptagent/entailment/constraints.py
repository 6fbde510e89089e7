"""Step 3 of a build: concepts are selected for each role, and become constraints on predicates."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from itertools import product
from typing import NamedTuple

from conceptagent.entailment.predicates import Predicate
from conceptagent.entailment.pyramids import Pyramid, ladder, senses
from conceptagent.entailment.selection import Options, options
from conceptagent.entailment.wordnet import TOP, Chain
from conceptagent.entailment.workers import spread

ROLES_A_JOB = 500

Constraint = tuple[str, ...]
Role = tuple[str, str]
Selected = dict[Role, dict[str, str]]
Solver = Callable[[Sequence[Options], float], list[str]]


def vocabulary(db: sqlite3.Connection) -> dict[str, Pyramid]:
    """Words with the same pyramid share one copy of it."""
    read = cache(lambda text: [tuple(chain) for chain in json.loads(text)])
    return {word: read(text) for word, text in db.execute("SELECT word, pyramid FROM words")}


def _solve(solver: Solver, balance: float, roles: list[list[Options]]) -> list[list[str]]:
    return [solver(words, balance) for words in roles]


def selections(
    found: Iterable[Predicate],
    pyramids: Mapping[str, Pyramid],
    solver: Solver,
    balance: float,
    workers: int,
) -> Selected:
    """A concept for each distinct word in each role of each verb."""
    fillers = defaultdict[Role, set[str]](set)
    for one in found:
        for slot, own in zip(one.frame.slots, one.words, strict=True):
            fillers[one.frame.verb, slot].update(own)
    words, choices = (
        [sorted(own) for own in fillers.values()],
        cache(lambda w: options(pyramids[w])),
    )
    roles = [[choices(word) for word in own] for own in words]
    jobs = (roles[at : at + ROLES_A_JOB] for at in range(0, len(roles), ROLES_A_JOB))
    done = spread(
        partial(_solve, solver, balance), jobs, workers if roles[4 * ROLES_A_JOB :] else 1
    )
    solved = zip(fillers, words, (one for some in done for one in some), strict=True)
    return {role: dict(zip(own, chosen, strict=True)) for role, own, chosen in solved}


class Index:
    """Finds a predicate's tuples whose words have a constraint's concepts."""

    def __init__(
        self, predicate: Predicate, concepts: Callable[[int, str], frozenset[str]]
    ) -> None:
        self._slots = [defaultdict[str, list[list[int]]](list) for _ in predicate.words]
        for slot, words in enumerate(predicate.words):
            places = defaultdict[str, list[int]](list)
            for at, word in enumerate(words):
                places[word].append(at)
            for word, own in places.items():
                for name in concepts(slot, word):
                    self._slots[slot][name].append(own)
        self._sets: dict[tuple[int, str], frozenset[int]] = {}

    def of_slot(self, slot: int, concept: str) -> frozenset[int]:
        if (slot, concept) not in self._sets:
            self._sets[slot, concept] = frozenset[int]().union(*self._slots[slot].get(concept, ()))
        return self._sets[slot, concept]

    def members(self, constraint: Constraint) -> frozenset[int]:
        narrow = [self.of_slot(*one) for one in enumerate(constraint) if one[1] != TOP]
        first, *rest = sorted(narrow, key=len) or [self.of_slot(0, TOP)]
        return first.intersection(*rest) if rest else first


class Node(NamedTuple):
    """A predicate under a constraint. `members` are places among the predicate's tuples."""

    constraint: Constraint
    members: frozenset[int]


class Constrainer:
    def __init__(self, pyramids: Mapping[str, Pyramid], selected: Selected, fewest: int) -> None:
        self._selected, self._fewest = selected, fewest
        self._ladder = cache(lambda word, concept: ladder(pyramids[word], concept))
        self._senses = cache(lambda word, concept: senses(pyramids[word], concept))
        self._shared = cache(self._shared_concepts)

    def _shared_concepts(self, role: Role) -> dict[str, str]:
        """A concept that one word alone chose says nothing of that word's sense."""
        sizes = Counter(self._selected[role].values())
        return {word: name for word, name in self._selected[role].items() if sizes[name] > 1}

    def nodes(self, predicate: Predicate) -> tuple[list[Node], list[tuple[int, int]]]:
        """A node for each mix of levels that has enough tuples, and the noun edges among them.

        Of nodes with the same tuples the most specific stays: the corpus says nothing of the rest.
        """
        chosen = [self._shared((predicate.frame.verb, slot)) for slot in predicate.frame.slots]
        index = Index(predicate, lambda slot, word: self._senses(word, chosen[slot].get(word)))

        @cache
        def levels(slot: int, word: str) -> Chain:
            own = self._ladder(word, chosen[slot].get(word))
            return tuple(name for name in own if len(index.of_slot(slot, name)) >= self._fewest)

        columns = ([levels(at, word) for word in own] for at, own in enumerate(predicate.words))
        rows, heights = set(zip(*columns, strict=True)), Counter[str]()
        for own in {own for row in rows for own in row}:
            for height, name in enumerate(reversed(own)):
                heights[name] = max(heights[name], height)
        mixes = {mix for row in rows for mix in product(*row)}
        nodes, places, taken = list[Node](), dict[Constraint, int](), set[frozenset[int]]()
        for mix in sorted(mixes, key=lambda mix: (-sum(map(heights.__getitem__, mix)), mix)):
            if len(members := index.members(mix)) >= self._fewest and members not in taken:
                taken.add(members)
                places[mix] = len(nodes)
                nodes.append(Node(mix, members))
        # What is not bought may still be a thing: negation turns noun edges round.
        return nodes, [] if predicate.frame.negated else _noun_edges(rows, places)


def _noun_edges(
    rows: Iterable[tuple[Chain, ...]], places: Mapping[Constraint, int]
) -> list[tuple[int, int]]:
    """From each node to the nearest that widens one of its concepts."""
    steps = set()
    for row in rows:
        for mix in filter(places.__contains__, product(*row)):
            for at, levels in enumerate(row):
                above = levels[levels.index(mix[at]) + 1 :]
                wider = ((*mix[:at], name, *mix[at + 1 :]) for name in above)
                if found := next(filter(places.__contains__, wider), None):
                    steps.add((places[mix], places[found]))
    return sorted(steps)
