"""Every call passes here: the cache, the budget, the time limit and the retries."""

import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple
from weakref import WeakValueDictionary

from conceptagent.errors import BudgetSpent, CallFailed, Stopped
from conceptagent.llm.chat import ChatModel, PassingFault, Reply, Request
from conceptagent.llm.faults import retrying
from conceptagent.llm.local import LocalModel
from conceptagent.result import Usage
from conceptagent.store import Store, digest

FAILURES_IN_A_ROW = 20

_SAMPLES_OWN = re.compile("filter|policy|safety|flagged|context|too long|window", re.IGNORECASE)


class Gist(NamedTuple):
    """What is kept of a reply. A judge's own words may hold a hidden name, so they are not."""

    name: str
    of: Callable[[str], str]


WHOLE = Gist("", str)


def _check_whole(request: Request, prompt_tokens: int) -> None:
    """Ollama cuts a long prompt to its window without a word. The token count gives it away."""
    at_window = any(abs(prompt_tokens - window) <= 4 for window in (2048, 4096, 8192))
    if at_window and sum(len(one["content"]) for one in request.messages) > 5 * prompt_tokens:
        raise CallFailed("the server cut the prompt to fit its context window: raise the window")


class Budget:
    """Counts paid calls. `take` is false once there are none left."""

    def __init__(self, calls: int | None) -> None:
        self._left, self._lock = calls, threading.Lock()

    def take(self) -> bool:
        if self._left is None:
            return True
        with self._lock:
            self._left -= 1
            return self._left >= 0


class Caller:
    def __init__(
        self, model: ChatModel, cache: bool, timeout: float, take: Callable[[], bool]
    ) -> None:
        self.model = model
        self._store = Store("replies-1") if cache else None
        self._timeout, self.take = timeout, take
        self._lock = threading.Lock()
        self._asking = WeakValueDictionary[str, threading.Semaphore]()
        self._failures = 0

    def call(
        self, request: Request, halted: threading.Event, gist: Gist = WHOLE
    ) -> tuple[str, Usage, float]:
        """The reply's gist, its cost, and the seconds that it took when it was paid for."""
        key = digest(self.model.name, *request, gist.name)
        with self._lock:
            turn = self._asking.setdefault(key, threading.Semaphore())
        with turn if self._store else threading.Lock():  # Twins in flight are paid for once.
            if self._store and (kept := self._store.get(key)):
                usage = Usage(cached_calls=1, cached_tokens=kept["tokens"])
                return kept["text"], usage, kept["seconds"]
            started, usage, again = time.perf_counter(), Usage(), True
            while again:
                text, prompt, completion, again = self._paid(request, halted)
                usage.add(Usage(calls=1, prompt_tokens=prompt, completion_tokens=completion))
            _check_whole(request, prompt)
            text = gist.of(text.encode(errors="replace").decode())
            seconds = time.perf_counter() - started
            if self._store:
                self._store.put(key, {"text": text, "tokens": usage.tokens, "seconds": seconds})
        return text, usage, seconds

    def _paid(self, request: Request, halted: threading.Event) -> Reply:
        if not self.take():
            raise BudgetSpent("the budget of --max-calls is spent")
        try:
            reply = retrying()(self._in_time, request, halted)
        except (PassingFault, CallFailed) as fault:
            self._failures += not _SAMPLES_OWN.search(str(fault))
            if getattr(fault, "down", False) or self._failures >= FAILURES_IN_A_ROW:
                raise Stopped(str(fault)) from fault
            raise CallFailed(str(fault)) from fault
        self._failures = 0
        return reply

    def _in_time(self, request: Request, halted: threading.Event) -> Reply:
        """A socket's time-out misses a server that drips bytes, so the whole call has one."""
        if halted.is_set():
            raise Stopped("the run has stopped")
        if isinstance(self.model, LocalModel):
            return self.model.complete(request)
        outcome = Future[Reply]()

        def complete() -> None:
            try:
                outcome.set_result(self.model.complete(request))
            except BaseException as error:
                outcome.set_exception(error)

        threading.Thread(target=complete, daemon=True).start()
        try:
            return outcome.result(self._timeout)
        except TimeoutError:
            raise PassingFault("the model did not answer in time") from None
