"""Sets how readily each label is given, for the best general F1 on held-back maps."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from conceptagent.dialogue import scoring
from conceptagent.dialogue.aif import RELATIONS, Map
from conceptagent.dialogue.analysis import KINDS, completed
from conceptagent.dialogue.parser import Parser
from conceptagent.dialogue.turns import dialogue

STEPS = np.arange(-1.5, 2.01, 0.25)
PULL = 0.002  # Of F1, for a squared step: a few maps must not move a threshold far.


def tune(parser: Parser, held: Sequence[Map]) -> scoring.Scores:
    inputs = [gold.bare() for gold in held]
    talks = [dialogue(one) for one in inputs]
    logits = [parser.logits(talk) for talk in talks]
    truths = [
        (scoring.relation_labels(gold), scoring.illocution_labels(gold), scoring.pair_counts(gold))
        for gold in held
    ]

    def general() -> float:
        total = 0.0
        for talk, own, (related, anchored, pairs) in zip(talks, logits, truths, strict=True):
            forces, links = parser.decide(talk, own)
            turns = ((talk.turns[at], force) for at, force in forces.items())
            anchors = {(turn.anchor, str(turn.proposition)): force for turn, force in turns}
            relations = {kind.pair(talk, one): kind.type for one, kind, _ in links}
            total += scoring.macro_f1(related, relations, pairs[0]) or 0
            total += scoring.macro_f1(anchored, anchors, pairs[1]) or 0
        return total / len(held)

    by_type = [[at for at, k in enumerate(KINDS) if k and k.type == name] for name in RELATIONS]
    for places in ([0], *by_type):
        _best(parser.kind_bias, places, general)
    _best(parser.force_bias, [0], general)
    return scoring.score(
        (gold, completed(given, talk, parser.decide(talk, own)))
        for gold, given, talk, own in zip(held, inputs, talks, logits, strict=True)
    )


def _best(bias: Any, places: list[int], measure: Callable[[], float]) -> None:
    """Neighbouring steps are averaged, since the measure is noisy."""
    values = []
    for step in STEPS:
        bias[places] = step
        values.append(measure() - PULL * step**2)
    smooth = np.convolve(np.pad(values, 1, "edge"), [0.3, 0.4, 0.3], "valid")
    bias[places] = STEPS[smooth.argmax()]
