"""Runs the frozen teacher, and keeps what it computed so that an interrupted run goes on."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from transformers import AutoTokenizer

from conceptagent.reader.training.encoder import Encoder
from conceptagent.reader.window import Context, by_length, windows

TEACHER = "FacebookAI/roberta-base"
CHUNK = 8192
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"

_JOINS = [(f" {mark}", mark) for mark in (",", ".", ";", ":", "!", "?", ")", "%", "'s ")]


class _Pieces:
    """The teacher's tokens keep their case, so it needs no marks for capitals."""

    def __init__(self) -> None:
        self._tokenizer = own = AutoTokenizer.from_pretrained(TEACHER)
        self.specials: tuple[int, int, int] = (
            own.bos_token_id,
            own.mask_token_id,
            own.eos_token_id,
        )

    def __call__(self, text: str) -> tuple[list[int], list[int]]:
        ids = self._tokenizer.encode(text, add_special_tokens=False)
        return ids, [0] * len(ids)


def teacher_vectors(contexts: Sequence[Context], work: Path) -> Tensor:
    """The teacher's vector at the mask, for each context."""
    pieces = _Pieces()
    encoder = Encoder(TEACHER).eval().to(DEVICE, torch.bfloat16)
    parts = []
    for at in range(0, len(contexts), CHUNK):
        chunk = [Context(_join(a).rstrip(), _join(b)) for a, b in contexts[at : at + CHUNK]]
        path = work / f"teacher-{hashlib.sha256(json.dumps(chunk).encode()).hexdigest()[:16]}.npy"
        if not path.exists():
            found = windows(pieces, chunk)
            vectors = np.empty((len(chunk), encoder.width), np.float16)
            with torch.inference_mode():
                for group in by_length(found, 32):
                    vectors[group] = encoder([[found[i] for i in group]]).half().cpu().numpy()
            np.save(work / "partial.npy", vectors)
            (work / "partial.npy").replace(path)
            print(f"teacher: {at + len(chunk)} of {len(contexts)}", flush=True)
        parts.append(torch.from_numpy(np.load(path)))
    return torch.cat(parts)


def _join(text: str) -> str:
    """The teacher's tokens carry spaces, and it learnt from natural text."""
    for spaced, joined in [*_JOINS, ("( ", "(")]:
        text = text.replace(spaced, joined)
    return text
