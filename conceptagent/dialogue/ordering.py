"""Puts locutions in the order that their transitions give. Ties go by the wording."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from conceptagent.dialogue.aif import Map


def steps(source: Map) -> list[tuple[str, str, str]]:
    """Each transition between two locutions, as (first, transition, second)."""
    return [(a, key, b) for a, key, b in source.links("TA", "L", "L") if a != b]


def in_order(source: Map) -> list[str]:
    """At a fork the shorter branch is taken first, since the longer one goes on from it."""
    after, before = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for a, _, b in steps(source):
        after[a].add(b)
        before[b].add(a)

    def texts(keys: Iterable[str]) -> list[str]:
        return sorted(source.text(key) for key in keys)

    wording = {
        key: (texts([key]), texts(before[key]), texts(after[key])) for key in {*after, *before}
    }
    heights: dict[str, int] = {}
    for key in reversed(_sorted(after, wording.__getitem__)):
        heights[key] = 1 + max((heights.get(other, 0) for other in after[key]), default=0)
    return _sorted(after, lambda key: (heights[key], wording[key]))


def _sorted(after: dict[str, set[str]], rank: Callable[[str], Any]) -> list[str]:
    """A topological order, depth first. A loop is entered where it was first reached."""
    waiting = Counter(other for others in after.values() for other in others)
    heap = [(waiting[key] > 0, 0, rank(key), key) for key in after]
    heapq.heapify(heap)
    done: dict[str, None] = {}
    while heap:
        if (key := heapq.heappop(heap)[-1]) not in done:
            done[key] = None
            for other in after[key]:
                waiting[other] -= 1
                heapq.heappush(heap, (waiting[other] > 0, -len(done), rank(other), other))
    return list(done)
