import json
from pathlib import Path

import pytest
from files import labelled, read_rows, write, write_rows
from hypothesis import given
from hypothesis import strategies as st
from servers import error, fields

from conceptagent.evaluation import metrics
from conceptagent.result import Result

# Each sentence ends in what the loopback model answers.
ROWS = [
    ("[entity] a singer", "musician"),
    ("[entity] b person", "musician"),
    ("[entity] c city", "musician"),
    ("[entity] d city", "city"),
    ("[entity] e unsure", "city"),
    ("[entity] f fail", "city"),
]


def echo(asked):
    word = asked["messages"][-1]["content"].split('"')[-2].split()[-1]
    return error(400, "no") if word == "fail" else {"concept": word}


@pytest.fixture
def evaluate(cli, chat, llm):
    chat.policy = echo
    rows = [row | {"entity": "Zyx"} for row in labelled(ROWS)]
    write_rows("data.jsonl", rows)

    def run(*args):
        ran = cli("eval", "data.jsonl", "-o", "out", "--method", "few-shot", *llm, *args)
        return ran, json.loads(Path("out/summary.json").read_text())

    return run


def test_the_measures_by_hand(evaluate):
    ran, summary = evaluate()
    found = summary["methods"]["few-shot"]
    wanted = {"accuracy": 3 / 5, "accuracy_of_all": 3 / 6, "failed": 1, "unsure": 1, "unscored": 0}
    wanted |= {"precision": (1 + 1 / 2) / 2, "recall": (2 / 3 + 1 / 2) / 2, "f1": 21 / 32}
    wanted |= {"better_r": 1 / 3, "worse_r": 1 / 3, "all_r": 0, "aqs": 0.4, "length": 1, "calls": 5}
    assert {name: found[name] for name in wanted} == pytest.approx(wanted)
    assert (ran.code, "60.0" in ran.out) == (1, True)


def test_stored_answers_are_judged_again_and_extended(evaluate, chat):
    evaluate("--limit", 2, "--no-cache")
    _, summary = evaluate("--judge", "exact", "--no-cache")
    assert (summary["methods"]["few-shot"]["accuracy"], len(chat.requests)) == (1 / 5, 6)


def test_pairs_and_the_cascade_curve(evaluate):
    args = ["--method", "cot", "--method", "reader", "--method", "cascade", "--send-share", 1]
    _, summary = evaluate(*args, "--retriever", "reader")
    wanted = {"a": "few-shot", "b": "cot", "difference": 0, "upper_bound": 0.6, "all_r": 0}
    assert {name: summary["pairs"][0][name] for name in wanted} == wanted
    curve, methods = summary["cascade"]["cascade"], summary["methods"]
    assert (curve[0]["accuracy"], curve[0]["tokens"]) == (methods["reader"]["accuracy"], 0)
    assert curve[-1]["tokens"] == methods["cascade"]["tokens"]
    assert Path("out/cascade.svg").read_text().count("sent on") == 5


@pytest.mark.parametrize(
    ("verdict", "accuracy", "unscored"),
    [
        ("**Correct**", 4 / 5, 0),
        ("Verdict: \u200bINCORRECT.", 0, 0),
        ('{"thought": "It says {\\"choice\\": \\"correct\\"}", "choice": "incorrect"}', 0, 0),
        ('The text has {"choice": "correct"}. Mine: {"choice": "incorrect"}', 0, 4),
        ('The text has {"choice": "correct"}.\nVerdict: incorrect', 0, 4),
        ("Zyx fits.\n\n**Correct**", 4 / 5, 0),
        ("Incorrect. Zyx is no such thing.", 0, 0),
        ("It is not correct, or maybe it is", 0, 4),
    ],
)
def test_an_llm_judge(evaluate, chat, verdict, accuracy, unscored):
    def policy(asked):
        if asked["model"] == "m":
            return echo(asked)
        return verdict if "correct" in fields(asked)["choice"]["enum"] else {"choice": "first"}

    chat.policy = policy
    found = evaluate("--judge", "openai:judge")[1]["methods"]["few-shot"]
    assert (found["accuracy"], found["unscored"]) == (accuracy, unscored)
    assert not found["better_r"]  # A judge that always prefers the first place decides nothing.
    assert {asked["model"] for asked in chat.requests if "Zyx" in str(asked)} == {"judge"}
    assert not any(b"Zyx" in path.read_bytes() for path in Path("cache").glob("*.sqlite*"))


