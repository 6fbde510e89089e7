"""Step 4 of a build: entailments between predicates, by balanced inclusion (BInc).

A feature is a tuple of argument phrases. A view of a premise picks and orders some of its slots,
so that it can be compared with a predicate of another valence. With weights w, shared features S,
and the premise's and hypothesis's features P and H under one constraint,

    BInc = √(Weeds precision · Lin) = √( w(S)/w(P) · 2·w(S)/(w(P) + w(H)) )

Sparse products find the shared features, so pairs that share none are never met.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, permutations
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from conceptagent.entailment.bars import Bar, Bars, Places
from conceptagent.entailment.constraints import Constraint, Index, Node
from conceptagent.entailment.english import PEOPLE, THINGS
from conceptagent.entailment.predicates import Phrases, Predicate
from conceptagent.entailment.pyramids import Pyramid, concepts

CROWDED = 60  # A feature of more predicates than this tells nothing, and would cost its square.
EVIDENCE, DEVIATIONS = 3, 3
LEAST_EXPECTED = 1.5  # Agreeing cases, before their absence tells.


class Edge(NamedTuple):
    """`places` are the premise's slots that fill the hypothesis's. Evidence is the premise's
    phrases, its sentence, and the hypothesis's sentence."""

    node: int
    hypothesis: Predicate
    places: Places
    score: float
    support: int
    evidence: list[tuple[Phrases, int, int]]


def _matrix(rows: Sequence[Iterable[int]], width: int) -> Any:
    lists = [list(row) for row in rows]
    ends = np.cumsum([0, *map(len, lists)])
    columns = np.fromiter(chain.from_iterable(lists), np.int64, ends[-1])
    return sparse.csr_array((np.ones(ends[-1], np.float32), columns, ends), (len(rows), width))


def _through(premise: Predicate, places: Places) -> list[Phrases]:
    return [tuple([own[at] for at in places]) for own in premise.tuples]


