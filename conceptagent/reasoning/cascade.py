"""Decides which of the reader's answers go on to the LLM."""

from collections.abc import Sequence
from itertools import accumulate

SURE = 0.5
DEFAULT_SHARE = 0.4  # Under a half, since the hard samples cost more calls than the easy ones.


def sent_on(
    confidences: Sequence[float], share: float | None = None, accuracy: float | None = None
) -> set[int]:
    """The least confident of a block of samples.

    The reader is calibrated, so the mean confidence of what it keeps estimates its accuracy.
    """
    order = sorted(range(len(confidences)), key=lambda at: -confidences[at])
    if accuracy is not None:
        sums = accumulate(confidences[at] for at in order)
        kept = sum(total >= accuracy * count for count, total in enumerate(sums, 1))
    elif share is not None:
        kept = len(order) - int(share * len(order) + 0.5)
    else:
        unsure = sum(confidence < SURE for confidence in confidences)
        kept = len(order) - min(unsure, max(int(DEFAULT_SHARE * len(order)), 1))
    return set(order[kept:])
