"""Makes a map from lines of "Speaker: words". Each sentence is a locution and its proposition."""

import re
from collections.abc import Iterable, Iterator

from conceptagent.dialogue.aif import LONGEST_TEXT, MOST_NODES, Map
from conceptagent.errors import InputError

_TIME = r"(?:[\[(]?\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d+)?[\])]?)"
_TURN = re.compile(
    rf"(?:{_TIME}[\s-]*|[-*>]+ ?|\d+[.)] )*\**(?P<name>[^\W_][^:：\t,;?!]{{0,59}}?)\**"
    rf" ?{_TIME}? ?(?:[:：](?!\d\d|//)|\t)(?:\*\*)?\s*(?P<words>.*)"
)
_END = re.compile(r"""(?<=[.?!])["”’']?\s+(?=["“‘']?[A-Z])""")
_SHORT_FORM = re.compile(r"(\b(Mrs?|Ms|Dr|Prof|St|Sen|Rep|Gov|Gen|Hon|vs|[A-Z])|\.\w)\.$")


def _turns(lines: Iterable[str], name: str) -> Iterator[tuple[str, str]]:
    """A line that names no speaker goes on from the last. Those above the first are a title."""
    speaker, parts = None, list[str]()
    for number, line in enumerate(map(str.strip, lines), 1):
        if len(line) > 10 * LONGEST_TEXT:
            raise InputError(f"{name}: line {number} has over {10 * LONGEST_TEXT:,} characters")
        match = _TURN.fullmatch(line)
        named = match["name"].split() if match else []
        if match and (len(named) <= 3 or (len(named) <= 6 and not named[-1].islower())):
            if speaker:
                yield speaker, " ".join(parts)
            speaker, parts = " ".join(named), [match["words"]]
        elif not re.fullmatch(_TIME, line):
            parts.append(line)
    if not speaker:
        raise InputError(f'{name} is neither an AIF map nor lines of "Speaker: words"')
    yield speaker, " ".join(parts)


def _sentences(text: str) -> Iterator[str]:
    start = 0
    for end in _END.finditer(text):
        if not _SHORT_FORM.search(text[max(end.start() - 6, 0) : end.start()]):
            yield text[start : end.end()].strip()
            start = end.end()
    if text[start:]:
        yield text[start:]


def from_transcript(text: str | Iterable[str], name: str = "the transcript") -> Map:
    result, last = Map({"nodes": [], "edges": [], "locutions": []}, name), None
    people: dict[str, str] = {}
    for speaker, words in _turns(text.splitlines() if isinstance(text, str) else text, name):
        for sentence in _sentences(" ".join(words.split())):
            if len(result.nodes) >= MOST_NODES // 2 - 3:  # The analysis adds as many again.
                raise InputError(f"{name} has over {len(result.carried):,} sentences: split it")
            key = result.add("L", f"{speaker}: {sentence}")
            result.carried[key] = result.add("I", sentence)
            person = people.setdefault(speaker.casefold(), str(len(people) + 1))
            result.document["locutions"].append({"nodeID": key, "personID": person})
            if last:
                result.add("TA", "Default Transition", last, key)
            last = key
    return result
