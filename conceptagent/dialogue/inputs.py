"""What the encoder reads: a prompt, then a run of turns, each with a mask to fill.

    Do the speakers ...? A: <mask> prices are up. <mask> that [the rise] hurts. B: <mask> why?

Brackets hold what the proposition adds to the words.
"""

import math
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import accumulate
from string import ascii_uppercase
from typing import Any, NamedTuple

from conceptagent.dialogue.alignment import stems, words
from conceptagent.dialogue.anchoring import OPEN
from conceptagent.dialogue.turns import Dialogue, Transition, Turn

PROMPT = "Do the speakers assert, ask or agree, and do they infer, conflict or rephrase?"
LONGEST_TURN = 96  # Tokens.
BEFORE, AFTER = 2, 1  # Turns of context where a window cuts the dialogue.


class Window(NamedTuple):
    """`spans` are those of the turns from `start` on. It speaks for those in `own`."""

    tokens: list[int]
    spans: list[tuple[int, int]]
    start: int
    own: range


def merged(turn: Turn) -> str:
    spoken, stated = (_shortened(text.split()) for text in (turn.words, turn.claim))
    first, second = (["".join(words(word)) for word in side] for side in (spoken, stated))
    parts = []
    for change, a, b, c, d in SequenceMatcher(None, first, second, False).get_opcodes():
        parts += spoken[a:b]
        if change != "equal" and c < d:
            parts.append(f"[{' '.join(stated[c:d])}]")
    text = " ".join(parts)
    return text if text.endswith((".", "?", "!")) else f"{text}."


def _shortened(items: list[Any], most: int = LONGEST_TURN) -> list[Any]:
    """Both ends stay: the first ties a turn to the last one, and the last may ask."""
    return items if len(items) <= most else items[: most - most // 3] + items[-(most // 3) :]


class Layout:
    def __init__(self, tokenizer: Any, size: int, prompt: str = PROMPT) -> None:
        self._tokenizer = tokenizer
        opening = tokenizer(prompt)["input_ids"]
        self._closing = opening[-1:] if opening[-1] in tokenizer.all_special_ids else []
        self._opening = opening[: size // 4]
        self._mask = next(
            token
            for token in (tokenizer.mask_token_id, tokenizer.sep_token_id, opening[-1])
            if token is not None
        )
        self._names = self._encoded([f"\n{letter}:" for letter in ascii_uppercase])
        self._room = size - len(self._opening) - 1
        self._name_size = max(map(len, self._names))
        most = self._room // (BEFORE + AFTER + 1) - self._name_size - 1
        self._longest = max(min(LONGEST_TURN, most), 3)

    def _encoded(self, texts: list[str]) -> list[list[int]]:
        return list(self._tokenizer(texts, add_special_tokens=False)["input_ids"])

    def windows(self, turns: list[Turn]) -> Iterator[Window]:
        texts = self._encoded([f" {merged(turn)}" for turn in turns]) if turns else []
        texts = [[self._mask, *_shortened(text, self._longest)] for text in texts]
        changes = [not at or turn.speaker != turns[at - 1].speaker for at, turn in enumerate(turns)]
        sizes = (
            len(text) + self._name_size * new for text, new in zip(texts, changes, strict=True)
        )
        ends, first = [*accumulate(sizes, initial=0)], 0
        while first < len(turns):
            start = max(first - BEFORE, 0)
            stop = min(first + 1 + AFTER, len(turns))
            while (
                stop < len(turns) and ends[stop + 1] - ends[start] + self._name_size <= self._room
            ):
                stop += 1
            last = stop if stop == len(turns) else stop - AFTER
            tokens, spans, letters = [*self._opening], [], dict[str, int]()
            for at in range(start, stop):
                if at == start or changes[at]:
                    tokens += self._names[letters.setdefault(turns[at].speaker, len(letters)) % 26]
                spans.append((len(tokens), len(tokens) + len(texts[at])))
                tokens += texts[at]
            yield Window(tokens + self._closing, spans, start, range(first, last))
            first = last


def _shared(first: set[str], second: set[str]) -> float:
    return len(first & second) / len(first) if first else 0.0


class Features:
    """What the shape of the dialogue and plain word overlap say."""

    def __init__(self, dialogue: Dialogue) -> None:
        self._turns = turns = dialogue.turns
        self._out = Counter(one.first for one in dialogue.transitions)
        self._in = Counter(one.second for one in dialogue.transitions)
        self._spoken = [set(stems(turn.words)) for turn in turns]
        self._stated = [set(stems(turn.claim)) for turn in turns]
        self._content = [{word for word in own if len(word) > 3} for own in self._stated]

    def _same(self, first: int, second: int) -> bool:
        inside = first >= 0 and second < len(self._turns)
        return inside and self._turns[first].speaker == self._turns[second].speaker

    def of_turn(self, at: int) -> list[float]:
        turn, spoken, stated = self._turns[at], self._spoken[at], self._stated[at]
        return [
            self._same(at - 1, at),
            self._same(at, at + 1),
            *(self._out[at] == count for count in range(3)),
            self._out[at] > 2,
            self._in[at] == 0,
            self._in[at] > 1,
            turn.anchor != turn.id,
            "?" in turn.words,
            bool(OPEN.search(turn.claim)),
            turn.words[:1].isupper(),
            turn.words.endswith((".", "?", "!")),
            _shared(spoken, stated),
            _shared(stated, spoken),
            math.log1p(len(spoken)) / 2 - 1,
            math.log1p(len(stated)) / 2 - 1,
        ]

    def of_transition(self, one: Transition) -> list[float]:
        a, b, stated, content = one.first, one.second, self._stated, self._content
        added = stated[b] - self._spoken[b]
        return [
            *self.of_turn(a),
            *self.of_turn(b),
            self._turns[a].speaker == self._turns[b].speaker,
            *(b - a > gap for gap in (0, 1, 2, 4)),
            *(
                2 * _shared(sets[x], sets[y])
                for sets in (self._spoken, stated, content)
                for x, y in ((a, b), (b, a))
            ),
            _shared(added, stated[a]),
            math.log1p(len(added & stated[a])),
            math.log1p(len(content[a] & content[b])),
            2 * _shared(content[b], content[a - 1]) if a else 0.0,
            2 * _shared(content[a], content[b + 1]) if b + 1 < len(content) else 0.0,
        ]


TURN_FEATURES = 17
TRANSITION_FEATURES = 2 * TURN_FEATURES + 16
