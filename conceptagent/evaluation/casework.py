"""Turns a labelled file into cases, and has an LLM add their rationales and routes."""

import threading
from collections.abc import Iterable
from functools import partial

from conceptagent.agent import Agent
from conceptagent.cases.bank import Bank, Case
from conceptagent.errors import CallFailed
from conceptagent.evaluation.judges import Exact, Hierarchical, Question
from conceptagent.labelled import Labelled
from conceptagent.llm.prompts import quoted
from conceptagent.parallel import in_order
from conceptagent.reasoning.controller import ROUTES
from conceptagent.reasoning.resources import Llm


def bank_of(examples: Iterable[Labelled]) -> Bank:
    """Repeats are dropped. A `rationale` or `route` column is kept."""
    cases = {}
    for slot, concept, row in examples:
        route = next((one for one in ROUTES if one == (row.text("route") or "").lower()), None)
        case = Case(
            sentence=slot.sentence,
            concept=concept,
            rationale=row.text("rationale") or None,
            route=route,
        )
        cases[slot.sentence, concept] = case
    return Bank(cases.values())


def add_rationales(bank: Bank, llm: Llm, concurrency: int) -> None:
    def write(case: Case, halted: threading.Event) -> str | None:
        values = {"sentence": quoted(case.sentence), "concept": quoted(case.concept)}
        try:
            return llm.exchange(halted).write(llm.prompts.render("rationale", values)) or None
        except CallFailed:
            return None

    lacking = [case for case in bank.cases if not case.rationale]
    for case, text in zip(
        lacking, in_order((partial(write, c) for c in lacking), concurrency), strict=True
    ):
        case.rationale = text


def add_routes(bank: Bank, agent: Agent) -> None:
    """A case gets the first route that solves it, the cheap one being tried first."""
    judge, never = Exact() if agent.label_set else Hierarchical(), threading.Event()
    for route in ROUTES:
        lacking = [case for case in bank.cases if not case.route]
        results = agent.with_method(route).solve_many([case.sentence for case in lacking])
        for case, result in zip(lacking, results, strict=True):
            question = Question(case.sentence, None, case.concept, (case.concept,))
            if result.concept and judge.correct(question, result.concept, never):
                case.route = route
