"""A graph's edges, as records, as training pairs and as GraphML."""

import json
import random
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from conceptagent.entailment.english import PEOPLE
from conceptagent.entailment.events import VARIABLES, Frame
from conceptagent.entailment.graph import Graph
from conceptagent.entailment.pairs import Pair
from conceptagent.svg import escaped


class Side(NamedTuple):
    """`phrases` are those of one event that the corpus has."""

    frame: Frame
    concepts: list[str]
    names: list[str]
    phrases: list[str]

    @property
    def text(self) -> str:
        return self.frame.typed(self.concepts, self.names)

    @property
    def example(self) -> str:
        return self.frame.worded(["someone" if one in PEOPLE else one for one in self.phrases])


class Edge(NamedTuple):
    """A "verb" edge changes the predicate. A "noun" edge widens one concept, and has no score."""

    kind: str
    premise: Side
    hypothesis: Side
    score: float | None = None
    support: int | None = None


def _side(code: str, concepts: str, phrases: list[str]) -> Side:
    return Side(Frame.of(code), json.loads(concepts), [*VARIABLES[: len(phrases)]], phrases)


def verb_edges(graph: Graph) -> Iterator[Edge]:
    for code, concepts, other, packed, score, support, evidence in graph.rows(
        """SELECT nodes.frame, concepts, verb_edges.frame, places, score, support, evidence
           FROM verb_edges JOIN nodes ON id = premise"""
    ):
        premise, places = _side(code, concepts, json.loads(evidence)[0][0]), json.loads(packed)
        hypothesis = Side(Frame.of(other), *([own[at] for at in places] for own in premise[1:]))
        yield Edge("verb", premise, hypothesis, score, support)


def noun_edges(graph: Graph) -> Iterator[Edge]:
    for code, concepts, example, wider in graph.rows(
        """SELECT a.frame, a.concepts, a.example, b.concepts
           FROM noun_edges JOIN nodes a ON a.id = premise JOIN nodes b ON b.id = hypothesis"""
    ):
        narrow, wide = (_side(code, own, json.loads(example)) for own in (concepts, wider))
        for at, (old, new) in enumerate(zip(narrow.concepts, wide.concepts, strict=True)):
            if old != new:
                narrow.phrases[at], wide.phrases[at] = _some(old), _some(new)
        yield Edge("noun", narrow, wide)


def _some(concept: str) -> str:
    return f"{'an' if concept[0] in 'aeiou' else 'a'} {concept}"


def training_pairs(graph: Graph, most: int | None = None, seed: int = 0) -> Iterator[Pair]:
    """Each edge as a true pair and a false one, verb and noun edges in turn. The false pair turns
    a noun edge round, or gives a verb edge a predicate that its premise never entails."""
    chance, verbs = random.Random(seed), list(verb_edges(graph))
    entailed, by_slots = defaultdict[str, set[str]](set), defaultdict[int, list[Frame]](list)
    for _, premise, hypothesis, *_ in verbs:
        entailed[premise.frame.verb] |= {premise.frame.verb, hypothesis.frame.verb}
    for (code,) in graph.rows("SELECT DISTINCT frame FROM nodes"):
        by_slots[len((frame := Frame.of(code)).slots)].append(frame)
    nouns = list(noun_edges(graph))
    for edges in (verbs, nouns):
        chance.shuffle(edges)
    turns = sorted([*enumerate(verbs), *enumerate(nouns)], key=lambda pair: pair[0])

    def pairs() -> Iterator[Pair]:
        for _, (kind, premise, hypothesis, *_) in turns:
            yield Pair(premise.example, hypothesis.example, True)
            if kind == "noun":
                yield Pair(hypothesis.example, premise.example, False)
                continue
            other = chance.choice(by_slots[len(hypothesis.names)])
            if other.verb not in entailed[premise.frame.verb]:
                yield Pair(premise.example, hypothesis._replace(frame=other).example, False)

    seen = set[tuple[str, str]]()
    for pair in pairs():
        if len(seen) == most:
            return
        if pair[:2] not in seen:
            seen.add(pair[:2])
            yield pair


def graphml(graph: Graph) -> Iterator[str]:
    """The lines of a GraphML file. A node is a predicate under a constraint."""
    keys = [("node", "label", "string"), ("node", "verb", "string"), ("edge", "kind", "string")]
    keys += [("edge", "rule", "string"), ("edge", "score", "double"), ("edge", "support", "int")]
    yield '<?xml version="1.0" encoding="UTF-8"?><!-- conceptagent -->'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    for owner, name, kind in keys:
        yield f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>'
    yield '<graph edgedefault="directed">'

    def data(**values: object) -> str:
        given = ((key, value) for key, value in values.items() if value is not None)
        return "".join(f'<data key="{key}">{escaped(value)}</data>' for key, value in given)

    numbers: dict[tuple[Frame, tuple[str, ...]], int] = {}
    for edges in (verb_edges(graph), noun_edges(graph)):
        for kind, premise, hypothesis, score, support in edges:
            ends = []
            for side in (premise, hypothesis):
                if (key := (side.frame, tuple(side.concepts))) not in numbers:
                    numbers[key] = len(numbers)
                    yield f'<node id="n{numbers[key]}">{data(label=side.frame.typed(side.concepts), verb=key[0].verb)}</node>'
                ends.append(numbers[key])
            rule = f"{premise.text} => {hypothesis.text}"
            own = data(kind=kind, rule=rule, score=score, support=support)
            yield f'<edge source="n{ends[0]}" target="n{ends[1]}">{own}</edge>'
    yield "</graph></graphml>"
