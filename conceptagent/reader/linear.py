"""A softmax classifier in NumPy, for labels and routes learnt from a user's examples."""

import numpy as np
from numpy.typing import NDArray

from conceptagent.reader.concepts import Floats
from conceptagent.reader.network import unit
from conceptagent.reader.reading import Reading

ROUNDS = 120
PENALTY = 2.0


def features(reading: Reading) -> Floats:
    ones = np.ones((len(reading.vectors), 1), np.float32)
    return np.hstack([2 * unit(reading.vectors), reading.keys, ones])


def fit(rows: Floats, classes: NDArray[np.intp], start: Floats) -> Floats:
    """Weights that correct the scores `start`, by accelerated descent on a ridge-held log loss."""
    # The loss curves at most half as much as the squared error, which bounds a safe step.
    curvature = rows.T @ rows / 2 + PENALTY * np.eye(rows.shape[1], dtype=np.float32)
    step = np.linalg.inv(curvature)
    weights = ahead = np.zeros((rows.shape[1], start.shape[1]), np.float32)
    for turn in range(ROUNDS):
        scores = start + rows @ ahead
        errors = np.exp(scores - scores.max(1, keepdims=True))
        errors /= errors.sum(1, keepdims=True)
        errors[np.arange(len(classes)), classes] -= 1
        moved = ahead - step @ (rows.T @ errors + PENALTY * ahead)
        weights, ahead = moved, moved + turn / (turn + 3) * (moved - weights)
    return weights
