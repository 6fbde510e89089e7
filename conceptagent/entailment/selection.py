"""Chooses a concept for each word that fills one role of a verb.

The objective, to be minimised, is λ·H + (1 − λ)·‖depths‖ / √n. H is the entropy of the chosen
concepts. A concept's depth is its place in its chain, from 1 at the word, over the chain's length.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from operator import getitem, le

from conceptagent.entailment.pyramids import Pyramid

BALANCE = 0.2  # The paper's λ.
THOROUGH_UP_TO = 80  # Words.
_NOTHING = 1e-12

Options = dict[str, float]
Takers = list[tuple[int, float]]  # The words that have a concept, and its squared depth in each.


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
    leaves = [min(own, key=own.__getitem__) for own in words]
    if len(words) < 2:
        return leaves
    search = _Search(words, leaves, balance)
    order = search.order
    value, best = search.descend(leaves, order, {*order})
    if len(words) <= THOROUGH_UP_TO:
        value, best = min((value, best), search.descend(leaves, order[::-1], {*order}))
        # Break the largest groups up, and see whether better ones form.
        for name in [name for name, size in Counter(best).most_common(4) if size > 1]:
            freed = [at for at, own in enumerate(best) if own == name]
            start, stirred = [*best], set[str]().union(*(words[at] for at in freed))
            for at in freed:
                start[at] = leaves[at]
            _, without = search.descend(start, [one for one in order if one != name], stirred)
            value, best = min((value, best), search.descend(without, order, {name}))
    return best


class _Search:
    def __init__(self, words: Sequence[Options], leaves: list[str], balance: float) -> None:
        self._words, n = words, len(words)
        self._spread, self._depth = balance / n, (1 - balance) / math.sqrt(n)
        self._mass = [0.0, *(size * math.log(size) for size in range(1, n + 1))]
        self._hold = [0.0, *(self._spread * math.log(size) for size in range(1, n + 1))]
        self._takers = defaultdict[str, Takers](list)
        shared, seen = {*leaves}, set[str]()  # No word takes a concept alone but its finest.
        for own in words:
            shared |= seen.intersection(own)
            seen.update(own)
        for at, own in enumerate(words):
            for name in filter(shared.__contains__, own):
                self._takers[name].append((at, own[name]))
        self.order = sorted(self._useful(), key=lambda name: len(self._takers[name]))

    def _useful(self) -> list[str]:
        """Not a concept that only repeats a finer concept's words."""
        takers, kept = self._takers, defaultdict[tuple[int, ...], list[str]](list)
        for name, own in takers.items():
            rivals = kept[next(zip(*own, strict=True))]
            for other in rivals:
                if all(map(le, takers[other], own)):
                    break
            else:
                rivals[:] = [one for one in rivals if not all(map(le, own, takers[one]))] + [name]
        return [name for rivals in kept.values() for name in rivals]

    def descend(
        self, start: list[str], order: list[str], stirred: set[str]
    ) -> tuple[float, list[str]]:
        """Tries the `stirred` concepts, and then those that a move has touched. The value is the
        objective less a constant."""
        chosen, words, takers = [*start], self._words, self._takers
        mass, hold, spread, depth, sqrt = (
            self._mass,
            self._hold,
            self._spread,
            self._depth,
            math.sqrt,
        )
        squares, sizes = list(map(getitem, words, chosen)), defaultdict(int, Counter(chosen))
        total = sum(squares)
        while not stirred.isdisjoint(order):
            for name in filter(stirred.__contains__, order):
                stirred.remove(name)
                if sizes[name] == len(members := takers[name]):
                    continue
                root = sqrt(total)
                # By what it costs a word to move, were its whole group to go too.
                slope = depth / (2 * root)
                outside = [
                    (slope * (square - squares[at]) + hold[sizes[old]], old, at, square)
                    for at, square in members
                    if (old := chosen[at]) != name
                ]
                outside.sort()
                size, left, gained, added = sizes[name], dict[str, int](), -mass[sizes[name]], total
                best, count = depth * root - _NOTHING, 0
                for taken, (_, old, at, square) in enumerate(outside, 1):
                    left[old] = now = left.get(old, sizes[old]) - 1
                    gained += mass[now] - mass[now + 1]
                    added += square - squares[at]
                    value = depth * sqrt(added) - spread * (gained + mass[size + taken])
                    if value < best:
                        best, count = value, taken
                if not count:
                    continue
                for _, old, at, square in outside[:count]:
                    sizes[old] -= 1
                    total += square - squares[at]
                    chosen[at], squares[at] = name, square
                    stirred.update(words[at])
                sizes[name] += count
                for old in {one[1] for one in outside[:count] if sizes[one[1]]}:
                    stirred.update(*(words[at] for at, _ in takers[old] if chosen[at] == old))
        return depth * sqrt(total) - spread * sum(map(mass.__getitem__, sizes.values())), chosen
