"""The scores of the DialAM-2024 shared task, from the labelled pairs alone."""

from collections import Counter
from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import NamedTuple

from conceptagent.dialogue.aif import RELATIONS, Map
from conceptagent.errors import InputError

Pair = tuple[str, str]
Labels = Mapping[Pair, str]


def relation_labels(source: Map) -> dict[Pair, str]:
    """Inference goes before conflict, and conflict before rephrase."""
    ranked = sorted(source.relations(), key=lambda one: -list(RELATIONS).index(one.type))
    return {
        (premise, one.conclusion): one.type
        for one in ranked
        for premise in one.premises
        if premise != one.conclusion
    }


def illocution_labels(source: Map) -> dict[Pair, str]:
    found: dict[Pair, str] = {}
    for locution, key, claim in source.links("YA", "L", "I"):
        found.setdefault((locution, claim), source.text(key))
    return found


def transition_labels(source: Map) -> dict[Pair, str]:
    """The illocution from a transition to a relation, by the relation's pairs."""
    return {
        (premise, one.conclusion): source.text(key)
        for one in source.relations()
        for key in source.sources(one.id, "YA")
        if source.sources(key, "TA")
        for premise in one.premises
    }


def macro_f1(gold: Labels, predicted: Labels, pairs: int | None) -> float | None:
    """Over the labels that either side uses. Of so many `pairs`, the unlabelled are "none";
    with None, only the pairs that have a gold label count."""
    keys = gold.keys() if pairs is None else gold.keys() | predicted.keys()
    cells = Counter((gold.get(key), predicted.get(key)) for key in keys)
    cells[None, None] = 0 if pairs is None else pairs - len(keys)
    sizes = Counter[str | None]()
    for labels, count in cells.items():
        for label in labels:
            sizes[label] += count
    scores = [2 * cells[label, label] / size for label, size in sizes.items() if size]
    return fmean(scores) if scores else None


def pair_counts(source: Map) -> tuple[int, int]:
    """How many pairs ARI and ILO label."""
    claims = len(source.of_type("I"))
    return claims * (claims - 1), claims * len(source.of_type("L"))


class Scores(NamedTuple):
    """Shares from 0 to 1, or None where no map has anything to score."""

    maps: int
    general: dict[str, float | None]
    focused: dict[str, float | None]
    accuracy: dict[str, float | None]


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _check_same(gold: Map, predicted: Map) -> None:
    for key in gold.of_type("L", "I"):
        if predicted.nodes.get(key) != gold.nodes[key]:
            raise InputError(f"{predicted.name} lacks node {key} of the gold map {gold.name}")


def _within(labels: Labels, gold: Map) -> Labels:
    known = set(gold.of_type("L", "I"))
    return {pair: label for pair, label in labels.items() if known.issuperset(pair)}


def score(maps: Iterable[tuple[Map, Map]]) -> Scores:
    """Takes (gold, predicted). A stage's accuracy is over its gold pairs; the third stage's,
    over those that the second found."""
    general, focused = ({task: list[float | None]() for task in ("ARI", "ILO")} for _ in range(2))
    right = {stage: list[bool]() for stage in ("illocution", "relation", "transition")}
    count = 0
    for gold, predicted in maps:
        _check_same(gold, predicted)
        count += 1
        tasks = (("ARI", "relation", relation_labels), ("ILO", "illocution", illocution_labels))
        for (task, stage, labels), pairs in zip(tasks, pair_counts(gold), strict=True):
            truth, guess = labels(gold), _within(labels(predicted), gold)
            general[task].append(macro_f1(truth, guess, pairs))
            focused[task].append(macro_f1(truth, guess, None))
            right[stage] += [guess.get(pair) == label for pair, label in truth.items()]
        truth, guess = transition_labels(gold), transition_labels(predicted)
        right["transition"] += [guess[pair] == truth[pair] for pair in truth.keys() & guess.keys()]
    accuracy = {stage: mean(own) for stage, own in right.items()}
    return Scores(count, _averaged(general), _averaged(focused), accuracy)


def _averaged(by_map: Mapping[str, list[float | None]]) -> dict[str, float | None]:
    means = {task: mean(own) for task, own in by_map.items()}
    return means | {"global": None if None in means.values() else mean(means.values())}
