"""Pairs texts one to one by their wording, in time that grows with their number."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from conceptagent.errors import needs

COMMON = 60  # A word in more texts than this tells little, and would make the work quadratic.

_WORD = re.compile(r"\w+")


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def stems(text: str) -> list[str]:
    return [word[:5] for word in words(text)]


def _features(text: str) -> set[str]:
    own = stems(text)
    return {*own, *map(" ".join, pairwise(own)), f"={own}"}


def pair_up(
    first: Sequence[str], second: Sequence[str], least: float, weights: Sequence[float] = ()
) -> dict[int, int]:
    """The places in `second` of those of `first` that find a partner. The pairing has the
    greatest sum of cosines, each times the weight of its `first` and at least `least`."""
    pairs: dict[int, int] = {}
    rows, columns = [*range(len(first))], [*range(len(second))]
    # Among the few that are left over, common words tell again.
    for _ in range(2 if len(first) + len(second) > COMMON else 1):
        own = [weights[at] if weights else 1 for at in rows]
        found = _matched([first[at] for at in rows], [second[at] for at in columns], least, own)
        pairs |= {rows[row]: columns[column] for row, column in found.items()}
        taken = set(pairs.values())
        rows = [at for at in rows if at not in pairs]
        columns = [at for at in columns if at not in taken]
    return pairs


def _matched(
    first: Sequence[str], second: Sequence[str], least: float, weights: Sequence[float]
) -> dict[int, int]:
    with needs("torch"):
        import numpy as np
        from scipy import sparse
        from scipy.sparse.csgraph import min_weight_full_bipartite_matching
    if not first or not second:
        return {}
    # Twins in excess of COMMON pair up in their order: the nth of each side share a feature.
    features: list[set[str]] = []
    for side in (first, second):
        seen = Counter[str]()
        for text in side:
            seen[key := " ".join(words(text))] += 1
            features.append(_features(text) | {f"#{seen[key]} {key}"})
    counts = Counter(feature for own in features for feature in own)
    places = {name: at for at, name in enumerate(sorted(counts))}
    rows, columns, values = [], [], []
    for row, own in enumerate(features):
        rare = sorted(name for name in own if counts[name] <= COMMON)
        idf = [
            math.log(1 + len(features) / counts[name]) * (0.5 if " " in name else 1)
            for name in rare
        ]
        norm = math.hypot(*idf)
        rows += [row] * len(rare)
        columns += [places[name] for name in rare]
        values += [value / norm for value in idf]
    vectors = sparse.csr_array((values, (rows, columns)), (len(features), len(places)))
    cosines = sparse.diags_array(np.array(weights, float)) @ (
        vectors[: len(first)] @ vectors[len(first) :].T
    )
    # Each row may also stay alone, in a column of its own. Whole numbers keep the solver exact.
    gains = sparse.hstack([cosines, least * sparse.eye_array(len(first))], format="csr")
    gains.data = np.round(gains.data * 1e6) + 1
    gains.sort_indices()
    pairs = zip(*min_weight_full_bipartite_matching(gains, maximize=True), strict=True)
    return {int(row): int(column) for row, column in pairs if column < len(second)}
