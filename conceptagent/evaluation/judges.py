"""Judges say whether an answer is right, and which of two concepts is the more specific."""

import json
import re
import threading
from typing import NamedTuple, Protocol

from conceptagent.errors import CallFailed
from conceptagent.labelled import Labelled
from conceptagent.llm.prompts import quoted
from conceptagent.llm.replies import Verdict
from conceptagent.reader.anchors import anchors, place, spaced
from conceptagent.reader.concepts import ROOT, hierarchy, plain, singulars
from conceptagent.reasoning.resources import Llm


class Question(NamedTuple):
    """A sample as a judge sees it. `accepted` has the reference and any other right answers."""

    sentence: str
    entity: str | None
    reference: str
    accepted: tuple[str, ...]

    @classmethod
    def of(cls, one: Labelled) -> "Question":
        others = one.row.get("accepted") or ()
        if not isinstance(others, str | list):
            others = ()
        if isinstance(others, str):
            try:
                others = list(json.loads(others))
            except (ValueError, TypeError):
                others = str(others).replace(";", ",").split(",")
        return cls(
            one.slot.sentence, one.row.text("entity"), one.concept, (one.concept, *map(str, others))
        )


class Judge(Protocol):
    """None is no verdict. `finer` is 1 if `a` is the more specific, -1 if `b` is, else 0."""

    def correct(self, question: Question, answer: str, halted: threading.Event) -> bool | None: ...

    def finer(self, question: Question, a: str, b: str, halted: threading.Event) -> int | None: ...


def same(a: str, b: str) -> bool:
    """Apart from letter case, spacing and number."""
    a, b = (plain(name).replace(" ", "") or name for name in (a, b))
    return a in singulars(b) or b in singulars(a)


def _concepts(name: str) -> list[int]:
    """A judge goes by names and head words, never by a guess at the meaning alone."""
    tree, sure = hierarchy(), [at for at, weight in anchors(name).items() if weight == 1]
    if sure or re.search(r"\b(not|no|non|of)\b", plain(name)):
        return [concept for concept in sure if concept != ROOT]
    # A head word may have another sense, as in "film star", so the meaning must bear it out.
    head, meant = tree.headed(spaced(plain(name))), place(name)
    return [head] if head and tree.path(head)[-1:] == tree.path(meant)[-1:] else []


def is_kind(a: str, b: str) -> bool:
    """Whether `a` is `b` or a kind of it."""
    lineages = hierarchy().lineages
    return same(a, b) or any(y in lineages[x] for x in _concepts(a) for y in _concepts(b))


class Exact:
    def correct(self, question: Question, answer: str, halted: threading.Event) -> bool | None:
        return any(same(answer, right) for right in question.accepted)

    def finer(self, question: Question, a: str, b: str, halted: threading.Event) -> int | None:
        narrower, broader = is_kind(a, b), is_kind(b, a)
        if narrower and broader:  # One head word: "jazz singer" says more than "singer".
            named_a, named_b = (hierarchy().named(name) is not None for name in (a, b))
            return 0 if same(a, b) or "other" in plain(f"{a} {b}").split() else named_b - named_a
        return narrower - broader


class Hierarchical(Exact):
    """Also accepts a synonym of the reference, a kind of it, or a concept that it is a kind of."""

    def correct(self, question: Question, answer: str, halted: threading.Event) -> bool | None:
        # "other person" denies that the entity is of any named kind of person.
        broader = is_kind(question.reference, answer) and not plain(answer).startswith("other ")
        related = broader or is_kind(answer, question.reference)
        return related or super().correct(question, answer, halted)


class ByModel:
    """The one model that sees hidden names."""

    def __init__(self, llm: Llm) -> None:
        self._llm = llm

    def _ask(
        self,
        prompt: str,
        values: dict[str, str | None],
        choices: list[str],
        halted: threading.Event,
    ) -> str | None:
        messages = self._llm.prompts.render(prompt, {k: quoted(v) for k, v in values.items()})
        try:
            return self._llm.exchange(halted).choose(messages, choices, Verdict)
        except CallFailed:
            return None

    def correct(self, question: Question, answer: str, halted: threading.Event) -> bool | None:
        values = {
            "sentence": question.sentence,
            "entity": question.entity,
            "reference": question.reference,
        }
        verdict = self._ask(
            "judge-correct", values | {"answer": answer}, ["correct", "incorrect"], halted
        )
        return None if verdict is None else verdict == "correct"

    def finer(self, question: Question, a: str, b: str, halted: threading.Event) -> int | None:
        """Asked in both orders, so that a liking for the first place cancels out."""
        if same(a, b):
            return 0
        worth = {"first": 1, "second": -1, "same": 0}
        one, other = (
            self._ask(
                "judge-granularity",
                {"sentence": question.sentence, "first": x, "second": y},
                list(worth),
                halted,
            )
            for x, y in ((a, b), (b, a))
        )
        return None if one is None or other is None else int((worth[one] - worth[other]) / 2)
