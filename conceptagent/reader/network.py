"""Runs the embedded encoder through ONNX Runtime."""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from conceptagent.reader.concepts import MODEL, Floats
from conceptagent.reader.pieces import WordPieces
from conceptagent.reader.window import Context, by_length, label_context, windows
from conceptagent.store import file_digest

_GPUS = ("CUDAExecutionProvider", "ROCMExecutionProvider", "DmlExecutionProvider")


def cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(os.environ.get("CONCEPTAGENT_THREADS") or min(usable or 1, 16))


class Session:
    """Runs each group of rows on one core, which beats sharing a small group among cores."""

    def __init__(self, path: Path | str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        gpus = [name for name in _GPUS if name in onnxruntime.get_available_providers()]
        providers = [*gpus, "CPUExecutionProvider"]
        self._session = onnxruntime.InferenceSession(
            str(path),
            options,
            providers=providers,
            # On a CPU the fused operator takes four times as long as its parts.
            disabled_optimizers=[] if gpus else ["SkipLayerNormFusion", "BiasSkipLayerNormFusion"],
        )
        self.group_size = 256 if self._session.get_providers()[0] in gpus else 16
        self._threads = 1 if gpus else cores()

    def run(self, outputs: list[str], feeds: list[dict[str, Any]]) -> list[list[Floats]]:
        if len(feeds) == 1:
            return [self._session.run(outputs, feeds[0])]
        with ThreadPoolExecutor(self._threads) as pool:
            return list(pool.map(lambda feed: self._session.run(outputs, feed), feeds))


def unit(vectors: Floats) -> Floats:
    lengths = np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return np.asarray(vectors / lengths, np.float32)


class Network:
    def __init__(self) -> None:
        self._session = Session(MODEL / "reader.onnx")
        self.pieces = WordPieces((MODEL / "tokenizer.json").read_text(encoding="utf-8"))
        settings = json.loads((MODEL / "settings.json").read_text(encoding="utf-8"))
        self.labels: list[str] = settings["labels"]
        self.temperature: float = settings["temperature"]

    def run(self, contexts: Sequence[Context], *outputs: str) -> list[Floats]:
        found = windows(self.pieces, contexts)
        groups = by_length(found, self._session.group_size)
        feeds = [
            {
                "ids": np.array([found[at].ids for at in group], np.int64),
                "capitals": np.array([found[at].capitals for at in group], np.int64),
                "slots": np.array([[found[at].slot] for at in group], np.int64),
            }
            for group in groups
        ]
        order = np.argsort([at for group in groups for at in group])
        parts = self._session.run(list(outputs), feeds)
        return [np.concatenate(part)[order] for part in zip(*parts, strict=True)]

    def meanings(self, texts: Sequence[str]) -> Floats:
        """Unit vectors that lie close for labels of like meaning."""
        return unit(self.run([label_context(text) for text in texts], "meaning")[0])

    @cached_property
    def fingerprint(self) -> str:
        return file_digest(MODEL / "reader.onnx")[:16]


@cache
def network() -> Network:
    return Network()


@cache
def table(name: str) -> Floats:
    """`meanings` of the concepts' names, their `prior`, and the `centre` and `axes` of keys."""
    with np.load(MODEL / "tables.npz", allow_pickle=False) as tables:
        return np.asarray(tables[name], np.float32)