class Finder:
    def __init__(
        self, found: Sequence[Predicate], pyramids: Mapping[str, Pyramid], bars: Bars
    ) -> None:
        self._all, self._bars = found, bars
        holders = defaultdict[Phrases, list[int]](list)
        for at, one in enumerate(found):
            for feature in one.tuples:
                holders[feature].append(at)
        vague = PEOPLE | THINGS
        useful = {
            f: own for f, own in holders.items() if len(own) <= CROWDED and not vague.issuperset(f)
        }
        self._ignored = holders.keys() - useful.keys()
        self._columns = {feature: at for at, feature in enumerate(useful)}
        self._holders = _matrix(list(useful.values()), len(found))
        # Inverse frequency. The last weight is for a feature that no whole predicate has.
        self._weights = np.log1p(len(found) / np.array([*map(len, useful.values()), 1]))
        # A hypothesis is counted in every sense of its words, so it holds all that is shared.
        every_sense = cache(lambda word: concepts(pyramids[word]))
        self._indexed = cache(
            lambda one: (Index(one, lambda _, word: every_sense(word)), self._weigh(one.tuples))
        )
        self._counts = cache(lambda one: [*map(Counter, zip(*one.tuples, strict=True))])
        self._size = cache(self._hypothesis_size)

    def _weigh(self, features: Sequence[Phrases]) -> Any:
        weights = self._weights[[self._columns.get(feature, -1) for feature in features]]
        return weights * [feature not in self._ignored for feature in features]

    def _hypothesis_size(self, hypothesis: Predicate, constraint: Constraint) -> float:
        index, weights = self._indexed(hypothesis)
        return float(weights[list(index.members(constraint))].sum())

    def _beats_chance(self, hypothesis: Predicate, features: set[Phrases], agreeing: int) -> bool:
        """Among a dozen people, many pairs feed each other whatever they gave. Chance is what the
        hypothesis would share if its arguments met at random. Lone words have no such test."""
        counts, size = self._counts(hypothesis), len(hypothesis.tuples)
        shares = (
            math.prod(own[w] / size for own, w in zip(counts, one, strict=True)) for one in features
        )
        odds = [min(size * share, 1) for share in shares]
        spread = math.sqrt(math.fsum(p * (1 - p) for p in odds))
        return len(counts) == 1 or agreeing - math.fsum(odds) > DEVIATIONS * spread

    def _holding(self, rows: Iterable[Iterable[Phrases]]) -> Any:
        """How many of each row's features each predicate has."""
        known = [{self._columns[one] for one in row if one in self._columns} for row in rows]
        return _matrix(known, len(self._columns)) @ self._holders

    def edges(self, premise: Predicate, nodes: Sequence[Node]) -> Iterator[Edge]:
        arity = len(premise.frame.slots)
        sizes = [arity] if premise.frame.negated else range(1, arity + 1)
        views = [places for size in sizes for places in permutations(range(arity), size)]
        shared = self._holding(_through(premise, places) for places in views).tocoo()
        enough, rivals = shared.data >= self._bars.support, defaultdict[int, dict[int, Bar]](dict)
        cells = (part[enough].tolist() for part in (*shared.coords, shared.data))
        for view, at, count in sorted(zip(*cells, strict=True)):
            bar = self._bars.between(premise.frame, views[view], self._all[at].frame)
            if bar and count >= bar.support:
                rivals[view][at] = bar
        for view, own in rivals.items():
            yield from self._of_view(premise, nodes, views[view], own)

    def _of_view(
        self, premise: Predicate, nodes: Sequence[Node], places: Places, rivals: dict[int, Bar]
    ) -> Iterator[Edge]:
        seen, local = _through(premise, places), dict[Phrases, int]()
        numbers = [[local.setdefault(feature, len(local))] for feature in seen]
        having = _matrix([node.members for node in nodes], len(seen))
        having = (having @ _matrix(numbers, len(local))).sign()
        holders = self._holding([one] for one in local)[:, [*rivals]]
        weights = self._weigh([*local])
        sizes, shared = having @ weights, (having @ holders.multiply(weights[:, None])).tocoo()
        (rows, columns), bars = shared.coords, [*rivals.values()]
        # At its best the hypothesis has nothing but what is shared.
        best = shared.data * np.sqrt(2 / (sizes[rows] * (sizes[rows] + shared.data)))
        hopeful = best > np.array([bar.lowest for bar in bars])[columns]
        hopeful &= (having @ holders).toarray()[rows, columns] >= self._bars.support
        others, found = [self._all[at] for at in rivals], defaultdict[int, list[_Found]](list)
        cells = (part[hopeful].tolist() for part in (rows, columns, shared.data))
        for row, column, both in sorted(zip(*cells, strict=True)):
            node, other, bar = nodes[row], others[column], bars[column]
            size = self._size(other, tuple(node.constraint[at] for at in places))
            score = round(both * float(2 / (sizes[row] * (sizes[row] + size))) ** 0.5, 4)
            if score <= bar.lowest:
                continue
            firsts = {seen[at]: premise.tuples[at] for at in sorted(node.members, reverse=True)}
            features = firsts.keys() - self._ignored
            agreeing = features & other.seen.keys()
            evidence = [(firsts[f], premise.seen[firsts[f]], other.seen[f]) for f in agreeing]
            # One sentence that has both, as "bought and sold" does, is no sign of entailment.
            apart = sorted((one for one in evidence if one[1] != one[2]), key=lambda one: one[1:])
            if len(apart) < bar.support or score <= bar.score(len(apart)):
                continue
            if score > bar.highest or self._beats_chance(other, features, len(agreeing)):
                edge = Edge(row, other, places, score, len(apart), apart[:EVIDENCE])
                found[column].append(_Found(edge, features, agreeing))
        for column, own in found.items():
            yield from (one.edge for one in own if not _too_wide(one, own, bars[column].share))


class _Found(NamedTuple):
    edge: Edge
    features: set[Phrases]
    agreeing: set[Phrases]


def _too_wide(wide: _Found, others: list[_Found], share: float) -> bool:
    """Giving a thing does not entail feeding, if gifts other than food seldom agree."""
    for better in (one for one in others if one.edge.score > wide.edge.score):
        outside = len(wide.agreeing - better.features)
        if (inside := len(wide.agreeing) - outside) >= outside:
            rest = len(wide.features - better.features)
            expected = rest * inside / (len(wide.features) - rest)
            if expected >= LEAST_EXPECTED and outside < share * expected:
                return True
    return False
