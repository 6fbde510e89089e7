"""The methods by name."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

from conceptagent.reasoning import baselines, controller
from conceptagent.reasoning.attempt import Attempt
from conceptagent.reasoning.deductive import deductive
from conceptagent.reasoning.hybrid import hybrid
from conceptagent.reasoning.inductive import inductive
from conceptagent.result import Route


class Method(NamedTuple):
    """`cases` says which retriever feeds it: the user's, or the baselines' plain cosine."""

    run: Callable[[Attempt], str | None]
    cases: Literal["chosen", "global"] | None = None
    searches: bool = False


def _routed(choose: Callable[[Attempt], Route]) -> Method:
    return Method(partial(hybrid, choose=choose), "chosen", searches=True)


LLM_METHODS = {
    "few-shot": Method(baselines.few_shot),
    "icl": Method(baselines.in_context, "global"),
    "cot": Method(baselines.chain_of_thought),
    "icl-cot": Method(baselines.in_context_thought, "global"),
    "self-consistency": Method(baselines.self_consistency),
    "decomposition": Method(baselines.decomposition),
    "verification": Method(baselines.verification),
    "inductive": Method(inductive, "chosen"),
    "deductive": Method(deductive, searches=True),
    "hybrid": _routed(controller.controller),
    "hybrid-random": _routed(controller.at_random),
    "hybrid-prompt": _routed(controller.by_prompt),
    "hybrid-cases": _routed(controller.by_cases),
    "hybrid-classifier": _routed(lambda attempt: attempt.predicted_route),
    "inductive-first": _routed(lambda _: "inductive"),
    "deductive-first": _routed(lambda _: "deductive"),
    "cascade": _routed(controller.controller),
}
