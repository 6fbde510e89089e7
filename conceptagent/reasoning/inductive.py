"""Inductive reasoning: go by the most similar solved cases."""

from conceptagent.llm.replies import Direct, Reasoned
from conceptagent.reasoning.attempt import Attempt


def inductive(attempt: Attempt) -> str | None:
    attempt.route = "inductive"
    cases = attempt.near.best[::-1]  # The best case stands next to the question.
    worked = any(case.rationale for case in cases) or not cases
    return attempt.answer("inductive", Reasoned if worked else Direct, cases)
