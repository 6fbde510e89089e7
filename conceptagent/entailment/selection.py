"""Chooses a concept for each word that fills one role of a verb.

The objective, to be minimised, is λ·H + (1 − λ)·‖depths‖ / √n. H is the entropy of the chosen
concepts. A concept's depth is its place in its chain, from 1 at the word, over the chain's length.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from conceptagent.entailment.pyramids import Pyramid

BALANCE = 0.2  # The paper's λ.
THOROUGH_UP_TO = 16  # Words.
_NOTHING = 1e-12

Options = dict[str, float]


def options(own: Pyramid) -> Options:
    """Each concept's least squared depth."""
    found: Options = {}
    for chain in own:
        for at, name in enumerate(chain, 1):
            found[name] = min(found.get(name, 1.0), (at / len(chain)) ** 2)
    return found


def objective(words: Sequence[Options], chosen: Sequence[str], balance: float = BALANCE) -> float:
    n = len(words)
    entropy = -sum(size / n * math.log(size / n) for size in Counter(chosen).values())
    squares = sum(own[name] for own, name in zip(words, chosen, strict=True))
    return balance * entropy + (1 - balance) * math.sqrt(squares / n)


def select(words: Sequence[Options], balance: float = BALANCE) -> list[str]:
    """Local search. Its move gives one concept the best set of words that could take it, which
    crosses the ridges that stop a search of single words."""
    search = _Search(words, balance)
    finest_first = search.takers
    best = min(
        (search.descend(search.leaves, order) for order in (finest_first, finest_first[::-1])),
        key=lambda found: found[0],
    )
    if len(words) <= THOROUGH_UP_TO:  # Break each group up, and see whether better ones form.
        for name in [name for name, size in Counter(best[1]).items() if size > 1]:
            start = [
                leaf if own == name else own
                for own, leaf in zip(best[1], search.leaves, strict=True)
            ]
            without = search.descend(start, [one for one in finest_first if one[0] != name])
            best = min(best, search.descend(without[1], finest_first), key=lambda found: found[0])
    return best[1]


Takers = tuple[str, list[tuple[int, float]]]


class _Search:
    def __init__(self, words: Sequence[Options], balance: float) -> None:
        self.words, n = words, len(words)
        self.leaves = [min(own, key=own.__getitem__) for own in words]
        self._spread, self._depth = balance / max(n, 1), (1 - balance) / math.sqrt(max(n, 1))
        self._mass = [0.0, *(size * math.log(size) for size in range(1, n + 2))]
        members = defaultdict[str, list[tuple[int, float]]](list)
        for at, own in enumerate(words):
            for name, square in own.items():
                members[name].append((at, square))
        self.takers = sorted(_useful(members.items()), key=lambda one: len(one[1]))

    def descend(self, start: list[str], order: list[Takers]) -> tuple[float, list[str]]:
        chosen, words, mass, spread = [*start], self.words, self._mass, self._spread
        sizes = defaultdict(int, Counter(chosen))
        squares = [own[name] for own, name in zip(words, chosen, strict=True)]
        total, sqrt, log = sum(squares), math.sqrt, math.log
        moves = [*order, *((leaf, [(at, words[at][leaf])]) for at, leaf in enumerate(self.leaves))]
        still = 0
        while still < len(moves):
            for name, members in moves:
                still += 1
                if still > len(moves):
                    break
                root = sqrt(total)
                slope = self._depth / (2 * root)
                outside = [
                    (
                        slope * (square - squares[at]) + spread * log(sizes[chosen[at]]),
                        chosen[at],
                        at,
                        square,
                    )
                    for at, square in members
                    if chosen[at] != name
                ]
                outside.sort()
                size, left, gained, added = sizes[name], dict[str, int](), 0.0, 0.0
                best, count = -_NOTHING, 0
                for taken, (_, old, at, square) in enumerate(outside, 1):
                    before = left.get(old) or sizes[old]
                    left[old] = before - 1
                    gained += mass[before - 1] - mass[before]
                    added += square - squares[at]
                    change = self._depth * (sqrt(total + added) - root) - spread * (
                        gained + mass[size + taken] - mass[size]
                    )
                    if change < best:
                        best, count = change, taken
                for _, old, at, square in outside[:count]:
                    sizes[old] -= 1
                    sizes[name] += 1
                    total += square - squares[at]
                    chosen[at], squares[at], still = name, square, 0
        return self._depth * sqrt(total) - spread * sum(mass[n] for n in sizes.values()), chosen


def _useful(members: Iterable[Takers]) -> list[Takers]:
    """Not a concept of one word, nor one that only repeats a finer concept's words."""
    kept = defaultdict[tuple[int, ...], list[Takers]](list)
    shared = (one for one in members if len(one[1]) > 1)
    for name, own in sorted(shared, key=lambda one: sum(square for _, square in one[1])):
        rivals = kept[tuple(at for at, _ in own)]
        if not any(all(a <= b for a, b in zip(other, own, strict=True)) for _, other in rivals):
            rivals.append((name, own))
    return [one for rivals in kept.values() for one in rivals]
