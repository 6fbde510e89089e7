"""From a block of slots to their results: the reader, an LLM method, or the cascade of both."""

import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

from conceptagent.cases.retrieval import Retriever
from conceptagent.parallel import Job
from conceptagent.reader.anchors import Anchored, path_under
from conceptagent.reader.answers import Guess, guesses
from conceptagent.reader.reading import Reading
from conceptagent.reasoning.cascade import sent_on
from conceptagent.reasoning.reasoner import Reasoner
from conceptagent.reasoning.resources import Llm
from conceptagent.result import Alternative, Result, Step
from conceptagent.sample import Slot
from conceptagent.settings import Settings

READ_AT_ONCE = 512
PREPARED_AT_ONCE = 32  # Few, so that the first calls go out early.


class Pipeline:
    def __init__(
        self,
        method: str,
        settings: Settings,
        labels: Anchored | None,
        retriever: Callable[[str | None], Retriever],
        llm: Llm | None,
    ) -> None:
        self._method, self._settings, self._labels, self._retriever = (
            method,
            settings,
            labels,
            retriever,
        )
        self._reasoner = Reasoner(method, llm, labels, retriever) if llm else None

    def jobs(self, slots: Sequence[Slot], trace: bool) -> Iterator[Job[Result]]:
        drafts: Sequence[Result | None] = [None] * len(slots)
        sent: Collection[int] = range(len(slots))
        if self._method in ("reader", "cascade"):
            parts = (slots[at : at + READ_AT_ONCE] for at in range(0, len(slots), READ_AT_ONCE))
            drafts = read = [draft for part in parts for draft in self._read(part, trace)]
            if not self._reasoner:
                yield from (partial(_kept, draft) for draft in read)
                return
            sure = [draft.confidence or 0 for draft in read]
            sent = sent_on(sure, self._settings.send_share, self._settings.reader_accuracy)
        for start in range(0, len(slots), PREPARED_AT_ONCE):
            some = range(start, min(start + PREPARED_AT_ONCE, len(slots)))
            asked = [at for at in some if at in sent]
            jobs = dict(
                zip(
                    asked,
                    self._asked([slots[at] for at in asked], [drafts[at] for at in asked], trace),
                    strict=True,
                )
            )
            for at in some:
                draft = drafts[at]
                yield partial(_kept, draft) if draft and at not in sent else jobs[at]

    def _read(self, slots: Sequence[Slot], trace: bool) -> list[Result]:
        reading = Reading([slot.contexts for slot in slots])
        results = [
            Result(
                concept=best.concept,
                confidence=best.confidence,
                path=path_under(self._labels, best.concept),
                alternatives=[
                    Alternative(concept=name, confidence=share) for name, share in others
                ],
                method=self._method,
                route="reader",
            )
            for best, *others in guesses(reading, self._labels)
        ]
        if trace:
            for result, near in zip(
                results, self._retriever("reader").nearest(slots, reading), strict=True
            ):
                result.steps = [
                    Step(kind="reader", text=f"{result.concept} ({result.confidence:.0%})")
                ]
                result.cases = near.shown()
        return results

    def _asked(
        self, slots: list[Slot], drafts: list[Result | None], trace: bool
    ) -> list[Job[Result]]:
        if not slots or not self._reasoner:
            return []
        jobs = self._reasoner.jobs(slots, [_hints(draft) for draft in drafts], trace)
        return [partial(_after, *pair) for pair in zip(drafts, jobs, strict=True)]


def _kept(draft: Result, _: threading.Event) -> Result:
    return draft


def _hints(draft: Result | None) -> list[Guess]:
    if draft is None:
        return []
    others = (Guess(one.concept, one.confidence) for one in draft.alternatives[:2])
    return [Guess(draft.concept or "", draft.confidence or 0), *others]


def _after(draft: Result | None, job: Job[Result], halted: threading.Event) -> Result:
    result = job(halted)
    if draft:
        result.steps[:0] = draft.steps
        result.alternatives = [
            Alternative(**guess._asdict())
            for guess in _hints(draft)
            if guess.concept != result.concept
        ]
    return result
