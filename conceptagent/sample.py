"""From a user's text to its slots. A slot holds no hidden name, and only slots go further."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from conceptagent import names
from conceptagent.errors import InputError
from conceptagent.names import Span
from conceptagent.reader.window import CHARACTERS_A_SIDE, Context

SLOT = "[entity]"
MOST_CHARACTERS = 2_000_000
MOST_SLOTS = 20_000
OCCURRENCES_READ = 8
PASSAGES_SHOWN = 3

BUILT_IN = re.compile(r"\[ ?(?:entity|mask) ?\]|<mask>", re.IGNORECASE)
_INDEXED = re.compile(r"(?:[^\W\d_][ _#-]*\d+|[^\W\d_][ _-][A-Z])\W*$")
_REGEX_SIGNS = re.compile(r"[\\+*?{|]|\w-\w\]")
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Sample:
    """A text with a slot, or a plain text and the name to hide in it."""

    text: str
    entity: str | None = None


class Slot(NamedTuple):
    """One hidden thing: where it stands in the user's text, and the text around it."""

    sentence: str
    contexts: list[Context]
    offsets: list[Span]
    marker: str = SLOT


def marker_pattern(patterns: Iterable[str]) -> re.Pattern[str] | None:
    """One expression for the user's redaction markers."""
    parts = [_expression(pattern) for pattern in sorted(patterns, key=len, reverse=True)]
    try:
        return re.compile("|".join(f"(?:{part})" for part in parts)) if parts else None
    except re.error as error:
        raise InputError(f"--slot is not a valid regular expression: {error}") from error


def _expression(pattern: str) -> str:
    if not pattern.strip():
        raise InputError("--slot is empty")
    if pattern.startswith("(?i)"):
        return f"(?i:{_expression(pattern[4:])})"
    if len(set(pattern)) == 1:  # A bar of any length is one marker.
        run = f"{re.escape(pattern)}{re.escape(pattern[0])}*"
        return rf"\b{run}\b" if pattern.isalnum() else run
    if pattern[0] == "[" and pattern[-1] == "]" and "]" not in pattern[1:-1]:
        return rf"\[(?:{_expression(pattern[1:-1])})\]"
    return pattern if _REGEX_SIGNS.search(pattern.strip("*?")) else re.escape(pattern)


def slots(sample: Sample, markers: re.Pattern[str] | None = None) -> list[Slot]:
    """The distinct slots of a text, in the order of their first occurrence."""
    text = _checked(sample.text)
    own = [match.span() for match in BUILT_IN.finditer(text)]
    if isinstance(sample.entity, str) and sample.entity.strip():
        named = names.find(sample.entity, text, short_forms=not own)
        own = merged(own + named)
    groups: dict[object, tuple[str, list[Span]]] = {None: (SLOT, own)} if own else {}
    # Blanked, so that neither a marker nor another slot's context can hold the name.
    shown = blanked(text, own) if markers else text
    for match in markers.finditer(shown) if markers else ():
        if match[0].strip() and "\0" not in match[0]:
            key = match[0] if _INDEXED.search(match[0]) else match.start()
            groups.setdefault(key, (match[0], []))[1].append(match.span())
    if not groups:
        raise InputError(_no_slot(bool(sample.entity), bool(markers)))
    if len(groups) > MOST_SLOTS:
        raise InputError(f"the text has over {MOST_SLOTS:,} distinct slots: split it")
    found = [slot_at(shown, spans, marker) for marker, spans in groups.values()]
    return sorted(found, key=lambda slot: slot.offsets[0])


def _checked(text: object) -> str:
    if not isinstance(text, str) or not text.strip():
        raise InputError("the text is empty or missing")
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"the text is over the limit of {MOST_CHARACTERS:,} characters: split it")
    return _SURROGATE.sub("\ufffd", text).replace("\0", " ")


def _no_slot(entity: bool, markers: bool) -> str:
    if entity:
        return "the name to hide is not in the text, and the text has no slot"
    if markers:
        return f"the text has no slot: it has neither {SLOT} nor a marker that --slot names"
    return f"the text has no slot: write {SLOT} in it, or name what to hide with --entity or --slot"


def merged(spans: list[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start < joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def _pieces(text: str, spans: Sequence[Span]) -> list[str]:
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


def blanked(text: str, spans: list[Span]) -> str:
    blanks = ["\0" * (end - start) for start, end in spans] + [""]
    return "".join(a + b for a, b in zip(_pieces(text, spans), blanks, strict=True))


def slot_at(text: str, spans: list[Span], marker: str = SLOT) -> Slot:
    """The slot whose occurrences are `spans`. Its cost follows the spans, not the text."""
    step = -(-len(spans) // OCCURRENCES_READ)
    sides = [_sides(text, spans, at) for at in range(0, len(spans), step)]
    passages, shown_to = [], -1
    for (left, right), (start, end) in zip(sides, spans[::step], strict=True):
        if start > shown_to:
            passages.append(left + SLOT + right)
            shown_to = end + CHARACTERS_A_SIDE
    sentence = " ... ".join(" ".join(passage.split()) for passage in passages[:PASSAGES_SHOWN])
    contexts = [Context(a.replace(SLOT, "X"), b.replace(SLOT, "X")) for a, b in sides]
    return Slot(sentence, contexts, spans, marker)


def _sides(text: str, spans: list[Span], at: int) -> tuple[str, str]:
    """The text on each side of one occurrence, with the other occurrences masked."""
    start, end = spans[at]
    low, high = max(start - CHARACTERS_A_SIDE, 0), end + CHARACTERS_A_SIDE
    near = slice(max(at - CHARACTERS_A_SIDE, 0), at), slice(at + 1, at + CHARACTERS_A_SIDE + 1)
    before = [(max(a - low, 0), b - low) for a, b in spans[near[0]] if b > low]
    after = [(a - end, b - end) for a, b in spans[near[1]] if a < high]
    left = SLOT.join(_pieces(text[low:start], before))
    right = SLOT.join(_pieces(text[end:high], after))
    if "\0" in left or "\0" in right:
        left, right = (re.sub("\0+", "[hidden]", side) for side in (left, right))
    return left, right
