"""Finds the locution that carries each proposition."""

import re
from typing import NamedTuple

from conceptagent.dialogue.aif import Map
from conceptagent.dialogue.alignment import pair_up, words

# The least cosine for a locution and its proposition; for a turn and a locution that it reports;
# and for such a turn and a proposition of its own.
LEAST_COSINE, LEAST_REPORTED, LEAST_OWN = 0.02, 0.25, 0.5
# The claim to a proposition of a turn; of a named locution outside the transitions; of one with no
# speaker, which is mostly a left-over; and of a "yes" that borrows its question's words.
TURN, NAMED, FRAGMENT, ANSWER = 1.0, 0.9, 0.3, 0.4

# Analysts write a question's proposition as "is or is not", or with "xxx" for what is asked.
OPEN = re.compile(r"\bor (\w+ not|\w+n['’]t|cannot|not)\b|\bxxx\b", re.IGNORECASE)
_ASKING = re.compile(
    r"\?|(^|, )(wh(at|y|en|ere|o)|how|is|are|was|were|do|does|did|ha(s|ve)|can|will|(c|w|sh)ould) ",
    re.IGNORECASE,
)
_ASKS = " ask1 ask2"  # Words that a question and its proposition are made to share.
_ANSWER = re.compile(r"(?i)(?=.{,25}$)\W*(yes|yeah|no|absolutely|I (do|don.t|have|am|did)\W*$)\b.*")
_SAYING = re.compile(r"(?i)\b(sa(id|ys?|ying)|told|tell\w*|ask\w*|mention\w*)\b")
_FIRST_PERSON = re.compile(r"\b(I|[Mm]y|me)\b")
_SPEAKER = re.compile(r"([^:]{1,60}?)\s*:(?!\d\d|//)\s*(.*)")


class Anchors(NamedTuple):
    """`reports` leads from a turn to the locution that it reports, and `carried` from a locution
    to its proposition."""

    reports: dict[str, str]
    carried: dict[str, str]


def said(text: str) -> tuple[str, str]:
    """The speaker, who may be unknown, and the words."""
    match = _SPEAKER.fullmatch(text)
    return (match[1], match[2]) if match else ("", text)


def aside(source: Map, spoken: list[str]) -> list[str]:
    """Locutions with no transition, less the analysts' copies ("Name: Speaker: words")."""
    known = {tuple(words(source.text(key))) for key in source.of_type("L")}
    speakers, joined = {said(source.text(key))[0] for key in spoken}, set(spoken)
    others = {key: said(source.text(key)) for key in source.of_type("L") if key not in joined}
    nested = {key: (name, rest) for key, (name, rest) in others.items() if name and said(rest)[0]}
    analysts = {
        name
        for name, rest in nested.values()
        if said(rest)[0] in speakers or tuple(words(rest)) in known
    }
    copies = {key for key, (name, _) in nested.items() if name in analysts}
    return sorted((key for key in others if key not in copies), key=source.text)


def anchors(source: Map, spoken: list[str], others: list[str]) -> Anchors:
    """Those that the map already has stand."""
    reports = _reports(source, spoken, others)
    carried = _carried(source, [key for key in spoken if key not in reports], others)
    # A turn that has a proposition of its own among those left over reports nothing.
    outers, left = list(reports), _claims(source, carried)
    texts = [said(source.text(key))[1] for key in outers]
    for outer, claim in pair_up(texts, [*map(source.text, left)], LEAST_OWN).items():
        carried.setdefault(outers[outer], left[claim])
        del reports[outers[outer]]
    return Anchors(reports, carried)


def _given(source: Map, kind: str) -> dict[str, str]:
    found = sorted(source.links("YA", "L", kind), key=lambda link: source.text(link[2]))
    return {locution: target for locution, _, target in found}


def _claims(source: Map, carried: dict[str, str]) -> list[str]:
    """The propositions that nothing carries yet."""
    taken = {*carried.values(), *(claim for _, _, claim in source.links("YA", "L", "I"))}
    return sorted((key for key in source.of_type("I") if key not in taken), key=source.text)


def _reports(source: Map, spoken: list[str], others: list[str]) -> dict[str, str]:
    """A named locution outside the transitions is reported by the turn that has its words, if that
    is another's turn or has a word for saying."""
    parts = {key: said(source.text(key)) for key in (*spoken, *others)}
    outside = set(others)
    given = {a: b for a, b in _given(source, "L").items() if a in parts and b in outside}
    outside -= set(given.values())
    free = [key for key in spoken if not source.targets(key, "YA") and key not in source.carried]
    quoted = [key for key in others if parts[key][0] and key in outside]
    outers, inners = ([parts[key][1] for key in keys] for keys in (free, quoted))
    return {key: given[key] for key in spoken if key in given} | {
        free[a]: quoted[b]
        for a, b in pair_up(outers, inners, LEAST_REPORTED).items()
        if parts[free[a]][0] != parts[quoted[b]][0] or _SAYING.search(outers[a])
    }


def _marked(text: str, asks: object) -> str:
    return text + _ASKS if asks else text


def _carried(source: Map, spoken: list[str], others: list[str]) -> dict[str, str]:
    given = source.carried | _given(source, "I")
    claims = _claims(source, given)
    free = [key for key in (*spoken, *others) if key not in given]
    previous = dict(zip(spoken, [None, *spoken], strict=False))
    verbatim = {tuple(words(source.text(key))) for key in claims}
    texts, weights = [], []
    for key in free:
        name, own = said(source.text(key))
        borrows = _ANSWER.fullmatch(own) and tuple(words(own)) not in verbatim
        if borrows and (question := previous.get(key)):
            texts.append(f"{name} {said(source.text(question))[1]}")
            weights.append(ANSWER)
        else:  # A proposition has the speaker's name for "I".
            named = _FIRST_PERSON.sub(name.replace("\\", "") or "I", own)
            texts.append(_marked(named, _ASKING.search(own)))
            weights.append(TURN if key in previous else NAMED if name else FRAGMENT)
    stated = [_marked(text, OPEN.search(text)) for text in map(source.text, claims)]
    pairs = pair_up(texts, stated, LEAST_COSINE, weights)
    return given | {free[row]: claims[column] for row, column in pairs.items()}
