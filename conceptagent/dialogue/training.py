"""Trains the three stages together, on what the parser will itself align and propose."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import torch
from torch.nn.functional import cross_entropy

from conceptagent import encoders
from conceptagent.dialogue import scoring
from conceptagent.dialogue.aif import Map
from conceptagent.dialogue.analysis import KINDS, USUAL_FORCE
from conceptagent.dialogue.inputs import Features, Window
from conceptagent.dialogue.network import tensor, turn_vectors
from conceptagent.dialogue.parser import Parser
from conceptagent.dialogue.splits import hold_back
from conceptagent.dialogue.thresholds import tune
from conceptagent.dialogue.turns import Dialogue, Transition, dialogue
from conceptagent.errors import InputError
from conceptagent.schedule import Schedule

ENCODER = "FacebookAI/roberta-base"
RATE, WINDOWS_A_STEP = 4e-5, 2
HELD_SHARE, FEWEST_HELD, MOST_HELD = 0.07, 10, 200
AS_TRANSCRIPT = 0.08  # The share of maps read with their words for propositions.
UNKNOWN = -100


class Example(NamedTuple):
    """The gold answers. A map's own labels say "no relation" for its other candidates."""

    talk: Dialogue
    forces: dict[int, str]
    links: dict[Transition, tuple[int, str | None]]


class Trained(NamedTuple):
    """`scores` are those of the maps that were held back to set the thresholds."""

    parser: Parser
    learnt: int
    unfinished: int
    scores: scoring.Scores | None


def example(gold: Map) -> Example:
    talk = dialogue(gold.bare())
    anchored, related = scoring.illocution_labels(gold), scoring.relation_labels(gold)
    link_forces = scoring.transition_labels(gold)
    forces = {
        at: anchored[pair]
        for at, turn in enumerate(talk.turns)
        if (pair := (turn.anchor, str(turn.proposition))) in anchored
    }
    links = {}
    for one in talk.candidates():
        found = (
            (number, link_forces.get(kind.pair(talk, one)))
            for number, kind in enumerate(KINDS)
            if kind and related.get(kind.pair(talk, one)) == kind.type
        )
        links[one] = next(found, (0, None))
    return Example(talk, forces, links)


def train(
    maps: Iterable[Map], encoder: str | None = None, schedule: Schedule | None = None
) -> Trained:
    """Maps in which under half of the turns have an illocution are left out as unfinished."""
    schedule, examples = schedule or Schedule(), {one: example(one) for one in maps}
    usable = [
        one for one, own in examples.items() if 2 * len(own.forces) >= len(own.talk.turns) > 0
    ]
    if not usable:
        raise InputError(
            "no map is analysed: training needs YA nodes from locutions to their propositions"
        )
    rest, held = hold_back(usable, min(int(HELD_SHARE * len(usable)), MOST_HELD), schedule.seed)
    if len(held) < FEWEST_HELD:
        rest, held = usable, []
    lessons = [examples[one] for one in rest]
    forces = Counter(force for one in lessons for force in one.forces.values())
    link_forces = {force for one in lessons for _, force in one.links.values() if force}
    torch.manual_seed(schedule.seed)
    parser = Parser(
        *encoders.load(encoder or ENCODER),
        [name for name, _ in forces.most_common()],
        sorted(link_forces | set(USUAL_FORCE.values())),
    )

    def batches(epoch: int, chance: random.Random) -> list[list[_Unit]]:
        units = [unit for one in lessons for unit in _units(parser, one, chance)]
        chance.shuffle(units)
        return [units[at : at + WINDOWS_A_STEP] for at in range(0, len(units), WINDOWS_A_STEP)]

    def loss(units: list[_Unit]) -> Any:
        return sum(_loss(parser, unit) for unit in units) / sum(len(u.window.own) for u in units)

    encoders.fine_tune(parser.encoder, parser.heads.train(), batches, loss, schedule, RATE)
    encoders.for_inference(parser.encoder)
    scores = tune(parser, held) if held else None
    return Trained(parser, len(rest), len(examples) - len(usable), scores)


class _Unit(NamedTuple):
    window: Window
    features: Features
    example: Example
    transitions: list[Transition]


def _units(parser: Parser, lesson: Example, chance: random.Random) -> Iterator[_Unit]:
    talk = lesson.talk
    if chance.random() < AS_TRANSCRIPT:
        talk = talk._replace(turns=[turn._replace(claim=turn.words) for turn in talk.turns])
    features, ending = Features(talk), dict[int, list[Transition]]()
    for one in lesson.links:
        ending.setdefault(max(one.first, one.second), []).append(one)
    for window in parser.layout.windows(talk.turns):
        own = (one for at in window.own for one in ending.get(at, ()))
        inside = [one for one in own if min(one.first, one.second) >= window.start]
        yield _Unit(window, features, lesson, inside)


def _loss(parser: Parser, unit: _Unit) -> Any:
    def summed(logits: Any, names: list[str], gold: Iterable[str | None]) -> Any:
        numbers = [UNKNOWN if name is None else names.index(name) for name in gold]
        return cross_entropy(logits, tensor(numbers), reduction="sum")

    window, heads = unit.window, parser.heads
    vectors = turn_vectors(parser.encoder, window)
    own = vectors[window.own.start - window.start : window.own.stop - window.start]
    logits = heads.illocutions(own, unit.features, window.own)
    total = summed(logits, parser.forces, map(unit.example.forces.get, window.own))
    if unit.transitions:
        numbers, forces = zip(*map(unit.example.links.__getitem__, unit.transitions), strict=True)
        pairs = heads.pairs(vectors, unit.features, unit.transitions, window.start)
        total += cross_entropy(heads.relations(pairs), tensor(numbers), reduction="sum")
        total += 0.3 * summed(heads.link_forces(pairs, tensor(numbers)), parser.link_forces, forces)
    return total
