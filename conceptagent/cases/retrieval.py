"""Finds the cases nearest to a slot."""

import importlib
import importlib.util
import logging
import sys
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from conceptagent.cases import wording
from conceptagent.cases.bank import Bank, Case
from conceptagent.cases.embedders import embedder
from conceptagent.errors import Stopped
from conceptagent.reader.anchors import Anchored
from conceptagent.reader.concepts import Floats
from conceptagent.reader.labels import Labels
from conceptagent.reader.network import network
from conceptagent.reader.reading import Reading
from conceptagent.result import NearCase
from conceptagent.sample import Sample, Slot, slots
from conceptagent.store import cache_folder, digest, replacing

CANDIDATES, SHOWN = 5, 3
EXACT_UP_TO = 20_000
MOST_FITTED_CONCEPTS = 2000


class Weights(NamedTuple):
    """Of the cosines of the sentence, the slot's clause and the reader's key; then of `fit`,
    the reader's probability for the case's own concept, and of the Jaccard overlap."""

    whole: float
    local: float
    key: float
    fit: float
    literal: float


RETRIEVERS = {
    "combined": Weights(1, 1, 8, 2, 0.5),
    "reader": Weights(0, 0, 8, 2, 0.5),
    "paper": Weights(1, 1, 0, 0, 1000),  # Jaccard alone decides among the candidates.
    "global": Weights(1, 0, 0, 0, 0),
}


class Neighbours(NamedTuple):
    candidates: list[Case]
    best: list[Case]

    def shown(self) -> list[NearCase]:
        return [NearCase(sentence=case.sentence, concept=case.concept) for case in self.best]


def _faiss() -> Any:
    if sys.platform == "darwin" and importlib.util.find_spec("torch"):
        importlib.import_module("torch")  # Loading torch after faiss can crash there.
    return importlib.import_module("faiss")


class Retriever:
    """A bank's index is built when first needed, and kept in the cache folder."""

    def __init__(
        self, bank: Bank, kind: str, embedder_name: str | None = None, base_url: str | None = None
    ) -> None:
        self.bank, self.weights = bank, RETRIEVERS[kind]
        remote = (embedder_name or "").startswith("openai:")
        self._embedder = (
            (embedder_name, base_url if remote else None) if self.weights.whole else None
        )

    def _vectors(self, found: Sequence[Slot], reading: Reading | None = None) -> Floats:
        parts, weights = [], self.weights
        if self._embedder:
            texts = [slot.sentence for slot in found]
            texts += map(wording.local_text, texts[:] if weights.local else ())
            places = {text: at for at, text in enumerate(dict.fromkeys(texts))}
            embedded = embedder(*self._embedder)(list(places))[[places[text] for text in texts]]
            parts += np.split(embedded, len(texts) // len(found))
        if weights.key:
            parts.append((reading or Reading([s.contexts for s in found])).keys * weights.key**0.5)
        # faiss scans 8-bit codes with SIMD only if their width is a multiple of 16.
        parts.append(np.zeros((len(found), -sum(part.shape[1] for part in parts) % 16), np.float32))
        return np.hstack(parts).astype(np.float32)

    def _case_vectors(self, cases: Sequence[Case]) -> Floats:
        return self._vectors([slots(Sample(case.sentence))[0] for case in cases])

    @cached_property
    def index(self) -> Any:
        sentences = [case.sentence for case in self.bank.cases]
        # With the vectors' width, so that an index laid out by other code is never found.
        layout = (self.weights[:3], self._case_vectors(self.bank.cases[:1]).shape[1])
        key = digest(sentences, layout, self._embedder, network().fingerprint)
        path = cache_folder() / f"cases-1-{key[:24]}.faiss"
        if not path.exists():
            if len(sentences) > 5000:
                logging.getLogger("conceptagent").warning(
                    "Indexing %d cases, once.", len(sentences)
                )
            with replacing(path) as scratch:
                _faiss().write_index(self._built(), str(scratch))
        return _faiss().read_index(str(path))

    def _built(self) -> Any:
        faiss, cases = _faiss(), self.bank.cases
        parts = [
            self._case_vectors(cases[at : at + 1024]).astype(np.float16)
            for at in range(0, len(cases), 1024)
        ]
        if len(cases) <= EXACT_UP_TO:
            index = faiss.IndexFlatIP(parts[0].shape[1])
        else:
            lists = int(len(cases) ** 0.5)
            index = faiss.index_factory(
                parts[0].shape[1], f"IVF{lists},SQ8", faiss.METRIC_INNER_PRODUCT
            )
            index.nprobe = 10
            every = max(len(cases) // (40 * lists), 1)
            index.train(np.vstack([part[::every] for part in parts]).astype(np.float32))
        for part in parts:
            index.add(part.astype(np.float32))
        return index

    @cached_property
    def _concepts(self) -> tuple[Anchored, dict[str, int]] | None:
        names = sorted({case.concept for case in self.bank.cases})
        if not self.weights.fit or not 2 <= len(names) <= MOST_FITTED_CONCEPTS:
            return None
        return Anchored(Labels.load(names)), {name: at for at, name in enumerate(names)}

    def nearest(self, found: Sequence[Slot], reading: Reading) -> list[Neighbours]:
        return self.search(found, self._vectors(found, reading), reading)

    def search(self, found: Sequence[Slot], vectors: Floats, reading: Reading) -> list[Neighbours]:
        """A slot never gets its own sentence, with whichever name hidden, as a case."""
        scores, numbers = self.index.search(vectors, 40)
        fits = self._concepts[0].shares(reading).tolist() if self._concepts else None
        near = []
        for at, slot in enumerate(found):
            pairs = zip(scores[at].clip(-100).round(4).tolist(), numbers[at].tolist(), strict=True)
            hits = [(score, self.bank.cases[number]) for score, number in pairs if number >= 0]
            if fits and self._concepts:
                hits = [
                    (s + self.weights.fit * fits[at][self._concepts[1][c.concept]], c)
                    for s, c in hits
                ]
            near.append(self._ranked(slot, sorted(hits, key=lambda hit: -hit[0])))
        return near

    def _ranked(self, slot: Slot, hits: list[tuple[float, Case]]) -> Neighbours:
        own, sides = wording.words(slot.sentence), wording.sides(slot.sentence)
        others = (
            hit for hit in hits if not wording.same_sentence(own, wording.words(hit[1].sentence))
        )
        kept = list(islice(others, CANDIDATES))
        best = sorted(
            kept,
            key=lambda hit: (
                -hit[0]
                - self.weights.literal * wording.jaccard(sides, wording.sides(hit[1].sentence))
            ),
        )
        return Neighbours([case for _, case in kept], [case for _, case in best[:SHOWN]])


def retriever(bank: Bank, kind: str, embedder_name: str | None, base_url: str | None) -> Retriever:
    """On a machine that cannot download the default embedder, the default ranks without it."""
    if kind == "combined" and embedder_name is None:
        try:
            embedder(None, None)
        except Stopped as error:
            logging.getLogger("conceptagent").warning("Ranking cases by the reader: %s", error)
            kind = "reader"
    return Retriever(bank, kind, embedder_name, base_url)
