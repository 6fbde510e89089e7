"""What the encoder makes of slots, before any label set is applied."""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from conceptagent.reader.concepts import ROOT, Floats, hierarchy
from conceptagent.reader.network import network, table, unit
from conceptagent.reader.window import Context

Doubles = NDArray[np.float64]


def softmax(scores: Floats | Doubles) -> Doubles:
    raised = np.exp(scores - scores.max(1, keepdims=True), dtype=np.float64)
    return np.asarray(raised / raised.sum(1, keepdims=True))


@cache
def _subtrees() -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
    """An order in which each concept's kinds follow it, and where each run starts and ends."""
    lineages = hierarchy().lineages
    order = np.array(sorted(range(len(lineages)), key=lambda at: lineages[at][::-1]))
    sizes = np.bincount([ROOT, *(at for lineage in lineages for at in lineage)])
    starts = np.argsort(order)
    return order, starts, starts + sizes


def with_kinds(shares: Doubles) -> Doubles:
    """Each concept's share together with the shares of all its kinds."""
    order, starts, ends = _subtrees()
    sums = np.zeros((len(shares), len(order) + 1))
    np.cumsum(shares.take(order, 1), 1, out=sums[:, 1:])
    return np.asarray(np.maximum(sums.take(ends, 1) - sums.take(starts, 1), 0))


class Reading:
    """One row a slot. Where a slot repeats, its occurrences are averaged."""

    def __init__(self, slots: Sequence[Sequence[Context]]) -> None:
        contexts = [context for occurrences in slots for context in occurrences]
        self.vectors, self._scores = network().run(contexts, "vector", "scores")
        if len(contexts) > len(slots):
            counts = np.array([len(occurrences) for occurrences in slots])
            starts, shares = counts.cumsum() - counts, (1 / counts[:, None]).astype(np.float32)
            self.vectors = np.asarray(np.add.reduceat(self.vectors, starts) * shares, np.float32)
            self._scores = np.asarray(np.add.reduceat(self._scores, starts) * shares, np.float32)

    @cached_property
    def concepts(self) -> Doubles:
        """A share for each concept. The root's is the chance that the text gives no clue."""
        return softmax(self._scores[:, : len(hierarchy())])

    @cached_property
    def kinds(self) -> Doubles:
        return with_kinds(self.concepts)

    @cached_property
    def fewnerd(self) -> Doubles:
        return softmax(self._scores[:, len(hierarchy()) :] / network().temperature)

    @cached_property
    def keys(self) -> Floats:
        """Unit vectors that lie close for slots that hold the same kind of thing."""
        kinds = unit((np.sqrt(self.kinds) - table("centre")) @ table("axes"))
        return unit(np.hstack([kinds, np.sqrt(self.fewnerd)]).astype(np.float32))
