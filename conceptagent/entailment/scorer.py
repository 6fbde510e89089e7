"""The paper's abstraction detection: an encoder that scores a premise and a hypothesis."""

import logging
import random
from collections.abc import Iterable, Sequence
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import Any

import torch

from conceptagent import encoders
from conceptagent.entailment.export import training_pairs
from conceptagent.entailment.graph import Graph
from conceptagent.entailment.pairs import TOO_LONG, Pair
from conceptagent.errors import InputError
from conceptagent.folders import SCORER
from conceptagent.schedule import Schedule

ENCODER = "cross-encoder/nli-deberta-v3-base"
KIND = "AutoModelForSequenceClassification"
RATE, BATCH, WINDOW, TOKENS_AT_ONCE = 3e-5, 16, 512, 2048
GRAPH_PAIRS, GRAPH_PAIRS_ALONE = 1500, 6000


def _plain(text: str) -> str:
    """Data sets differ in their final stops and first capitals, which must not decide."""
    text = text.rstrip(". ")
    return f"{text[:1].upper()}{text[1:]}."


class Scorer:
    def __init__(self, model: Any, tokenizer: Any) -> None:
        """An NLI model keeps its head, and its "entailment" is set against the other labels."""
        self._model, self._tokenizer = model, tokenizer
        self.window = encoders.window(model, tokenizer, WINDOW)
        names = {name.lower(): int(at) for at, name in model.config.id2label.items()}
        self._entails = names.get("entailment", len(names) - 1)

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> "Scorer":
        SCORER.manifest(Path(folder))
        model, tokenizer = encoders.load(folder, KIND)
        return cls(encoders.for_inference(model), tokenizer)

    def save(self, folder: str | PathLike[str]) -> None:
        with SCORER.writing(Path(folder)) as scratch:
            self._model.save_pretrained(scratch)
            self._tokenizer.save_pretrained(scratch)

    def encoded(self, pairs: Sequence[Sequence[Any]]) -> list[dict[str, list[int]]]:
        if not pairs:
            return []
        batch = self._tokenizer(*([_plain(one[side]) for one in pairs] for side in (0, 1)))
        return [dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True)]

    def log_odds(self, rows: Sequence[dict[str, list[int]]]) -> Any:
        batch = self._tokenizer.pad(list(rows), return_tensors="pt").to(encoders.DEVICE)
        logits = self._model(**batch).logits.float()
        others = logits[:, [at for at in range(logits.shape[1]) if at != self._entails]]
        return logits[:, self._entails] - (others.logsumexp(1) if others.shape[1] else 0)

    def score_many(self, pairs: Iterable[Sequence[Any]]) -> list[float | None]:
        """For each (premise, hypothesis), from 0 to 1; None for one too long to be read whole."""
        rows = self.encoded(list(pairs))
        scores: list[float | None] = [None] * len(rows)
        sizes = sorted((len(row["input_ids"]), at) for at, row in enumerate(rows))
        for size, group in groupby(sizes, lambda pair: pair[0]):  # No padding is needed.
            places, step = [at for _, at in group if size <= self.window], TOKENS_AT_ONCE // size
            for start in range(0, len(places), step or 1):
                some = places[start : start + step]
                with encoders.running():
                    shares = self.log_odds([rows[at] for at in some]).double().sigmoid().tolist()
                for at, share in zip(some, shares, strict=True):
                    scores[at] = float(f"{share:.6g}")
        return scores

    def score(self, premise: str, hypothesis: str) -> float:
        if (found := self.score_many([(premise, hypothesis)])[0]) is None:
            raise InputError(TOO_LONG)
        return found


def train(
    pairs: Sequence[Pair] = (),
    graph: Graph | None = None,
    encoder: str | None = None,
    schedule: Schedule | None = None,
) -> Scorer:
    """With both, the graph's pairs come once and first, so that the labelled ones have the last
    word. Pairs over the encoder's window are left out."""
    schedule = schedule or Schedule()
    most = GRAPH_PAIRS if pairs else GRAPH_PAIRS_ALONE
    mined = list(training_pairs(graph, most, schedule.seed)) if graph else []
    if graph and not mined:
        raise InputError(f"{graph.path} has no edges to learn from")
    torch.manual_seed(schedule.seed)
    model, tokenizer = encoders.load(encoder or ENCODER, KIND)
    scorer = Scorer(model, tokenizer)
    first, own = (
        [
            (row, float(bool(one.label)))
            for row, one in zip(scorer.encoded(some), some, strict=True)
            if len(row["input_ids"]) <= scorer.window
        ]
        for some in (mined, pairs)
    )

    if long := len(pairs) - len(own):
        logging.getLogger("conceptagent").warning("Left out %d pairs that are too long.", long)
    if len({label for _, label in first + own}) < 2:
        raise InputError("training needs pairs that entail and pairs that do not")

    def batches(epoch: int, chance: random.Random) -> list[Any]:
        parts = (first if epoch == 0 or not own else [], own)
        return [
            batch
            for part in parts
            for batch in encoders.shuffled_batches(
                part, BATCH, lambda one: len(one[0]["input_ids"]), chance
            )
        ]

    def loss(batch: Any) -> Any:
        rows, labels = zip(*batch, strict=True)
        odds = scorer.log_odds(rows)
        return torch.nn.functional.binary_cross_entropy_with_logits(odds, odds.new_tensor(labels))

    encoders.fine_tune(model, None, batches, loss, schedule, RATE)
    encoders.for_inference(model)
    return scorer
