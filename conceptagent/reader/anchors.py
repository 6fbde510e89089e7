"""Places labels in the concept hierarchy, so that they work with no training."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from conceptagent.reader.concepts import ROOT, Floats, hierarchy, plain
from conceptagent.reader.labels import Labels
from conceptagent.reader.network import network, table
from conceptagent.reader.reading import Doubles, Reading

SPILL = 0.03  # The weight of a concept that no label covers, against one that a label does.
TEMPERING = 0.25  # How much of the training data's mix of concepts is taken back out.
UNSAID = 0.7  # How much of a broad concept's own share goes the way of its kinds.
SHARPNESS = 12.0

_REST = {"other", "others", "misc", "miscellaneous", "none", "else", "unknown", "o", "na", "n a"}
_LISTED = re.compile(r"[,;&|/]| or | and | such as | like | including |\be\.g\.")


def _phrases(name: str) -> list[str]:
    """`/person/artist` is an artist; `artist or author` and `film/book` list two things."""
    steps = [step for step in re.split(r"[/>:.-]", name) if plain(step)]
    if len(steps) > 1 and hierarchy().named(name) is None:
        first, last = hierarchy().headed(steps[0]), hierarchy().headed(steps[-1])
        nested = first is not None and last is not None and first in hierarchy().lineages[last]
        if plain(steps[-1]) in _REST:
            return _phrases(steps[-2])
        if nested or name.startswith("/") or ">" in name or plain(steps[0]) in _REST:
            return [plain(steps[-1])] if last is not None else [plain(" ".join(steps[-2:]))]
    listed = [plain(part).removeprefix("other ") for part in _LISTED.split(name.replace("_", " "))]
    return [spaced(part) for part in listed if part]


def spaced(phrase: str) -> str:
    """Parts `footballcoach`, where it ends in a concept's name and starts with a long word."""
    if " " in phrase or hierarchy().named(phrase) is not None:
        return phrase
    cuts = (at for at in range(4, len(phrase) - 3) if hierarchy().named(phrase[at:]))
    return next((f"{phrase[:at]} {phrase[at:]}" for at in cuts), phrase)


def _likeness(texts: Sequence[str]) -> Floats:
    """For each text and concept, the cosine to the nearest of the concept's names."""
    concepts = np.array(list(hierarchy().aliases.values()))
    firsts = np.flatnonzero(np.diff(concepts, prepend=-1))
    likeness = np.maximum.reduceat(network().meanings(texts) @ table("meanings").T, firsts, 1)
    likeness[:, ROOT] = -1
    return np.asarray(likeness)


@lru_cache(maxsize=50_000)
def anchors(name: str, description: str = "") -> dict[int, float]:
    """The concepts that a label stands for, each with a weight that is 1 where it is sure."""
    tree = hierarchy()
    if plain(name) in _REST or tree.named(name) == ROOT:
        return {ROOT: 1.0}
    found: dict[int, float] = {}
    for phrase in _phrases(name):
        if (concept := tree.named(phrase)) is not None:
            found[concept] = 1.0
        else:
            found = _guessed(phrase) | found
    described: dict[int, float] = {}
    for phrase in _phrases(description.replace("/", ","))[:12]:
        if concept := tree.headed(phrase):
            described[concept] = 1.0
    if description and not described and max(found.values(), default=0) < 1:
        described = _guessed(description)
    if described:  # It outweighs a guess at the name's meaning, but cannot widen a known name.
        found = {concept: weight for concept, weight in found.items() if weight == 1}
        broader = {at for concept in found for at in tree.lineages[concept]}
        found |= {at: weight for at, weight in described.items() if at not in broader}
    return found or {ROOT: 1.0}


def _guessed(phrase: str) -> dict[int, float]:
    """By meaning, and within the kinds of the phrase's head word where that is a concept."""
    likeness = _likeness([phrase])[0]
    if head := hierarchy().headed(phrase):
        likeness = likeness + 0.25 * hierarchy().under[:, head]
    best = np.argsort(-likeness)[:3]
    weights = np.exp(2 * SHARPNESS * (likeness[best] - likeness[best[0]]))
    return {int(at): 0.8 * float(w) for at, w in zip(best, weights, strict=True) if w > 0.3}


