import io
import json
import os
import re
import socket
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

import pytest
from corpora import gifts
from hypothesis import settings
from maps import debate
from servers import Chat, Wiki

from conceptagent import Agent
from conceptagent.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def indexes(tmp_path_factory):
    """The built-in bank's index, built once."""
    folder = tmp_path_factory.mktemp("indexes")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CONCEPTAGENT_CACHE", str(folder))
        Agent(method="reader").solve("[entity] sang", trace=True)
    return list(folder.glob("*.faiss"))


@pytest.fixture(autouse=True)
def isolated(request, monkeypatch, tmp_path, indexes):
    """A new user folder, no keys, short waits, and no network but loopback."""
    for name in list(os.environ):
        if name.startswith(("CONCEPTAGENT_", "OPENAI_")):
            monkeypatch.delenv(name)
    (tmp_path / "cache").mkdir()
    for index in indexes:
        os.link(index, tmp_path / "cache" / index.name)
    monkeypatch.setenv("CONCEPTAGENT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("conceptagent.llm.faults.FIRST_WAIT", 0.01)
    monkeypatch.chdir(tmp_path)
    resolve = socket.getaddrinfo

    def loopback_only(host, *args, **kwargs):
        if host not in ("127.0.0.1", "localhost"):
            pytest.fail(f"a test tried to reach {host}")
        return resolve(host, *args, **kwargs)

    if not request.node.get_closest_marker("extra"):
        monkeypatch.setattr(socket, "getaddrinfo", loopback_only)


@pytest.fixture
def chat():
    with Chat() as server:
        yield server
        server.shutdown()


@pytest.fixture
def wiki(monkeypatch):
    with Wiki() as server:
        monkeypatch.setenv("CONCEPTAGENT_WIKIPEDIA_URL", server.url)
        yield server
        server.shutdown()


@pytest.fixture
def agent(chat):
    defaults = {"base_url": chat.url, "retriever": "reader", "knowledge": "none"}
    return lambda **options: Agent("openai:m", **defaults | options)


@pytest.fixture
def llm(chat):
    """The command-line options of the loopback model."""
    return ["--model", "openai:m", "--base-url", chat.url]


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(monkeypatch):
    def run(*args):
        monkeypatch.setattr(sys, "argv", ["conceptagent", *map(str, args)])
        out, err = io.StringIO(), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as stop:
            main()
        return Ran(stop.value.code, out.getvalue(), err.getvalue())

    return run


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """The folder of a tiny untrained encoder that knows the words of the tests' own data."""
    import torch
    import transformers

    texts = [*gifts(), *(node.text for seed in range(20) for node in debate(seed).nodes.values())]
    words = sorted({*re.findall(r"\w+|\S", " ".join([*texts, "[ ] a b"]).lower())})
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    folder, sizes = tmp_path_factory.mktemp("encoder"), {"hidden_size": 32, "intermediate_size": 64}
    config = transformers.BertConfig(
        vocab_size=len(vocabulary),
        num_hidden_layers=1,
        num_attention_heads=2,
        max_position_embeddings=130,
        **sizes,
    )
    torch.manual_seed(0)
    model = transformers.BertModel(config)
    model.get_input_embeddings().weight.data *= 10  # Words must outweigh positions.
    model.save_pretrained(folder)
    transformers.BertTokenizer({word: at for at, word in enumerate(vocabulary)}).save_pretrained(
        folder
    )
    return str(folder)
