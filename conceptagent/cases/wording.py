"""Literal comparisons of masked sentences."""

import re

from conceptagent.sample import SLOT

_WORD = re.compile(r"\[entity\]|\w+")


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def local_text(sentence: str) -> str:
    """The clause that holds the slot, with its neighbours if it has under four words."""
    clauses = re.split(r",(?!\d)|[;:]\s|(?<=[a-z]{3}[.!?])\s+(?=[A-Z\[])", sentence)
    at = next(at for at, clause in enumerate(clauses) if SLOT in clause)
    if len(words(clauses[at])) < 4:
        return ",".join(clauses[max(at - 1, 0) : at + 2]).strip()
    return clauses[at].strip()


def sides(sentence: str) -> tuple[set[str], set[str]]:
    left, _, right = local_text(sentence).partition(SLOT)
    return set(words(left)), set(words(right))


def jaccard(a: tuple[set[str], set[str]], b: tuple[set[str], set[str]]) -> float:
    """The mean of the overlaps left and right of the slot. Two empty sides agree."""
    return sum(len(x & y) / len(x | y) if x or y else 1 for x, y in zip(a, b, strict=True)) / 2


def same_sentence(a: list[str], b: list[str]) -> bool:
    """Whether two lists of words can be one sentence, each with another name hidden."""
    if a == b:
        return True
    if a.index(SLOT) > b.index(SLOT):
        a, b = b, a
    # One sentence reads: start, a's name, middle, b's name, end.
    start, rest = a[: a.index(SLOT)], a[a.index(SLOT) + 1 :]
    lead, end = b[: b.index(SLOT)], b[b.index(SLOT) + 1 :]
    if a.count(SLOT) + b.count(SLOT) > 2:
        return len(set(a) & set(b)) >= 0.7 * min(len(set(a)), len(set(b)))
    if lead[: len(start)] != start or rest[len(rest) - len(end) :] != end:
        return False
    after, before = rest[: len(rest) - len(end)], lead[len(start) :]
    sizes = range(min(len(after), len(before)) - 1, -1, -1)
    middle = next((n for n in sizes if after[:n] == before[len(before) - n :]), None)
    return middle is not None and 3 * (len(start) + middle + len(end)) >= min(len(a), len(b))
