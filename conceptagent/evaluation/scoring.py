"""Has a judge score stored answers, and sums them up."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from itertools import combinations
from typing import Any, TypeVar

from conceptagent.evaluation import metrics
from conceptagent.evaluation.judges import ByModel, Judge, Question, is_kind, same
from conceptagent.evaluation.metrics import Scored
from conceptagent.parallel import Job, in_order
from conceptagent.result import Result
from conceptagent.sample import SLOT

T = TypeVar("T")


class Scoring:
    def __init__(self, questions: Sequence[Question], judge: Judge, concurrency: int) -> None:
        self._questions, self._judge, self._concurrency = questions, judge, concurrency
        self._classes = sorted({question.reference for question in questions})
        self._groups = [q.sentence.replace(SLOT, q.entity or SLOT) for q in questions]
        self._class_of = cache(self._find_class)

    def _run(self, jobs: Iterable[Job[T]]) -> list[T]:
        return list(in_order(jobs, self._concurrency if isinstance(self._judge, ByModel) else 0))

    def _find_class(self, answer: str) -> str | None:
        """The reference class that an answer names, or else the narrowest that covers it."""
        named = next((name for name in self._classes if same(answer, name)), None)
        covering = [] if named else [name for name in self._classes if is_kind(answer, name)]
        return named or max(
            covering, key=lambda a: sum(is_kind(a, b) for b in covering), default=None
        )

    def scored(self, results: Sequence[Result]) -> list[Scored]:
        return self._run(
            partial(self._one, *pair) for pair in zip(self._questions, results, strict=True)
        )

    def _one(self, question: Question, result: Result, halted: threading.Event) -> Scored:
        if result.concept is None:
            return Scored(question.reference, result, False if result.unsure else None)
        if correct := self._judge.correct(question, result.concept, halted):
            finer = self._judge.finer(question, result.concept, question.reference, halted)
            return Scored(question.reference, result, True, finer)
        guess = self._class_of(result.concept)
        return Scored(
            question.reference,
            result,
            correct,
            guess=None if guess == question.reference else guess,
        )

    def _pair(self, a: Sequence[Scored], b: Sequence[Scored]) -> dict[str, Any]:
        jobs = (
            partial(self._judge.finer, question, x.result.concept or "", y.result.concept or "")
            for question, x, y in zip(self._questions, a, b, strict=True)
            if x.correct and y.correct
        )
        return metrics.compared(a, b, self._groups) | metrics.granularity(self._run(jobs))

    def summary(self, methods: Mapping[str, Sequence[Scored]]) -> dict[str, Any]:
        everything_sent = [
            name
            for name in ("cascade", "hybrid")
            if name in methods
            and "reader" in methods
            and all(one.result.route != "reader" for one in methods[name])
        ]
        return {
            "samples": len(self._questions),
            "methods": {
                name: metrics.measures(scored, self._groups) for name, scored in methods.items()
            },
            "pairs": [
                {"a": a, "b": b, **self._pair(methods[a], methods[b])}
                for a, b in combinations(methods, 2)
            ],
            "cascade": {
                name: metrics.cascade_curve(methods["reader"], methods[name])
                for name in everything_sent
            },
        }
