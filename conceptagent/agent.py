"""The library's front: `Agent` and `solve`."""

import copy
import threading
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, overload

from conceptagent import blocks
from conceptagent.blocks import Item
from conceptagent.cases.bank import Bank
from conceptagent.cases.retrieval import RETRIEVERS, Retriever, retriever
from conceptagent.errors import InputError
from conceptagent.parallel import Job, in_order
from conceptagent.reader.anchors import Anchored, anchored
from conceptagent.reader.labels import Labels
from conceptagent.reader.network import network
from conceptagent.reader.trained import Trained
from conceptagent.reasoning.methods import LLM_METHODS
from conceptagent.reasoning.pipeline import Pipeline
from conceptagent.reasoning.resources import Llm
from conceptagent.result import Result, Usage
from conceptagent.sample import Sample, Slot, marker_pattern, slots
from conceptagent.settings import Settings
from conceptagent.store import digest, file_digest

METHODS = ("reader", *LLM_METHODS)

Block = Sequence[Item]
Found = list[Slot] | InputError


class Agent(Settings):
    """Solves samples. Make one and keep it: it holds the loaded models and the call budget."""

    method: str

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.retriever not in RETRIEVERS:
            raise InputError(f"--retriever is one of: {', '.join(RETRIEVERS)}")
        self._markers = marker_pattern(self.slot)
        self.label_set: Anchored | None = None
        if self.reader:
            self.label_set = Trained.load(self.reader)
        elif self.labels is not None:
            self.label_set = anchored(tuple(Labels.load(self.labels).described.items()))
        self.bank = Bank.load(self.cases) if self.cases else None
        self._retrievers: dict[str, Retriever] = {}
        self.llm: Llm | None = None
        self._use(self.method)

    def _use(self, method: str) -> None:
        if method not in METHODS:
            raise InputError(f"there is no method {method}; use one of: {', '.join(METHODS)}")
        self.method, llm = method, None
        if method != "reader":
            if self.model is None:
                raise InputError(f"the method {method} needs an LLM: add --model")
            self.llm = llm = self.llm or Llm(self)
        self._pipeline = Pipeline(method, self, self.label_set, self.case_retriever, llm)

    def with_method(self, method: str) -> "Agent":
        """An agent that shares this one's model, budget and cases."""
        other = copy.copy(self)
        other._use(method.lower())
        self.llm = other.llm
        return other

    def case_retriever(self, kind: str | None = None) -> Retriever:
        kind = kind or self.retriever
        if kind not in self._retrievers:
            bank = self.bank or Bank.load()
            self._retrievers[kind] = retriever(bank, kind, self.embedder, self.base_url)
        return self._retrievers[kind]

    def solve(
        self, text: str | Sample, entity: str | None = None, *, trace: bool = False
    ) -> Result:
        """Raises `InputError` for a text that cannot be solved, such as one with no slot."""
        sample = (
            Sample(text.text, entity or text.entity)
            if isinstance(text, Sample)
            else Sample(text, entity)
        )
        found = slots(sample, self._markers)
        return list(self._solve_found([[found]], trace))[0]

    @overload
    def solve_many(self, texts: Collection[Any], *, trace: bool = False) -> list[Result]: ...
    @overload
    def solve_many(self, texts: Iterable[Any], *, trace: bool = False) -> Iterable[Result]: ...
    def solve_many(self, texts: Iterable[Any], *, trace: bool = False) -> Iterable[Result]:
        """One result a text, in order. A text that cannot be solved gets a result with an error.

        A list or a column gives a list. An iterator gives an iterator, and memory stays flat.
        """
        if isinstance(texts, str | bytes) or hasattr(texts, "columns"):
            raise InputError("solve_many takes a list or a column of texts")
        results = self.solve_blocks(blocks.blocks(map(blocks.item, texts), blocks.size), trace)
        return list(results) if hasattr(texts, "__len__") else results

    def solve_blocks(self, given: Iterable[Block], trace: bool) -> Generator[Result, None, None]:
        return self._solve_found(([*map(self._slots, block)] for block in given), trace)

    def _slots(self, item: Item) -> Found:
        try:
            return slots(item, self._markers) if isinstance(item, Sample) else item
        except InputError as error:
            return error

    def _solve_found(
        self, given: Iterable[list[Found]], trace: bool
    ) -> Generator[Result, None, None]:
        jobs = (job for block in given for job in self._jobs(block, trace))
        return in_order(jobs, 0 if self.method == "reader" else self.concurrency)

    def _jobs(self, block: list[Found], trace: bool) -> Iterator[Job[Result]]:
        """One job a text, which runs the jobs of its slots."""
        every = [slot for found in block if isinstance(found, list) for slot in found]
        jobs = self._pipeline.jobs(every, trace)
        for found in block:
            own = list(islice(jobs, len(found))) if isinstance(found, list) else []
            yield partial(self._finish, found, own, trace)

    def _finish(
        self, found: Found, jobs: list[Job[Result]], trace: bool, halted: threading.Event
    ) -> Result:
        if isinstance(found, InputError):
            cases: list[Any] | None = [] if trace else None
            return Result(
                method=self.method, error=str(found), cases=cases, slots=[] if self.slot else None
            )
        results = [job(halted) for job in jobs]
        for slot, result in zip(found, results, strict=True):
            result.sentence, result.slot, result.offsets = slot.sentence, slot.marker, slot.offsets
        if not self.slot:
            return results[0]
        whole = results[0].model_copy(update={"slots": results, "usage": Usage()})
        whole.error = next((result.error for result in results if result.error), None)
        for result in results:
            whole.usage.add(result.usage)
        return whole

    def fingerprint(self) -> dict[str, object]:
        """The settings that shape answers, by option name. Stored results must agree with them."""
        shaping: dict[str, object] = {
            "method": self.method,
            "release": network().fingerprint,
            "labels": self.label_set and digest([*self.label_set.labels.described.items()]),
            "reader": self.reader and file_digest(Path(self.reader)),
            "slot": list(self.slot),
            "cases": self.bank and self.bank.fingerprint,
        }
        if self.llm and self.method != "reader":
            source = Path(self.llm.knowledge)
            shaping |= {
                "model": self.llm.model.name,
                "knowledge": [source.name, source.is_file() and source.stat().st_size],
                "prompts": self.llm.prompts.fingerprint,
                "retriever": self.retriever,
                "embedder": self.embedder,
            }
        if self.method == "cascade":
            shaping |= {"send-share": self.send_share, "reader-accuracy": self.reader_accuracy}
        return shaping


def solve(
    text: str | Sample, entity: str | None = None, *, trace: bool = False, **options: Any
) -> Result:
    """Solves one text. The options are `Agent`'s."""
    return Agent(**options).solve(text, entity, trace=trace)
