"""A built graph, as users hold it."""

from collections.abc import Iterable, Sequence
from typing import Any

from conceptagent.entailment import judging, querying
from conceptagent.entailment.stored import Stored


class Graph(Stored):
    """Close it, or use it in a `with`."""

    def query(self, event: str, top: int = 10) -> querying.Answer:
        """What follows from a short clause: at most `top` levels, of `top` entailments each."""
        return querying.answer(self, event, top)

    def score_many(self, pairs: Iterable[Sequence[Any]]) -> list[float]:
        """For each (premise, hypothesis), over 0.5 where the graph has it that it follows."""
        return judging.scores(self, [(one[0], one[1]) for one in pairs])

    def score(self, premise: str, hypothesis: str) -> float:
        return self.score_many([(premise, hypothesis)])[0]
