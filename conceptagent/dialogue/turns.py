"""Who said what, in which order, and which proposition it carries.

Only texts and transitions are read: no id, no place in the file, no timestamp.
"""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from conceptagent.dialogue.aif import Map
from conceptagent.dialogue.alignment import pair_up, words

LEAST_COSINE, LEAST_REPORTED, LEAST_OWN = 0.02, 0.25, 0.5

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


class Turn(NamedTuple):
    """`anchor` is the locution that carries the proposition: this one, or one that it reports."""

    id: str
    speaker: str
    words: str
    anchor: str
    proposition: str | None
    claim: str


class Transition(NamedTuple):
    """`first` and `second` are places among the turns."""

    id: str
    first: int
    second: int


class Dialogue(NamedTuple):
    turns: list[Turn]
    transitions: list[Transition]

    def candidates(self) -> list[Transition]:
        """The transitions whose propositions may be related, each pair of turns once."""
        found: dict[frozenset[int], Transition] = {}
        for one in self.transitions:
            ends = {self.turns[at].proposition for at in (one.first, one.second)}
            if len(ends - {None}) == 2:
                found.setdefault(frozenset((one.first, one.second)), one)
        return list(found.values())


def said(text: str) -> tuple[str, str]:
    """The speaker, who may be unknown, and the words."""
    match = _SPEAKER.fullmatch(text)
    return (match[1], match[2]) if match else ("", text)


def _steps(source: Map) -> list[tuple[str, str, str]]:
    return [(a, key, b) for a, key, b in source.links("TA", "L", "L") if a != b]


def spoken_order(source: Map) -> list[str]:
    """The locutions that transitions join, and then the others that name a speaker."""
    spoken = _in_order(source)
    return spoken + [key for key in _aside(source, spoken) if said(source.text(key))[0]]


def dialogue(source: Map) -> Dialogue:
    spoken = _in_order(source)
    aside = _aside(source, spoken)
    anchors = _reports(source, spoken, aside)
    carried = _carried(source, [key for key in spoken if key not in anchors], aside)
    # A turn that has a proposition of its own among those left over reports nothing.
    outers, left = (
        list(anchors),
        sorted({*source.of_type("I")} - {*carried.values()}, key=source.text),
    )
    texts = [said(source.text(key))[1] for key in outers], [*map(source.text, left)]
    for outer, claim in pair_up(*texts, [1] * len(outers), LEAST_OWN).items():
        carried.setdefault(outers[outer], left[claim])
        del anchors[outers[outer]]
    reported = set(anchors.values())
    turns = []
    for key in [*spoken, *(key for key in aside if key in carried and key not in reported)]:
        proposition = carried.get(anchor := anchors.get(key, key))
        claim = "" if proposition is None else source.text(proposition)
        speaker, own = said(source.text(key))
        turns.append(Turn(key, speaker.casefold(), own, anchor, proposition, claim))
    places = {turn.id: at for at, turn in enumerate(turns)}
    transitions = [Transition(key, places[a], places[b]) for a, key, b in _steps(source)]
    return Dialogue(turns, sorted(transitions, key=lambda one: (one.second, one.first)))


def _aside(source: Map, spoken: list[str]) -> list[str]:
    """Locutions with no transition, less the analysts' copies ("Name: Speaker: words")."""
    texts = {key: source.text(key) for key in source.of_type("L")}
    known = {tuple(words(text)) for text in texts.values()}
    speakers = {said(texts[key])[0] for key in spoken} - {""}

    others = {key: said(texts[key]) for key in texts.keys() - set(spoken)}
    analysts = {
        name
        for name, rest in others.values()
        if (inner := said(rest)[0]) and (inner in speakers or tuple(words(rest)) in known)
    } - {""}
    kept = (key for key, (name, rest) in others.items() if not (name in analysts and said(rest)[0]))
    return sorted(kept, key=lambda key: texts[key])


def _reports(source: Map, spoken: list[str], aside: list[str]) -> dict[str, str]:
    """A named locution outside the transitions is reported by the turn that has its words, if that
    is another's turn or has a word for saying."""
    parts = {key: said(source.text(key)) for key in (*spoken, *aside)}
    given = {outer: inner for outer, _, inner in source.links("YA", "L", "L") if inner in parts}
    free = [key for key in spoken if not source.targets(key, "YA") and key not in source.carried]
    quoted = [key for key in aside if parts[key][0] and key not in given.values()]
    outers, inners = ([parts[key][1] for key in keys] for keys in (free, quoted))
    pairs = pair_up(outers, inners, [1] * len(free), LEAST_REPORTED)
    return {key: given[key] for key in spoken if key in given} | {
        free[a]: quoted[b]
        for a, b in pairs.items()
        if parts[free[a]][0] != parts[quoted[b]][0] or _SAYING.search(outers[a])
    }


def _carried(source: Map, spoken: list[str], aside: list[str]) -> dict[str, str]:
    """Each locution's proposition. Anchors that the map already has stand."""
    given = source.carried | {key: claim for key, _, claim in source.links("YA", "L", "I")}
    taken = set(given.values())
    claims = sorted(set(source.of_type("I")) - taken, key=source.text)
    free = [key for key in (*spoken, *aside) if key not in given]
    previous = dict(zip(spoken[1:], spoken, strict=False)) | dict.fromkeys(spoken[:1])
    verbatim = {tuple(words(source.text(key))) for key in claims}
    texts, weights = [], []
    for key in free:
        name, own = said(source.text(key))
        # Propositions name the speaker for "I". Fragments with no speaker are mostly left-overs.
        text = _FIRST_PERSON.sub(name.replace("\\", "") or "I", own) + _ASKS * bool(
            _ASKING.search(own)
        )
        weight = 1.0 if key in previous else 0.9 if name else 0.3
        short = _ANSWER.fullmatch(own) and tuple(words(own)) not in verbatim
        if short and (question := previous.get(key)):
            text, weight = f"{name} {said(source.text(question))[1]}", 0.4
        texts.append(text)
        weights.append(weight)
    stated = [
        text + _ASKS * bool(OPEN.search(text)) for text in (source.text(key) for key in claims)
    ]
    pairs = pair_up(texts, stated, weights, LEAST_COSINE)
    return given | {free[row]: claims[column] for row, column in pairs.items()}


def _in_order(source: Map) -> list[str]:
    """At a fork the shorter branch is taken first, since the longer one goes on from it."""
    after, before = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for a, _, b in _steps(source):
        after[a].add(b)
        before[b].add(a)

    def texts(keys: Iterable[str]) -> list[str]:
        return sorted(source.text(key) for key in keys)

    wording = {
        key: (texts([key]), texts(before[key]), texts(after[key])) for key in {*after, *before}
    }
    heights: dict[str, int] = {}
    for key in reversed(_sorted(after, wording.__getitem__)):
        heights[key] = 1 + max((heights.get(other, 0) for other in after[key]), default=0)
    return _sorted(after, lambda key: (heights[key], wording[key]))


def _sorted(after: dict[str, set[str]], rank: Callable[[str], Any]) -> list[str]:
    """A topological order, depth first. A loop is entered where it was first reached."""
    waiting = Counter(other for others in after.values() for other in others)
    heap = [(waiting[key] > 0, 0, rank(key), key) for key in after]
    heapq.heapify(heap)
    done: dict[str, None] = {}
    while heap:
        if (key := heapq.heappop(heap)[-1]) not in done:
            done[key] = None
            for other in after[key]:
                waiting[other] -= 1
                heapq.heappush(heap, (waiting[other] > 0, -len(done), rank(other), other))
    return list(done)
