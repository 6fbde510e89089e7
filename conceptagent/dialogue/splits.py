"""Holds maps back without letting a shared node reach both sides."""

import random
from collections import defaultdict
from collections.abc import Sequence

from conceptagent.dialogue.aif import Map, Node


def groups(maps: Sequence[Map]) -> list[list[Map]]:
    """Maps that share a node, directly or through others. Files written apart reuse ids, so a
    shared node has the same text too."""
    leaders = list(range(len(maps)))

    def leader(at: int) -> int:
        while leaders[at] != at:
            leaders[at] = leaders[leaders[at]]
            at = leaders[at]
        return at

    first: dict[tuple[str, Node], int] = {}
    for at, one in enumerate(maps):
        for key in one.of_type("L", "I"):
            leaders[leader(at)] = leader(first.setdefault((key, one.nodes[key]), at))
    found = defaultdict[int, list[Map]](list)
    for at, one in enumerate(maps):
        found[leader(at)].append(one)
    return list(found.values())


def hold_back(maps: Sequence[Map], count: int, seed: int) -> tuple[list[Map], list[Map]]:
    """The rest, and at most `count` maps in whole groups."""
    shuffled, rest, held = groups(maps), list[Map](), list[Map]()
    random.Random(seed).shuffle(shuffled)
    for group in shuffled:
        (held if len(held) + len(group) <= count else rest).extend(group)
    return rest, held
