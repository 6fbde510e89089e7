"""Ways to choose a route: the paper's controller, and the strategies it is compared with."""

import zlib
from collections.abc import Sequence

import numpy as np

from conceptagent.cases.bank import Bank, Case
from conceptagent.errors import InputError
from conceptagent.llm.prompts import quoted
from conceptagent.reader import linear
from conceptagent.reader.reading import Reading
from conceptagent.reasoning.attempt import Attempt
from conceptagent.result import LlmRoute, Route
from conceptagent.sample import Sample, slots

ROUTES: tuple[LlmRoute, LlmRoute] = ("inductive", "deductive")


def controller(attempt: Attempt) -> Route:
    return _asked(attempt, "controller", [*attempt.exemplars, *attempt.near.candidates[::-1]])


def by_prompt(attempt: Attempt) -> Route:
    return _asked(attempt, "controller", [])


def by_cases(attempt: Attempt) -> Route:
    return _asked(attempt, "controller-cases", attempt.near.candidates[::-1])


def at_random(attempt: Attempt) -> Route:
    """Seeded by the sentence, so that a resumed run draws the same."""
    return ROUTES[zlib.crc32(attempt.slot.sentence.encode()) % 2]


def _asked(attempt: Attempt, prompt: str, cases: Sequence[Case]) -> Route:
    examples = [({"sentence": quoted(c.sentence)}, {"choice": c.route}) for c in cases if c.route]
    messages = attempt.exchange.prompts.render(
        prompt, {"sentence": quoted(attempt.slot.sentence)}, examples
    )
    return "deductive" if attempt.exchange.choose(messages, ROUTES) == "deductive" else "inductive"


class RouteClassifier:
    """Learns the route from a bank's routed cases, on the reader's vectors."""

    def __init__(self, bank: Bank) -> None:
        routed = [case for case in bank.cases if case.route][:20_000]
        if not routed:
            raise InputError("the bank has no routes to learn from: use `cases build --routes`")
        rows = linear.features(Reading([slots(Sample(c.sentence))[0].contexts for c in routed]))
        classes = np.array([case.route == "deductive" for case in routed], np.intp)
        self._weights = linear.fit(rows, classes, np.zeros((len(rows), 2), np.float32))

    def routes(self, reading: Reading) -> list[Route]:
        return [ROUTES[at] for at in (linear.features(reading) @ self._weights).argmax(1)]
