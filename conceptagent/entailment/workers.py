"""Spreads work over processes."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from conceptagent.errors import needs

MOST_BY_DEFAULT = 4  # Each holds a spaCy pipeline, of about 0.4 GB.

T = TypeVar("T")
R = TypeVar("R")


def usual_workers() -> int:
    with needs("graph"):
        import joblib
    return int(min(joblib.cpu_count(), MOST_BY_DEFAULT))


def spread(job: Callable[[T], R], items: Iterable[T], workers: int) -> Iterator[R]:
    """The results in order. Only a few items are read ahead."""
    if workers == 1:
        return map(job, items)
    from joblib import Parallel, delayed

    pool = Parallel(workers, return_as="generator", batch_size=1)
    results: Iterator[R] = pool(map(delayed(job), items))
    return results
