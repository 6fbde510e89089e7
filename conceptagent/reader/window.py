"""Turns the text on each side of a slot into the encoder's input."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Protocol

TOKENS_A_SIDE = 24
CHARACTERS_A_SIDE = 400

_SPELLINGS = {
    **dict.fromkeys(["``", "''", "\u201c", "\u201d"], '"'),
    **dict.fromkeys(["`", "\u2018", "\u2019"], "'"),
    **dict.fromkeys(["--", "\u2013", "\u2014"], "-"),
    "-LRB-": "(",
    "-RRB-": ")",
    "-LSB-": "[",
    "-RSB-": "]",
    "\u2026": "...",
    " n't": "n't",
    " n\u2019t": "n't",
    "cannot": "can not",
}
_SPELLING = re.compile("|".join(map(re.escape, _SPELLINGS)))


class Context(NamedTuple):
    """The text before and after one occurrence of a slot."""

    left: str
    right: str


class Window(NamedTuple):
    """Token ids, a 1 for each token that starts with a capital, and the slot's position."""

    ids: list[int]
    capitals: list[int]
    slot: int


def label_context(text: str) -> Context:
    """The encoder embeds a label by reading it as the kind of a slot."""
    return Context("", f" is a {text}")


def respell(text: str) -> str:
    """One spelling for the marks that corpus tokenisers and word processors change."""
    return _SPELLING.sub(lambda match: _SPELLINGS[match[0]], text)


class Pieces(Protocol):
    """A tokenizer. `specials` are the ids of the start, the mask and the end."""

    specials: tuple[int, int, int]

    def __call__(self, text: str) -> tuple[list[int], list[int]]:
        """The text's token ids, and a 1 for each token that starts with a capital."""


def windows(pieces: Pieces, contexts: Sequence[Context]) -> list[Window]:
    """Windows are counted in tokens, so spacing around punctuation cannot move their edges."""
    start, mask, end = pieces.specials
    found = []
    for before, after in contexts:
        left, left_capitals = _cut(pieces, before[-CHARACTERS_A_SIDE:], slice(-TOKENS_A_SIDE, None))
        right, right_capitals = _cut(pieces, after[:CHARACTERS_A_SIDE], slice(TOKENS_A_SIDE))
        ids = [start, *left, mask, *right, end]
        found.append(Window(ids, [0, *left_capitals, 0, *right_capitals, 0], len(left) + 1))
    return found


def _cut(pieces: Pieces, text: str, part: slice) -> tuple[list[int], list[int]]:
    ids, capitals = pieces(text := respell(text))
    # Text in capitals throughout says nothing about which words are names.
    shouted = text.isupper() and len(text) > 12
    return ids[part], [0] * len(ids[part]) if shouted else capitals[part]


def by_length(found: Sequence[Window], size: int) -> list[list[int]]:
    """Indices in groups of one length. Unpadded rows cannot affect each other."""
    groups: dict[int, list[int]] = {}
    for index, window in enumerate(found):
        groups.setdefault(len(window.ids), []).append(index)
    return [group[at : at + size] for group in groups.values() for at in range(0, len(group), size)]
