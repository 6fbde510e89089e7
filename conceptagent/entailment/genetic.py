"""The paper's Algorithm 1, as the baseline for `selection.select`. The lowest objective wins."""

from collections.abc import Sequence

import numpy as np

from conceptagent.entailment.selection import BALANCE, Options

POPULATION, SURVIVORS, GENERATIONS = 100, 20, 200


def evolve(words: Sequence[Options], balance: float = BALANCE, seed: int = 0) -> list[str]:
    if not (n := len(words)):
        return []
    chance = np.random.default_rng(seed)
    names, concepts = np.unique([name for own in words for name in own], return_inverse=True)
    squares = np.array([square for own in words for square in own.values()])
    counts = np.array([len(own) for own in words])
    offsets = np.cumsum(counts) - counts

    def random(size: int) -> np.ndarray:
        return np.asarray(offsets + chance.integers(counts, size=(size, n)))

    def ranked(population: np.ndarray) -> np.ndarray:
        cells = concepts[population] + len(names) * np.arange(len(population))[:, None]
        entropy = -np.log(np.bincount(cells.ravel())[cells] / n).mean(1)
        values = balance * entropy + (1 - balance) * np.sqrt(squares[population].mean(1))
        return np.asarray(population[values.argsort(kind="stable")])

    population, young = ranked(random(POPULATION)), POPULATION - SURVIVORS
    for _ in range(GENERATIONS):
        parents = population[chance.integers(SURVIVORS, size=(2, young))]
        children = np.where(chance.random((young, n)) < 0.5, parents[0], parents[1])
        children = np.where(chance.random((young, n)) < 1 / n, random(young), children)
        population = ranked(np.vstack([population[:SURVIVORS], children]))
    return [str(name) for name in names[concepts[population[0]]]]
