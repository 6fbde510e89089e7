"""Sentence embedders. Each turns texts into unit vectors."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from conceptagent.errors import CallFailed, Stopped, needs, one_line
from conceptagent.llm.chat import PassingFault
from conceptagent.llm.faults import retrying, sorted_fault
from conceptagent.llm.openai_api import client
from conceptagent.reader.concepts import Floats
from conceptagent.reader.network import Session, network, unit
from conceptagent.store import Store, digest

DEFAULT = "Xenova/all-MiniLM-L6-v2"

Embedder = Callable[[Sequence[str]], Floats]


@cache
def embedder(name: str | None, base_url: str | None = None) -> Embedder:
    """`openai:NAME`, any sentence-transformers model, or by default MiniLM through ONNX."""
    if name is None:
        return _onnx()
    if name.startswith("openai:"):
        return _openai(name.removeprefix("openai:"), base_url)
    with needs("torch"):
        from sentence_transformers import SentenceTransformer
    try:
        model = SentenceTransformer(
            name.removeprefix("local:"), model_kwargs={"use_safetensors": True}
        )
    except (OSError, ValueError) as error:
        raise Stopped(f"cannot load the embedder {name}: {one_line(error)}") from error
    return lambda texts: unit(np.asarray(model.encode(list(texts), show_progress_bar=False)))


def _fetched(name: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(kept := try_to_load_from_cache(DEFAULT, name), str):
        return kept
    try:
        return hf_hub_download(DEFAULT, name)
    except Exception as error:  # The hub client passes on its HTTP library's errors too.
        raise Stopped(
            f"cannot download the embedder {DEFAULT}; `--retriever reader` needs none: "
            f"{one_line(error, 120)}"
        ) from error


def _onnx() -> Embedder:
    session, pieces = Session(_fetched("onnx/model_quantized.onnx")), network().pieces
    start, _, end = pieces.specials  # The reader is a MiniLM too, with the same vocabulary.

    def embed(texts: Sequence[str]) -> Floats:
        # One text a run: this model scales its integers by the whole batch.
        rows = [np.array([[start, *pieces(text)[0][:254], end]], np.int64) for text in texts]
        feeds = [
            {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            for ids in rows
        ]
        return unit(
            np.stack([states[0].mean(0) for (states,) in session.run(["last_hidden_state"], feeds)])
        )

    return embed


def _openai(model: str, base_url: str | None) -> Embedder:
    import openai

    api, store = client(base_url, 60), Store("embeddings-1")

    def fetch(texts: list[str]) -> list[list[float]]:
        try:
            found = api.embeddings.create(model=model, input=texts, encoding_format="float").data
        except openai.APIError as error:
            raise sorted_fault(error, api.api_key) from None
        return [one.embedding for one in sorted(found, key=lambda one: one.index)]

    def embed(texts: Sequence[str]) -> Floats:
        known = {text: store.get(digest(model, base_url, text)) for text in texts}
        missing = [text for text, vector in known.items() if vector is None]
        for at in range(0, len(missing), 256):
            try:
                vectors = retrying()(fetch, missing[at : at + 256])
            except (PassingFault, CallFailed) as fault:
                raise Stopped(f"the embedder failed: {fault}") from fault
            for text, vector in zip(missing[at : at + 256], vectors, strict=True):
                store.put(digest(model, base_url, text), vector)
                known[text] = vector
        return unit(np.array([known[text] for text in texts], np.float32))

    return embed
