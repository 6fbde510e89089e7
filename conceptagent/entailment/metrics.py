"""How well scores tell entailments from the rest."""

from collections.abc import Sequence

import numpy as np


def measure(labels: Sequence[bool], scores: Sequence[float]) -> dict[str, float | None]:
    """Accuracy and macro-F1 take a score over 0.5 for "entails". PR AUC is average precision.
    Equal scores count as one step of a curve, and the areas need both labels."""
    truth, values = np.array(labels, bool), np.array(scores, float)
    said = values > 0.5
    f1 = [
        2 * ((said == label) & (truth == label)).sum() / size
        for label in (False, True)
        if (size := (said == label).sum() + (truth == label).sum())
    ]
    found = {"accuracy": float((said == truth).mean()), "macro_f1": float(np.mean(f1))}
    if truth.all() or not truth.any():
        return {**found, "roc_auc": None, "pr_auc": None}
    _, steps = np.unique(-values, return_inverse=True)
    right, wrong = np.bincount(steps, truth), np.bincount(steps, ~truth)
    above = right.cumsum()
    return {
        **found,
        "roc_auc": float(wrong @ (above - right / 2) / (right.sum() * wrong.sum())),
        "pr_auc": float(right @ (above / (above + wrong.cumsum())) / right.sum()),
    }
