"""An agent's options, checked, with their defaults filled in."""

import os
import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from os import PathLike

from conceptagent.errors import InputError
from conceptagent.reader.labels import LabelSource

File = str | PathLike[str]
MOST_CONCURRENCY = 1024

_URL = re.compile(r"https?://([^\s/@\[\]]+@)?(\[[\da-fA-F:]+\]|[\w.-]+)(:\d{1,5})?(/\S*)?")


@dataclass
class Settings:
    """The options have the command line's names and meanings: see docs/commands.md.

    `model` may also be a LangChain chat model, and `labels` a list or a mapping from each
    label to its description.
    """

    model: object = None
    _: KW_ONLY
    base_url: str | None = None
    method: str | None = None
    labels: LabelSource | None = None
    cases: File | None = None
    knowledge: File | None = None
    reader: File | None = None
    slot: str | Sequence[str] = ()
    retriever: str = "combined"
    embedder: str | None = None
    prompts: File | None = None
    send_share: float | None = None
    reader_accuracy: float | None = None
    concurrency: int = 8
    max_calls: int | None = None
    timeout: float = 120.0
    cache: bool = True

    def __post_init__(self) -> None:
        if self.model is None:
            self.model = os.environ.get("CONCEPTAGENT_MODEL") or None
        if self.base_url and self.model is None and self.method is None:
            raise InputError("--base-url needs --model openai:NAME")
        cascades = self.send_share is not None or self.reader_accuracy is not None
        usual = "reader" if self.model is None else "hybrid"
        self.method = (self.method or ("cascade" if cascades else usual)).lower()
        self.slot = (self.slot,) if isinstance(self.slot, str) else tuple(self.slot)
        shares = [share for share in (self.send_share, self.reader_accuracy) if share is not None]
        faults = {
            "--base-url looks like http://HOST:PORT/v1": self.base_url
            and not _URL.fullmatch(self.base_url),
            "a trained --reader has its own labels: drop --labels": self.reader
            and self.labels is not None,
            "give --send-share or --reader-accuracy, not both": len(shares) == 2,
            "--send-share and --reader-accuracy go from 0 to 1": not all(
                0 <= s <= 1 for s in shares
            ),
            f"--concurrency goes from 1 to {MOST_CONCURRENCY}": not 1
            <= self.concurrency
            <= MOST_CONCURRENCY,
            "--max-calls cannot be negative": (self.max_calls or 0) < 0,
            "--timeout must be above 0": not self.timeout > 0,
        }
        for message, found in faults.items():
            if found:
                raise InputError(message)
