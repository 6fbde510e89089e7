"""Makes a map from lines of "Speaker: words". Each sentence is a locution and its proposition."""

import re
from collections.abc import Iterable, Iterator

from conceptagent.dialogue.aif import LONGEST_TEXT, MOST_NODES, Map
from conceptagent.errors import InputError

_CLOCK = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d+)?(?:\s?[AaPp]\.?[Mm]\b\.?)?"
_TIME = rf"[\[(]?(?:\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}},?[ T])?{_CLOCK}[\])]?"
_OPENING = re.compile(rf"(?:{_TIME}[\s-]*|[-*>@]+ ?|\d+[.)] ){{0,4}}")
_TURN = re.compile(
    rf"\[?(?P<name>[^\W_][^:：\t;?!]{{0,59}}?)[\]*]*\s?(?:{_TIME})?\s?"
    r"(?:(?<!\d)[:：](?!//)|[:：](?!\d\d|//)|\t)(?:\*\*)?\s*(?P<words>.*)"
)
_ABOVE_ITS_WORDS = re.compile(rf"(?P<name>[^\W\d_][^:]{{0,59}}?)(?:\s{{2,}}|\t){_TIME}(?P<words>)")
_CUE = re.compile(rf"\d+|{_TIME}(?:\s*-->.*)?")
_CLAUSE = re.compile(
    r"(?i)\b(is|are|was|were|ha(s|ve)|sa(id|ys?)|this|that|it|we|you|they|t?here|follows)\b|^I \w"
)
_HEADING = re.compile(
    r"(?i)title|subject|topic|date|time|location|place|present|attendees|participants|source"
    r"|transcript|duration|kind|language"
)
_END = re.compile(r"""[.?!]["”’']?\s+""")
_SHORT_FORM = re.compile(
    r"(\b(?i:mrs?|ms|dr|prof|st|sen|rep|gov|gen|hon|jr|vs|etc|approx)|\b[A-HJ-Z]|\.\w?)\.$"
)


def _is_name(text: str) -> bool:
    """A name may have a note in brackets, and a comma before a capital: "Doe, Jane (Leeds)"."""
    name = re.sub(r"\(.*\)", "", text)
    return len(name.split()) <= 6 and not re.search(r", *[a-z]", name) and not _CLAUSE.search(name)


def _turns(lines: list[str], name: str) -> Iterator[tuple[int, str, str]]:
    """With its first line's number. A line that names no speaker goes on from the last. Those
    above the first speaker are a heading."""
    above = sum(bool(_ABOVE_ITS_WORDS.fullmatch(line)) for line in lines) > 1
    start, speaker, parts = 0, "", list[str]()
    for number, line in enumerate(lines, 1):
        if _CUE.fullmatch(line) and (
            not line.isdecimal() or "-->" in "".join(lines[number : number + 1])
        ):
            continue
        match = (
            _ABOVE_ITS_WORDS.fullmatch(line)
            if above
            else _TURN.fullmatch(_OPENING.sub("", line, 1))
        )
        if match and _is_name(match["name"]) and (speaker or not _HEADING.fullmatch(match["name"])):
            if speaker:
                yield start, speaker, " ".join(parts)
            start, speaker, parts = number, " ".join(match["name"].split()), [match["words"]]
        else:
            parts.append(line)
    if not speaker:
        raise InputError(f'{name} is neither an AIF map nor lines of "Speaker: words"')
    yield start, speaker, " ".join(parts)


def _sentences(text: str) -> Iterator[str]:
    """A small letter starts a sentence only in a turn that was typed without capitals."""
    start, small = 0, text[:1].islower()
    for end in _END.finditer(text):
        short = _SHORT_FORM.search(text[max(end.start() - 7, 0) : end.start() + 1])
        if not short and (small or not text[end.end() : end.end() + 1].islower()):
            yield text[start : end.end()].strip()
            start = end.end()
    if text[start:]:
        yield text[start:]


def from_transcript(text: str | Iterable[str], name: str = "the transcript") -> Map:
    lines = [line.strip() for line in (text.splitlines() if isinstance(text, str) else text)]
    result, last = Map({"nodes": [], "edges": [], "locutions": []}, name), None
    people: dict[str, str] = {}
    for number, speaker, words in _turns(lines, name):
        for sentence in _sentences(" ".join(words.split())):
            if len(locution := f"{speaker}: {sentence}") > LONGEST_TEXT:
                raise InputError(
                    f"{name}: the turn at line {number} has a sentence of over "
                    f"{LONGEST_TEXT:,} characters"
                )
            if len(result.nodes) >= MOST_NODES // 2 - 3:  # The analysis adds as many again.
                raise InputError(f"{name} has over {len(result.carried):,} sentences: split it")
            key = result.add("L", locution)
            result.carried[key] = result.add("I", sentence)
            person = people.setdefault(speaker.casefold(), str(len(people) + 1))
            result.document["locutions"].append({"nodeID": key, "personID": person})
            if last:
                result.add("TA", "Default Transition", last, key)
            last = key
    return result
