"""Appendix A.2's distilled simplifier: for a marked verb, it tags the words of that verb's clause."""

import random
from collections.abc import Iterator, Sequence
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import torch

from conceptagent import encoders
from conceptagent.entailment.extraction import is_predicate
from conceptagent.entailment.graph import Graph
from conceptagent.entailment.language import pipeline
from conceptagent.entailment.simplifying import is_complex
from conceptagent.errors import InputError
from conceptagent.folders import TAGGER
from conceptagent.schedule import Schedule
from conceptagent.store import file_digest

ENCODER = "google-bert/bert-base-cased"
RATE, BATCH, WINDOW, UNKNOWN = 5e-5, 16, 192, -100
KIND = "AutoModelForTokenClassification"


class Example(NamedTuple):
    words: list[str]
    verb: int
    kept: frozenset[int] = frozenset()


def example(source: Any, simple: Any) -> Example | None:
    """A word that the source has twice is taken where it is nearest to the verb."""
    lower = [token.lower_ for token in source]
    verbs = sorted(filter(is_predicate, simple), key=lambda token: token.dep_ != "ROOT")
    wanted, found = [token.lower_ for token in simple if not token.is_punct], []
    for verb in (at for at, word in enumerate(lower) if verbs and word == verbs[0].lower_):
        free, kept = sorted(range(len(lower)), key=lambda at: abs(at - verb)), set[int]()
        for word in wanted:
            kept.update([at for at in free if lower[at] == word and at not in kept][:1])
        spread = sum(abs(at - verb) for at in kept)
        found.append((spread, Example([token.text for token in source], verb, frozenset(kept))))
    return min(found, key=lambda pair: pair[0])[1] if found else None


class Tagger:
    def __init__(self, model: Any, tokenizer: Any, name: str = "") -> None:
        self._model, self._tokenizer, self.name = model, tokenizer, name
        self._window = encoders.window(model, tokenizer, WINDOW)

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> "Tagger":
        TAGGER.manifest(path := Path(folder))
        model, tokenizer = encoders.load(path, KIND)
        return cls(
            encoders.for_inference(model),
            tokenizer,
            f"the tagger {file_digest(path / 'model.safetensors')[:8]}",
        )

    def save(self, folder: str | PathLike[str]) -> None:
        with TAGGER.writing(Path(folder)) as scratch:
            self._model.save_pretrained(scratch)
            self._tokenizer.save_pretrained(scratch)

    def _logits(self, examples: Sequence[Example]) -> tuple[Any, list[dict[int, int]]]:
        """Also the first token of each word that fits the window."""
        texts, starts = [], []
        for one in examples:
            text, own = "", []
            for at, word in enumerate(one.words):
                own.append(len(text) + 2 * (at == one.verb))
                text += f"[ {word} ] " if at == one.verb else f"{word} "
            texts.append(text)
            starts.append(own)
        batch = self._tokenizer(
            texts, padding=True, truncation=True, max_length=self._window, return_tensors="pt"
        )
        firsts = [
            {
                at: t
                for at, start in enumerate(own)
                if (t := batch.char_to_token(row, start)) is not None
            }
            for row, own in enumerate(starts)
        ]
        return self._model(**batch.to(encoders.DEVICE)).logits.float(), firsts

    def loss(self, examples: Sequence[Example]) -> Any:
        logits, firsts = self._logits(examples)
        labels = torch.full(logits.shape[:2], UNKNOWN)
        for row, (one, own) in enumerate(zip(examples, firsts, strict=True)):
            labels[row, [*own.values()]] = torch.tensor([int(at in one.kept) for at in own]).long()
        return torch.nn.functional.cross_entropy(logits.transpose(1, 2), labels.to(logits.device))

    def __call__(self, sentences: Sequence[Any]) -> list[list[str]]:
        asked = [
            (number, Example([token.text for token in span], verb.i - span.start))
            for number, span in enumerate(sentences)
            if is_complex(span)
            for verb in filter(is_predicate, span)
        ]
        found: list[list[str]] = [[] for _ in sentences]
        asked.sort(key=lambda pair: len(pair[1].words))
        for start in range(0, len(asked), BATCH):
            some = asked[start : start + BATCH]
            with encoders.running():
                logits, firsts = self._logits([one for _, one in some])
            for (number, one), tags, own in zip(
                some, logits.argmax(2).tolist(), firsts, strict=True
            ):
                if len(own) == len(one.words):
                    kept = (
                        one.words[at] for at, token in own.items() if tags[token] or at == one.verb
                    )
                    found[number].append(" ".join(kept))
        return found


def _examples(graph: Graph) -> Iterator[Example]:
    nlp = pipeline(graph.settings["parsing"][0])
    rows = graph.rows("SELECT sentence, text FROM simple ORDER BY rowid")
    for number, own in groupby(rows, lambda row: row[0]):
        source = nlp.make_doc(graph.sentence(number))
        yield from filter(None, (example(source, doc) for doc in nlp.pipe(t for _, t in own)))


def distill(graph: Graph, encoder: str | None = None, schedule: Schedule | None = None) -> Tagger:
    """Learns from the LLM's simple sentences that a graph holds."""
    schedule, examples = schedule or Schedule(), list(_examples(graph))
    if not examples:
        raise InputError(f"{graph.path} holds no simplified sentences: build it with --model")
    torch.manual_seed(schedule.seed)
    model, tokenizer = encoders.load(encoder or ENCODER, KIND, num_labels=2)
    tagger = Tagger(model, tokenizer)

    def batches(epoch: int, chance: random.Random) -> list[list[Example]]:
        return encoders.shuffled_batches(examples, BATCH, lambda one: len(one.words), chance)

    encoders.fine_tune(model, None, batches, tagger.loss, schedule, RATE)
    return tagger
