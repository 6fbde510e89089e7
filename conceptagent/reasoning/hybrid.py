"""Hybrid reasoning: choose a route, reason, and try the other route if that one is unsure."""

from collections.abc import Callable

from conceptagent.errors import CallFailed
from conceptagent.reasoning.attempt import Attempt
from conceptagent.reasoning.controller import controller
from conceptagent.reasoning.deductive import deductive
from conceptagent.reasoning.inductive import inductive
from conceptagent.result import Route


def hybrid(attempt: Attempt, choose: Callable[[Attempt], Route] = controller) -> str | None:
    try:
        route = choose(attempt)
    except CallFailed as error:
        attempt.note("failure", str(error))
        route = "inductive"
    attempt.note("route", route)
    first, second = (inductive, deductive) if route == "inductive" else (deductive, inductive)
    failure = None
    try:
        if concept := first(attempt):
            return concept
    except CallFailed as error:
        attempt.note("failure", str(failure := error))
    attempt.note("handover", second.__name__)
    if (concept := second(attempt)) or not failure:
        return concept
    raise failure
