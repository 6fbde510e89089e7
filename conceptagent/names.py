"""Finds a name in a text, with its repeats and short forms."""

import re
import unicodedata
from functools import cache, lru_cache

from conceptagent.reader.concepts import MODEL

Span = tuple[int, int]

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_SILENT = "\u0300-\u036f\u00ad\u200b-\u200d\u2060"
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}][{_SILENT}]*)+(?:\+\+|#(?!\w))?")
_SUFFIXES = {"jr", "sr", "ii", "iii", "iv", "inc", "ltd", "llc", "plc", "co", "corp", "phd", "md"}

# Words that take a capital beside a name without being part of another name.
_ORDINARY = frozenset(
    re.findall(
        r"\w+",
        """a an the i it us we he she they you my our his her their its this that these those who
        what when where why how which whom whose while if as at by for from in into of on to with
        without about after against among before behind between during like unlike near over under
        since until despite through and but or nor so yet both either neither all any each every no
        not yes even only just also then now later soon once again still thus hence here there today
        tonight yesterday tomorrow meanwhile however although though because unless whether instead
        maybe perhaps next last first often never always is are was were be do does did has have had
        can could will would may might must shall should ask tell call meet see let give thank
        thanks please dear hi hello hey new old young poor great north south east west united
        mr mrs ms miss mx dr prof sir dame lord lady st rev sen rep gov gen col capt lt sgt justice
        officer agent secretary chancellor chairman captain monday tuesday wednesday thursday friday
        saturday sunday january february march april june july august september october november
        december""",
    )
)


_PARTICLES = {"de", "del", "della", "da", "di", "du", "la", "le", "van", "von", "der", "bin", "al"}
_STROKES = str.maketrans("øłđħı", "oldhi")
_JOINT = re.compile(r"[ \n]?['\u2019-]|\s{1,2}|(?<=\b\w)\. ?")


@lru_cache(maxsize=50_000)
def _folded(word: str) -> str:
    letters = unicodedata.normalize("NFKD", word).casefold().translate(_STROKES)
    return "".join(letter for letter in letters if letter.isalnum() or letter in "+#")


@cache
def _common() -> frozenset[str]:
    """Words that English mostly writes in lower case."""
    return _ORDINARY | _SUFFIXES | set((MODEL / "words.txt").read_text(encoding="utf-8").split())


def find(name: str, text: str, short_forms: bool) -> list[Span]:
    """Where the name stands, whatever its letter case, accents and inner punctuation."""
    parts = [_folded(word) for word in _WORD.findall(name)]
    if not parts:
        return [match.span() for match in re.finditer(re.escape(name.strip()), text)]
    words = _Words(text, parts, uncased=name.islower() or text.islower())
    spans, at = [], 0
    while at < len(words.found):
        end = words.whole_name(at) or (short_forms and words.short_form(at))
        if end:
            spans.append((words.found[at].start(), words.found[end - 1].end()))
        at = end or at + 1
    return spans


class _Words:
    """A text's words, and where among them a name that starts at a given word ends."""

    def __init__(self, text: str, parts: list[str], uncased: bool) -> None:
        self.found = list(_WORD.finditer(text))
        self._text, self._parts, self._uncased = text, parts, uncased
        self._folded = [_folded(word[0]) for word in self.found]
        self._whole, self._own = "".join(parts), set(parts) - _SUFFIXES
        slight = _ORDINARY | _PARTICLES | _SUFFIXES
        self._telling = [p for p in parts if p not in slight and len(p) > 1 and not p.isdigit()]
        if parts[1:] and parts[-1] in _ORDINARY:  # Theresa May, Neil Young
            self._telling.append(parts[-1])

    def whole_name(self, start: int) -> int | None:
        done, at = 0, start
        while at < len(self._folded) and self._whole.startswith(self._folded[at], done):
            done, at = done + len(self._folded[at]), at + 1
            if done == len(self._whole):
                # Hiding `US` leaves "us" be, and hiding `Ina` leaves "in a".
                found = self._text[self.found[start].start() : self.found[at - 1].end()]
                ordinary = found in _ORDINARY and not self._uncased
                return None if ordinary or len(found.split()) > len(self._parts) else at
        return None

    def short_form(self, start: int) -> int | None:
        """Several of the name's words in a row, or its first or last by itself."""
        if self._folded[start] not in self._own or not self._capital(start):
            return None
        telling, stranger = [], False
        for at in range(start, min(start + len(self._parts) + 2, len(self.found))):
            if at > start and not self._joined(at):
                break
            if self._folded[at] in self._telling and self._capital(at):
                telling.append(at)
            elif self._folded[at] not in self._own:  # One middle name or initial may come between.
                if stranger or self.found[at][0].islower():
                    break
                stranger = True
        if not telling:
            return None
        edge = self._folded[telling[0]] in (self._telling[0], self._telling[-1])
        alone = (
            edge
            and not self._other_name(start - 1, start)
            and not self._other_name(telling[0] + 1, telling[0] + 1)
        )
        return telling[-1] + 1 if telling[1:] or alone else None

    def _capital(self, at: int) -> bool:
        return self._uncased or not self.found[at][0].islower()

    def _joined(self, at: int) -> bool:
        """Whether only a space, a hyphen, an apostrophe or an initial's stop comes before a word."""
        return bool(_JOINT.fullmatch(self._text, self.found[at - 1].end(), self.found[at].start()))

    def _other_name(self, at: int, joint: int) -> bool:
        """True for the Janet of "Janet Jackson", and false for the Email of "Email Jackson"."""
        if not 0 < joint < len(self.found) or not self.found[at][0].istitle():
            return False
        gap, word = (
            self._text[self.found[joint - 1].end() : self.found[joint].start()],
            self._folded[at],
        )
        plain = word in self._own or word in _common() or word.endswith(("ly", "ing", "ed"))
        return gap == " " and not plain and len(word) > 1
