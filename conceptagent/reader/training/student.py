"""Distils the teacher into the small encoder that ships."""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import load_file, save_file
from sentence_transformers import SentenceTransformer
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoTokenizer

from conceptagent.reader.pieces import WordPieces
from conceptagent.reader.training.encoder import Encoder
from conceptagent.reader.training.features import DEVICE
from conceptagent.reader.training.rows import Row
from conceptagent.reader.training.teacher import Head, Output, Truth
from conceptagent.reader.window import Context, Window, by_length, label_context, windows

STUDENT = "sentence-transformers/all-MiniLM-L6-v2"
GROUP, GROUPS_A_STEP, TEXTS_A_STEP = 16, 4, 12
TOKEN_MULTIPLE = 48


@cache
def student_tokenizer() -> str:
    """The tokenizer's definition, as JSON."""
    return str(AutoTokenizer.from_pretrained(STUDENT).backend_tokenizer.to_str())


class Student(nn.Module):
    """`meaning` maps a label's slot vector to the label's sentence embedding."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder(STUDENT)
        self.head = Head(self.encoder.width)
        self.meaning = nn.Linear(self.encoder.width, self.encoder.width)
        self.register_buffer("step", torch.tensor(0))

    @torch.no_grad()
    def read(self, contexts: Sequence[Context]) -> Tensor:
        found = windows(WordPieces(student_tokenizer()), contexts)
        vectors = torch.empty(len(found), self.encoder.width, device=DEVICE)
        for group in by_length(found, 64):
            with torch.autocast(DEVICE, torch.bfloat16):
                vectors[group] = self.encoder([[found[at] for at in group]]).float()
        return vectors


def _groups(found: Sequence[Window], pool: list[int], size: int) -> Iterator[list[int]]:
    """Groups of one length, in a new order on every pass, without end."""
    while True:
        random.shuffle(pool)
        groups = by_length([found[at] for at in pool], size)
        random.shuffle(groups)
        yield from ([pool[at] for at in group] for group in groups)


def _filler(groups: list[list[Window]]) -> list[Window]:
    """Rounds a step's tokens up. Each new matrix shape makes the CPU back end compile kernels."""
    length = -sum(len(group) * len(group[0].ids) for group in groups) % TOKEN_MULTIPLE
    length = length or TOKEN_MULTIPLE
    return [Window([0] * length, [0] * length, 0)]


def _imitation(output: Output, taught: Output) -> Tensor:
    concepts = functional.cross_entropy(output.concepts, taught.concepts.softmax(1))
    labels = functional.cross_entropy(output.labels, taught.labels.softmax(1))
    hidden = functional.mse_loss(output.hidden, taught.hidden) / taught.hidden.var(0).mean()
    return 0.7 * concepts + labels + 2 * hidden


class Stage(NamedTuple):
    """The steps from `start` to `end`, of 64 rows each. `vectors` are the teacher's for the rows.

    `pace` scales the learning rates, and `trust` weighs the rows' own truth against the teacher.
    """

    rows: Sequence[Row]
    truth: Truth
    vectors: Tensor
    start: int
    end: int
    pace: float
    trust: float


def distil(
    stage: Stage,
    taught: Head,
    texts: Sequence[str],
    checkpoint: Path,
    report: Callable[[Student], str],
) -> Student:
    """Trains to the end of the stage, going on from the checkpoint if there is one."""
    rows, steps, student = stage.rows, stage.end, Student().to(DEVICE)
    student.head.concepts.load_state_dict(taught.concepts.state_dict())
    student.head.labels.load_state_dict(taught.labels.state_dict())
    if checkpoint.exists():
        student.load_state_dict(load_file(checkpoint))
    first = int(student.get_buffer("step"))
    if first >= steps:
        return student
    found = windows(WordPieces(student_tokenizer()), [row.context for row in rows])
    worded = windows(WordPieces(student_tokenizer()), [label_context(text) for text in texts])
    meanings = torch.as_tensor(SentenceTransformer(STUDENT).encode(list(texts), batch_size=256))
    random.seed(first)
    groups = _groups(found, [at for at, row in enumerate(rows) for _ in range(row.repeats)], GROUP)
    text_groups = _groups(worded, list(range(len(texts))), TEXTS_A_STEP)
    parts = [
        (student.encoder, 2.5e-4),
        (student.head.first, 1e-3),
        (student.meaning, 1e-3),
        (student.head.concepts, 1e-4),
        (student.head.labels, 1e-4),
    ]
    optimiser = torch.optim.AdamW(
        [{"params": part.parameters()} for part, _ in parts], betas=(0.9, 0.98), fused=True
    )
    for step in range(first + 1, steps + 1):
        fading = (steps - step + 1) / (0.7 * (steps - stage.start))
        pace = stage.pace * min((step - first) / 250, 1, fading)
        for settings, (_, rate) in zip(optimiser.param_groups, parts, strict=True):
            settings["lr"] = rate * pace
        chosen, words = [next(groups) for _ in range(GROUPS_A_STEP)], next(text_groups)
        at = torch.tensor([index for group in chosen for index in group])
        batch = [*([found[i] for i in group] for group in chosen), [worded[i] for i in words]]
        with torch.autocast(DEVICE, torch.bfloat16):
            slots = student.encoder([*batch, _filler(batch)])
            output = student.head(slots[: len(at)])
            meant = student.meaning(slots[len(at) : -1]).float()
            lesson = taught(stage.vectors[at].to(DEVICE, torch.bfloat16))
        missed = 1 - functional.cosine_similarity(meant, meanings[words].to(DEVICE)).mean()
        optimiser.zero_grad()
        torch.autograd.backward(
            _imitation(output, lesson) + stage.trust * stage.truth.loss(output, at) + missed
        )
        nn.utils.clip_grad_norm_(student.parameters(), 5.0, foreach=True)
        optimiser.step()
        if step % 1000 == 0 or step == steps:
            student.get_buffer("step").fill_(step)
            save_file(student.state_dict(), checkpoint.with_suffix(".partial"))
            checkpoint.with_suffix(".partial").replace(checkpoint)
            print(f"student: step {step} of {steps}: {report(student)}", flush=True)
    return student
