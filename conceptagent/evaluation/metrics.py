"""The measures of one method, and of a pair. docs/evaluation.md defines them."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from conceptagent.result import Result

RESAMPLES = 2000


class Scored(NamedTuple):
    """`correct` is None for a failed or unscored sample. `guess` is the class answered."""

    reference: str
    result: Result
    correct: bool | None
    finer: int | None = None
    guess: str | None = None

    @property
    def status(self) -> str:
        if self.result.error:
            return "unsure" if self.result.unsure else "failed"
        return {None: "unscored", True: "correct", False: "wrong"}[self.correct]


def mean(values: Sequence[float]) -> float | None:
    return sum(values) / len(values) if values else None


def aqs(accuracy: float, worse: float) -> float:
    return accuracy * (1 - worse)


def harmonic(a: float, b: float) -> float:
    return 2 * a * b / (a + b) if a + b else 0.0


def interval(values: Sequence[float | None], groups: Sequence[Hashable]) -> list[float] | None:
    """A 95 % bootstrap interval of the mean. Rows of one group are drawn together."""
    sums: dict[Hashable, tuple[float, int]] = {}
    for value, group in zip(values, groups, strict=True):
        if value is not None:
            total, count = sums.get(group, (0, 0))
            sums[group] = (total + value, count + 1)
    if not sums:
        return None
    # Groups with the same totals are drawn as one kind, which makes large sets quick.
    kinds = Counter(sums.values())
    shares = np.array(list(kinds.values())) / len(sums)
    totals = np.random.default_rng(0).multinomial(len(sums), shares, RESAMPLES) @ np.array(
        list(kinds)
    )
    return [
        round(float(edge), 4) for edge in np.quantile(totals[:, 0] / totals[:, 1], [0.025, 0.975])
    ]


def granularity(verdicts: Sequence[int | None]) -> dict[str, Any]:
    known = [verdict for verdict in verdicts if verdict is not None]
    return {
        "better_r": mean([verdict > 0 for verdict in known]),
        "worse_r": mean([verdict < 0 for verdict in known]),
        "all_r": mean(known),
        "granularity_unscored": len(verdicts) - len(known),
    }


def _macro(judged: Sequence[Scored]) -> dict[str, float | None]:
    truths = Counter(one.reference for one in judged)
    hits = Counter(one.reference for one in judged if one.correct)
    claims = hits + Counter(one.guess for one in judged if not one.correct and one.guess)
    pairs = [
        (hits[name] / max(claims[name], 1), hits[name] / count) for name, count in truths.items()
    ]
    precision, recall = mean([p for p, _ in pairs]), mean([r for _, r in pairs])
    return {
        "precision": precision,
        "recall": recall,
        "f1": None if precision is None or recall is None else harmonic(precision, recall),
        "mean_class_f1": mean([harmonic(*pair) for pair in pairs]),
    }


def cost(result: Result) -> tuple[int, int]:
    """Calls and tokens, cached ones too, so that the order of methods does not matter."""
    usage = result.usage
    return usage.calls + usage.cached_calls, usage.tokens + usage.cached_tokens


def measures(scored: Sequence[Scored], groups: Sequence[Hashable]) -> dict[str, Any]:
    judged = [one for one in scored if one.correct is not None]
    statuses = Counter(one.status for one in scored)
    accuracy = mean([bool(one.correct) for one in judged])
    grain = granularity([one.finer for one in scored if one.correct])
    by_concept: dict[str, list[bool]] = {}
    for one in judged:
        by_concept.setdefault(one.reference, []).append(bool(one.correct))
    known = accuracy == 0 or grain["worse_r"] is not None
    return {
        "samples": len(scored),
        **{
            status: statuses[status]
            for status in ("correct", "wrong", "unsure", "failed", "unscored")
        },
        "accuracy": accuracy,
        "accuracy_interval": interval([one.correct for one in scored], groups),
        "accuracy_of_all": statuses["correct"] / len(scored),
        **_macro(judged),
        "length": mean([len(one.result.concept.split()) for one in scored if one.result.concept]),
        **grain,
        "aqs": aqs(accuracy, grain["worse_r"] or 0) if accuracy is not None and known else None,
        "calls": sum(cost(one.result)[0] for one in scored),
        "tokens": sum(cost(one.result)[1] for one in scored),
        "seconds": round(sum(one.result.seconds for one in scored), 3),
        "routes": dict(Counter(one.result.route for one in scored if one.result.route)),
        "by_concept": {
            name: {"samples": len(v), "accuracy": mean(v)} for name, v in by_concept.items()
        },
    }


def compared(
    a: Sequence[Scored], b: Sequence[Scored], groups: Sequence[Hashable]
) -> dict[str, Any]:
    """On the samples that have a verdict under both methods."""
    pairs = [(x.correct, y.correct) for x, y in zip(a, b, strict=True)]
    gaps = [None if x is None or y is None else x - y for x, y in pairs]
    return {
        "samples": sum(gap is not None for gap in gaps),
        "difference": mean([gap for gap in gaps if gap is not None]),
        "difference_interval": interval(gaps, groups),
        "upper_bound": mean([x or y for x, y in pairs if x is not None and y is not None]),
    }


def cascade_curve(reader: Sequence[Scored], llm: Sequence[Scored]) -> list[dict[str, Any]]:
    """What sending the reader's least confident samples on would give, at each share."""
    order = sorted(range(len(reader)), key=lambda at: reader[at].result.confidence or 0)
    points = []
    for share in (0, 0.25, 0.5, 0.75, 1):
        cut = round(share * len(order))
        kept = [reader[at] for at in order[cut:]]
        mixed = [llm[at] for at in order[:cut]] + kept
        points.append(
            {
                "sent": share,
                "accuracy": mean([one.correct for one in mixed if one.correct is not None]),
                "kept_accuracy": mean([one.correct for one in kept if one.correct is not None]),
                "calls": sum(cost(one.result)[0] for one in mixed),
                "tokens": sum(cost(one.result)[1] for one in mixed),
            }
        )
    return points
