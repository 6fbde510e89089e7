"""Runs an LLM method on slots, with the cases and knowledge that it needs."""

import threading
from collections.abc import Callable, Sequence
from functools import partial

from conceptagent.cases.bank import Bank
from conceptagent.cases.retrieval import Neighbours, Retriever
from conceptagent.errors import CallFailed
from conceptagent.parallel import Job
from conceptagent.reader import anchors
from conceptagent.reader.answers import Guess
from conceptagent.reader.reading import Reading
from conceptagent.reasoning.attempt import Attempt
from conceptagent.reasoning.controller import RouteClassifier
from conceptagent.reasoning.methods import LLM_METHODS
from conceptagent.reasoning.resources import Llm
from conceptagent.result import UNSURE, Alternative, Result, Route
from conceptagent.sample import Slot


class Reasoner:
    """`retriever` gives the retriever of a kind, or the user's own for None."""

    def __init__(
        self,
        name: str,
        llm: Llm,
        labels: anchors.Anchored | None,
        retriever: Callable[[str | None], Retriever],
    ) -> None:
        self._name, self._method, self._llm, self._labels = name, LLM_METHODS[name], llm, labels
        # A method that uses no cases still shows the reader's nearest in a trace.
        kinds = {"chosen": None, "global": "global", None: "reader"}
        self._retriever = partial(retriever, kinds[self._method.cases])
        exemplars = llm.prompts.texts["exemplars"].splitlines()
        self._exemplars = Bank.parse(exemplars, "exemplars.txt").cases
        self._source = llm.source if self._method.searches else None
        classifies = name == "hybrid-classifier"
        self._classifier = RouteClassifier(retriever("reader").bank) if classifies else None

    def jobs(
        self, slots: Sequence[Slot], hints: Sequence[Sequence[Guess]], trace: bool
    ) -> list[Job[Result]]:
        """One job a slot. What needs no LLM is done here, for all the slots at once."""
        near: list[Neighbours | None] = [None] * len(slots)
        routes: list[Route] = ["inductive"] * len(slots)
        if trace or self._method.cases:
            reading = Reading([slot.contexts for slot in slots])
            near = [*self._retriever().nearest(slots, reading)]
            if self._classifier:
                routes = self._classifier.routes(reading)
        return [
            partial(self._solve, *given, trace)
            for given in zip(slots, hints, near, routes, strict=True)
        ]

    def _solve(
        self,
        slot: Slot,
        hints: Sequence[Guess],
        near: Neighbours | None,
        route: Route,
        trace: bool,
        halted: threading.Event,
    ) -> Result:
        exchange = self._llm.exchange(halted)
        attempt = Attempt(
            slot,
            exchange,
            self._exemplars,
            near or Neighbours([], []),
            self._labels,
            self._source,
            hints,
            route,
        )
        result = Result(method=self._name, cases=near.shown() if near and trace else None)
        try:
            if concept := self._method.run(attempt):
                result.concept, result.route = concept, attempt.route
                result.path = anchors.path_under(self._labels, concept)
            else:
                result.error = UNSURE + "the model was unsure, or its replies could not be read"
        except CallFailed as error:
            result.error = str(error)
        if attempt.votes:
            result.confidence = attempt.votes[0].confidence
            result.alternatives = [Alternative(**vote._asdict()) for vote in attempt.votes[1:]]
        result.steps, result.usage, result.seconds = attempt.steps, exchange.usage, exchange.seconds
        return result