def place(name: str, description: str = "") -> int:
    """The one concept that best stands for a label."""
    found = anchors(name, description)
    return max(found, key=found.__getitem__)


@lru_cache(maxsize=50_000)
def path(name: str, description: str = "") -> tuple[str, ...]:
    """The name, then the broader concepts that all its readings share."""
    tree, found = hierarchy(), anchors(name, description)
    sure = [concept for concept, weight in found.items() if weight == max(found.values())]
    shared = [at for at in tree.lineages[sure[0]] if all(at in tree.lineages[c] for c in sure)]
    itself = tree.named(name) in shared or (sure == shared[:1] and not tree.headed(name))
    return (name, *(tree.names[at] for at in shared[itself:]))


def path_under(labels: "Anchored | None", concept: str) -> list[str]:
    return list(path(concept, labels.labels.described[concept] if labels else ""))


class Anchored:
    """Scores a label set by giving each concept's share to the labels that cover it."""

    def __init__(self, labels: Labels) -> None:
        self.labels = labels
        own = {plain(name): at for at, name in enumerate(network().labels)}
        known = [own.get(plain(name)) for name in labels.names]
        whole = len(set(known) - {None}) == len(known) >= 0.9 * len(own)
        self._fewnerd = np.array(known) if whole else None

    @cached_property
    def _claims(self) -> Floats:
        claims = np.zeros((len(hierarchy()), len(self.labels.names)), np.float32)
        for at, (name, description) in enumerate(self.labels.described.items()):
            for concept, weight in anchors(name, description).items():
                claims[concept, at] = weight
        return claims

    def covering(self, name: str) -> str | None:
        """The label that a concept falls under."""
        if label := self.labels.match(name):
            return label
        rows = (self._claims[at] for at in (*hierarchy().lineages[place(name)], ROOT))
        return next((self.labels.names[int(row.argmax())] for row in rows if row.any()), None)

    @cached_property
    def _matrix(self) -> Doubles:
        """Rows are concepts, columns are labels."""
        tree, claims = hierarchy(), self._claims.astype(np.float64)
        prior = tree.under.T @ table("prior")
        below = tree.under.T @ (claims * np.sqrt(prior)[:, None])
        alike = np.exp(SHARPNESS * _likeness([*map(plain, self.labels.names)]).T)
        matrix = np.zeros_like(claims)
        for concept, lineage in enumerate(tree.lineages[1:], 1):
            above = matrix[lineage[1]] if any(claims[at].any() for at in lineage[1:]) else None
            if claims[concept].any():
                kept = 1 if above is None else claims[concept].max()
                matrix[concept] = kept * _shares(claims[concept] ** 4)
                matrix[concept] += 0 if above is None else (1 - kept) * above
            elif above is not None:
                matrix[concept] = above
            else:
                kin = next((below[at] for at in lineage if below[at].any()), None)
                near = _shares(alike[concept] * (1 if kin is None else kin))
                weight = SPILL if kin is None else 3 * SPILL
                matrix[concept] = weight * (near + _shares(claims[ROOT]) * (kin is None) * 3)
        # A broad concept's own share stands for kinds left unsaid, which other labels may cover.
        of_kinds = tree.under.T @ (matrix * table("prior")[:, None]) / prior[:, None]
        unclaimed = ~claims.any(1)
        matrix[unclaimed] += UNSAID * (of_kinds - matrix)[unclaimed]
        matrix += 1e-3 / len(self.labels.names)
        matrix[ROOT] = 0
        return np.asarray(matrix / (table("prior") @ matrix) ** TEMPERING)

    def shares(self, reading: Reading) -> Doubles:
        if self._fewnerd is not None:
            return _shares(reading.fewnerd[:, self._fewnerd])
        return _shares(reading.concepts @ self._matrix)


@lru_cache(maxsize=8)
def anchored(described: tuple[tuple[str, str], ...]) -> Anchored:
    """Kept, so that `solve(text, labels=...)` in a loop places its labels once."""
    return Anchored(Labels(dict(described)))


def _shares(weights: Doubles) -> Doubles:
    return np.asarray(weights / np.maximum(weights.sum(-1, keepdims=True), 1e-300))
