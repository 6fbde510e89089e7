"""Runs jobs on threads, which work inside a notebook's event loop too."""

import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import TypeVar

from conceptagent.errors import BudgetSpent

AHEAD = 4096  # Jobs that may finish while an earlier one hangs.
PATIENCE = 15.0  # Seconds that a stopped run waits, so that paid replies reach the cache.

T = TypeVar("T")
Job = Callable[[threading.Event], T]


def in_order(jobs: Iterable[Job[T]], workers: int) -> Generator[T, None, None]:
    """The jobs' results in their order. A job's error sets the event that halts the rest.

    With no workers the jobs run in this thread, which is faster for jobs that never wait.
    """
    halted, causes = threading.Event(), list[BaseException]()
    if not workers:
        yield from (job(halted) for job in jobs)
        return
    waiting = SimpleQueue[tuple[Job[T], Future[T]] | None]()
    pending = deque[Future[T]]()
    threads: list[threading.Thread] = []

    def work() -> None:
        while entry := waiting.get():
            job, outcome = entry
            try:
                if halted.is_set() or causes:
                    raise InterruptedError
                outcome.set_result(job(halted))
            except BaseException as error:
                if not causes:
                    causes.append(error)
                if not isinstance(error, BudgetSpent):  # Calls within the budget may still go out.
                    halted.set()
                outcome.set_exception(causes[0])

    patience = 1.0
    try:
        for job in jobs:
            pending.append(Future())
            waiting.put((job, pending[-1]))
            if len(threads) < workers:
                threads.append(threading.Thread(target=work, daemon=True))
                threads[-1].start()
            while pending and (pending[0].done() or len(pending) > AHEAD):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except Exception:
        patience = PATIENCE
        raise
    finally:
        halted.set()
        deadline = time.monotonic() + patience
        for _ in threads:
            waiting.put(None)
        for thread in threads:
            thread.join(max(deadline - time.monotonic(), 0))
