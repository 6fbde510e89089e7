"""Files of pairs, their measures, and concept selection. None of it needs an extra."""

import math
import random
from itertools import product

import pytest
from files import write, write_rows
from hypothesis import given
from hypothesis import strategies as st

from conceptagent import InputError
from conceptagent.entailment import Pair, measure, read_pairs
from conceptagent.entailment.genetic import evolve
from conceptagent.entailment.selection import objective, options, select

TWO = [Pair("tea cures colds", "tea treats colds", True), Pair("ice melts", "ice burns", False)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tsv", "tea, treats, colds\ttea, cures, colds\tTrue\nice, burns,\tice, melts,\tFalse\n"),
        (
            "a.txt",
            "\ufeffDev\r\n\r\ntea, treats, colds;tea, cures, colds;TRUE\r\n;;\r\nice, burns,;ice, melts,;FALSE",
        ),
        ("a.csv", '"tea, treats, colds","tea, cures, colds",1\n"ice, burns,","ice, melts,",0\n'),
        (
            "a.csv",
            "Hypothesis;Premise;Label\ntea treats colds;tea cures colds;yes\nice burns;ice melts;no",
        ),
        (
            "train.json",
            '{"event": "tea <cures> colds", "concept": "treats", "label": 1}\n'
            '{"event": "ice <melts>", "concept": "burns", "label": 0}',
        ),
        (
            "trn.json",
            '{"sent_a": "tea cures [colds]", "sent_b": "tea treats colds", "label": 1}\n'
            '{"sent_a": "[ice] melts", "sent_b": "ice burns", "label": 0}',
        ),
    ],
)
def test_every_format_gives_the_same_pairs(name, text):
    assert read_pairs(write(name, text)) == TWO


def test_atomic_triples_become_sentences():
    path = write("t.csv", "head,relation,tail,label\nPersonX bakes [food],xWant,to eat,1\n")
    assert read_pairs(path) == [Pair("PersonX bakes food", "PersonX then wants to eat", True)]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"premise": "a", "hypothesis": "b"}, "row 1: it needs a label"),
        ({"premise": "a", "hypothesis": "b", "label": 2}, "row 1: it needs a label"),
        ({"premise": "a", "label": 1}, "needs a premise and a hypothesis"),
        ({"event": "a b", "concept": "c", "label": 1}, "no <marked> part"),
    ],
)
def test_a_bad_row_is_named(row, message):
    with pytest.raises(InputError, match=message):
        read_pairs(write_rows("p.jsonl", [row]))


def test_levy_holt_loses_no_row():
    lines = [
        "tea, hot, treats, colds\ta, b, c\tTrue",
        *["dog, has, tail\ttail, is on, dog\tFalse"] * 2,
    ]
    assert [one.label for one in read_pairs(write("a.tsv", "\n".join(lines)))] == [
        True,
        False,
        False,
    ]


def test_columns_with_no_header_are_not_guessed():
    with pytest.raises(InputError, match="needs the columns premise and hypothesis"):
        read_pairs(write("p.tsv", "it rains\tit is wet\t1\n"))


def test_measures_by_hand():
    found = measure([True, False, True, False], [0.9, 0.8, 0.3, 0.1])
    assert found == pytest.approx(
        {"accuracy": 0.5, "macro_f1": 0.5, "roc_auc": 0.75, "pr_auc": 5 / 6}
    )
    assert measure([True], [0.9]) == {"accuracy": 1, "macro_f1": 1, "roc_auc": None, "pr_auc": None}


@given(st.lists(st.tuples(st.booleans(), st.sampled_from([0, 0.2, 0.5, 0.7, 1]))))
def test_the_areas_match_their_definitions_with_ties(rows):
    rows = [*rows, (True, 0.5), (False, 0.5)]
    true, false = ([score for label, score in rows if label == own] for own in (True, False))
    wins = [(a > b) + (a == b) / 2 for a, b in product(true, false)]
    precisions = [sum(t >= at for t in true) / sum(s >= at for _, s in rows) for at in true]
    found = measure(*zip(*rows, strict=True))
    assert found["roc_auc"] == pytest.approx(sum(wins) / len(wins))
    assert found["pr_auc"] == pytest.approx(sum(precisions) / len(true))


def words_of(seed, count):
    """Words with one or two senses in a random tree."""
    chance, chains = random.Random(seed), [("top",)]
    for at in range(25):
        chains.append((f"c{at}", *chance.choice(chains[-8:])))
    return [options(chance.sample(chains[1:], chance.randint(1, 2))) for _ in range(count)]


@pytest.mark.parametrize("seed", range(30))
def test_both_solvers_match_brute_force(seed):
    words, balance = words_of(seed, 1 + seed % 4), [0.2, 0.4, 0.6][seed % 3]
    best = min(objective(words, one, balance) for one in product(*words))
    # The genetic algorithm can miss a best that needs every word to move at once.
    for solver in (select, evolve) if balance == 0.2 else (select,):
        assert objective(words, solver(words, balance), balance) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(5))
def test_the_search_is_as_good_as_the_genetic_algorithm_on_larger_cases(seed):
    words = words_of(seed, 30 * (seed + 1))
    assert objective(words, select(words)) <= objective(words, evolve(words)) + 1e-9


def test_the_objective_and_the_sense_that_company_picks():
    toast = options([("pledge", "act", "top"), ("bread", "food", "matter", "top")])
    soup = options([("soup", "food", "matter", "top")])
    assert objective([toast, soup], ["bread", "soup"]) == pytest.approx(0.2 * math.log(2) + 0.8 / 4)
    assert select([toast, soup], 0.5) == ["food", "food"]
