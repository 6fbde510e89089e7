"""MiniLM's word pieces, with a mark on those that start with a capital."""

import json
from functools import lru_cache
from typing import Any

from tokenizers import Tokenizer


class WordPieces:
    """Works word by word: words repeat, and tokenizers 1.0 no longer gives offsets."""

    def __init__(self, definition: str) -> None:
        # With no added tokens, a user's "[SEP]" is text.
        spec = json.loads(definition) | {"added_tokens": [], "padding": None, "truncation": None}
        vocabulary: dict[str, int] = spec["model"]["vocab"]
        self.specials = (vocabulary["[CLS]"], vocabulary["[MASK]"], vocabulary["[SEP]"])
        self._tokens = {number: token for token, number in vocabulary.items()}
        built: Any = Tokenizer.from_str(json.dumps(spec))
        self._tokenizer = built.compile() if hasattr(built, "compile") else built
        self._word = lru_cache(maxsize=50_000)(self._split)

    def __call__(self, text: str) -> tuple[list[int], list[int]]:
        ids: list[int] = []
        capitals: list[int] = []
        for own_ids, own_capitals in map(self._word, text.split()):
            ids += own_ids
            capitals += own_capitals
        return ids, capitals

    def _split(self, word: str) -> tuple[list[int], list[int]]:
        ids = list(self._tokenizer.encode(word, add_special_tokens=False).ids)
        capitals, at = [], 0
        for token in map(self._tokens.__getitem__, ids):
            capitals.append(int(word[at : at + 1].isupper()))
            at += 1 if token == "[UNK]" else len(token.removeprefix("##"))
        return ids, capitals
