"""The paper's complex-to-simple step: an LLM rewrites each sentence as simple ones."""

import re
import threading
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from conceptagent.entailment.extraction import is_predicate
from conceptagent.errors import CallFailed, InputError
from conceptagent.llm.prompts import quoted
from conceptagent.llm.replies import Sentences, readings
from conceptagent.parallel import in_order
from conceptagent.reasoning.resources import Llm
from conceptagent.settings import Settings
from conceptagent.store import digest

if TYPE_CHECKING:
    from spacy.tokens import Span

MOST_SENTENCES = 12

_BREAK = re.compile(
    r"\n|(?:^|\s)\d{1,2}[.)]\s+(?=[A-Za-z])|(?<=[.!?])(?<![A-Z]\.)(?<!\b[A-Z][a-z]\.)\s+"
)


def is_complex(sentence: "Span") -> bool:
    """A sentence with one verb has nothing to split."""
    return sum(map(is_predicate, sentence)) > 1


class LlmSimplifier:
    """Takes `Agent`'s model options. A sentence whose call fails counts in `failed`."""

    def __init__(self, model: Any = None, **options: Any) -> None:
        self.settings = Settings(model, **options)
        if self.settings.model is None:
            raise InputError("simplifying needs an LLM: add --model")
        self.llm, self.failed = Llm(self.settings), 0
        self.name = (
            f"{self.llm.model.name} (prompt {digest(self.llm.prompts.texts['graph-simplify'])[:8]})"
        )

    def __call__(self, sentences: Sequence["Span"]) -> list[list[str]]:
        jobs = [partial(self._ask, one.text if is_complex(one) else "") for one in sentences]
        found = list(in_order(jobs, self.settings.concurrency))
        self.failed += found.count(None)
        return [own or [] for own in found]

    def _ask(self, text: str, halted: threading.Event) -> list[str] | None:
        if not text:
            return []
        messages = self.llm.prompts.render("graph-simplify", {"sentence": quoted(text)})
        try:
            reply = self.llm.exchange(halted).ask(messages, Sentences)
        except CallFailed:
            return None
        written = next((one.sentences for one in readings(Sentences, reply)), reply)
        parts = (part.strip(' -*\t"') for part in _BREAK.split(written[:5000]))
        return list(filter(None, parts))[:MOST_SENTENCES]
