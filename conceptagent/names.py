"""Finds a name in a text, with its repeats and short forms."""

import re
import unicodedata
from functools import lru_cache

from conceptagent.reader.concepts import hierarchy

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
        saturday sunday""",
    )
)


@lru_cache(maxsize=50_000)
def _folded(word: str) -> str:
    return "".join(filter(_kept, unicodedata.normalize("NFKD", word).casefold()))


def _kept(character: str) -> bool:
    return character.isalnum() or character in "+#"


def find(name: str, text: str, short_forms: bool) -> list[Span]:
    """Where the name stands, whatever its letter case, accents and inner punctuation."""
    parts = [_folded(word) for word in _WORD.findall(name)]
    if not parts:
        return [match.span() for match in re.finditer(re.escape(name.strip()), text)]
    words = list(_WORD.finditer(text))
    folded = [_folded(word[0]) for word in words]
    whole, spans, at = "".join(parts), [], 0
    short = _short_forms(parts) if short_forms else set()
    cased = name.islower() or text.islower()
    while at < len(words):
        end = _end_of(whole, folded, at)
        if end and _is_name(text[words[at].start() : words[end - 1].end()], len(parts), cased):
            spans.append((words[at].start(), words[end - 1].end()))
            at = end
            continue
        if folded[at] in short and (cased or not words[at][0].islower()) and _alone(words, at):
            spans.append(words[at].span())
        at += 1
    return spans


def _end_of(whole: str, folded: list[str], at: int) -> int | None:
    """The index after the words from `at` on that spell `whole`."""
    done = 0
    while at < len(folded) and whole.startswith(folded[at], done):
        done, at = done + len(folded[at]), at + 1
        if done == len(whole):
            return at
    return None


def _is_name(found: str, parts: int, cased: bool) -> bool:
    """Hiding `US` leaves "us" be, and hiding `Ina` leaves "in a"."""
    return (cased or found not in _ORDINARY) and len(found.split()) <= parts


def _short_forms(parts: list[str]) -> set[str]:
    core = [part for part in parts if part not in _SUFFIXES]
    if len(parts) < 2 or not core:
        return set()
    forms = {core[-1]} if core[0] in _ORDINARY or _is_title(core[0]) else {core[0], core[-1]}
    return {form for form in forms if len(form) > 1 and not form.isdigit()} - {"the", "of", "it"}


def _is_title(word: str) -> bool:
    concept = hierarchy().named(word)
    return concept is not None and hierarchy().path(concept)[-1] == "person"


def _alone(words: list[re.Match[str]], at: int) -> bool:
    """False for the Jackson of "Janet Jackson" or "Jackson Pollock", who are other people."""
    word = words[at]
    for other in words[max(at - 1, 0) : at] + words[at + 1 : at + 2]:
        gap = word.string[min(word.end(), other.end()) : max(word.start(), other.start())]
        folded = _folded(other[0])
        ordinary = folded in _ORDINARY or folded in _SUFFIXES or _is_title(folded)
        opener = len(folded) > 6 and folded.endswith(("ly", "ing", "ed"))
        if gap == " " and other[0].istitle() and not ordinary and not opener:
            return False
    return True