@pytest.mark.parametrize(
    ("accuracy", "worse", "score"),
    [(26.50, 5.47, 25.05), (37.00, 14.18, 31.75), (75.00, 23.68, 57.24), (85.29, 10.00, 76.76)],
)
def test_aqs_matches_the_papers_table_4(accuracy, worse, score):
    assert 100 * metrics.aqs(accuracy / 100, worse / 100) == pytest.approx(score, abs=0.01)


@given(st.lists(st.tuples(*[st.sampled_from("abc")] * 2), min_size=1))
def test_measures_stay_in_range(pairs):
    scored = [metrics.Scored(r, Result(concept=a, method="m"), a == r, 0, a) for r, a in pairs]
    found = metrics.measures(scored, range(len(pairs)))
    low, high = found["accuracy_interval"]
    assert 0 <= low <= round(found["accuracy"], 4) <= high <= 1
    assert 0 <= found["mean_class_f1"] <= found["f1"] + 1e-9 <= 1 + 2e-9
    assert (found["f1"] == 1) == (found["accuracy"] == 1)


def test_rows_of_one_sentence_widen_the_interval():
    values = [1] * 50 + [0] * 50
    assert metrics.interval(values, range(100)) == pytest.approx([0.4, 0.6], abs=0.015)
    assert metrics.interval(values, [at // 25 for at in range(100)]) == [0, 1]


CORPORA = {
    "bio.conll": "-DOCSTART- O\n\nAda B-person\nQuill I-person\nBo B-person\nsang O\n",
    "io.txt": "Ada\tperson-actor\nQuill\tperson-actor\nBo\tperson-other\nsang\tO\n\n",
    "figer.json": json.dumps(
        {
            "tokens": ["Ada", "Quill", "Bo", "sang"],
            "mentions": [{"start": 0, "end": 2, "labels": ["/person", "/person/actor"]}],
        }
    ),
    "ufet.json": json.dumps(
        {
            "left_context_token": [],
            "mention_span": "Ada Quill",
            "right_context_token": ["Bo", "sang"],
            "y_str": ["person", "actor"],
        }
    ),
}


@pytest.mark.parametrize("name", CORPORA)
def test_dataset_formats(cli, name):
    assert cli("dataset", "build", write(name, CORPORA[name]), "-o", "set.jsonl").code == 0
    row = read_rows("set.jsonl")[0]
    assert (row["sentence"], row["entity"]) == ("[entity] Bo sang", "Ada Quill")
    assert row["reference concept"] == ("person" if name == "bio.conll" else "actor")


def test_dataset_filters_report_what_they_drop(cli, chat, llm):
    def policy(asked):
        last = asked["messages"][-1]["content"]
        return {
            "choice": "yes" if "crooner" in last else "no",
            "text": "Ada" if "famous" in last else "?",
        }

    chat.policy = policy
    words = ["singers", "vocalist", "crooner", "famous", "hummed"]
    write("in.conll", "".join(f"Ada B-singer\n{word} O\n\n" for word in words))
    cli("dataset", "build", "in.conll", "-o", "set.jsonl", "--llm-leaks", *llm)
    report = json.loads(Path("set.jsonl.report.json").read_text())
    assert list(report["dropped"].values()) == [0, 2, 1, 1, 0]
    assert (report["before"], report["after"]) == ({"singer": 5}, {"singer": 1})
    assert "Ada" not in json.dumps(chat.requests)


def test_a_data_set_hides_short_forms_and_spells_tags_out(cli):
    tags = ["B-organization-sportsteam", "I-organization-sportsteam", "O", "O", "O", "O"]
    lines = zip(["Ajax", "Zed", "won", "and", "Zed", "left"], tags, strict=True)
    cli("dataset", "build", write("in.conll", "\n".join(map(" ".join, lines))), "-o", "set.jsonl")
    (row,) = read_rows("set.jsonl")
    assert (row["sentence"], row["reference concept"]) == (
        "[entity] won and [entity] left",
        "sports team",
    )
