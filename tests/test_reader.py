import asyncio
import json
import subprocess
import sys
from itertools import count, islice

import numpy as np
import pytest
from files import labelled, write, write_rows

from conceptagent import Agent, InputError, solve, train

TEXTS = {
    "[entity] released an album": {"musician", "band"},
    "Take two tablets of [entity] with food": {"drug"},
    "Shares of [entity] fell 4% after the earnings call.": {"company"},
    "The [entity] flows into the North Sea.": {"river"},
    "[entity] scored twice in the second half": {"athlete"},
    "She speaks fluent [entity].": {"language"},
}


@pytest.mark.parametrize("text", TEXTS)
def test_open_answers(text):
    assert TEXTS[text] & set(solve(text).path)


def test_thin_evidence_backs_off():
    assert solve("I spoke with [entity] yesterday.").concept == "person"


@pytest.mark.parametrize("labels", [None, ["person", "place", "company", "drug"]])
@pytest.mark.parametrize(
    "text", ["[entity]", "Wir haben [entity] gestern nicht gesehen", "[entity] выпустил альбом"]
)
def test_no_clue_means_low_confidence(text, labels):
    assert solve(text, labels=labels).confidence < 0.4


def test_spellings_agree():
    natural = solve("“[entity]’s fans don’t mind,” he said (twice).")
    tokenised = solve("`` [entity] 's fans do n't mind , '' he said -LRB- twice -RRB- .")
    assert natural.to_dict() == tokenised.to_dict()


def test_neighbours_do_not_matter():
    texts = [f"[entity] {verb} {n} times" for verb in ("won", "sank", "aired") for n in range(30)]
    agent = Agent()
    assert [r.to_dict() for r in agent.solve_many(texts)] == [
        agent.solve(t).to_dict() for t in texts
    ]


def test_solve_prints_the_answer_and_how_to_add_an_llm(cli):
    ran = cli("solve", "The [entity] flows into the North Sea.")
    assert ran.out.startswith("river\n  path         river > body of water > location\n  confid")
    assert "alternatives" in ran.out
    assert "--model" in ran.err


def test_json_fields(cli):
    fields = ["concept", "confidence", "path", "alternatives", "method", "route", "usage", "error"]
    assert list(cli("solve", "[entity] sang", "--json").json) == fields
    traced = cli("solve", "[entity] sang", "--json", "--trace").json
    assert list(traced) == [*fields, "steps", "cases"]
    assert [list(case) for case in traced["cases"]] == [["sentence", "concept"]] * 3


def test_an_offline_solve_loads_nothing_heavy():
    code = "import sys, conceptagent.cli as c; c.solve.Agent().solve('[entity] sang'); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    heavy = {"torch", "openai", "faiss", "langchain", "ray", "mcp", "pandas", "huggingface_hub"}
    assert not heavy & set(loaded.stdout.split())


@pytest.mark.parametrize(
    ("labels", "wanted"),
    [
        (["PER", "ORG", "LOC", "MISC"], ["PER", "ORG", "LOC", "MISC"]),
        (
            [
                "/person/athlete",
                "/organization/company",
                "/location/body_of_water",
                "/medicine/drug",
            ],
            [
                "/person/athlete",
                "/organization/company",
                "/location/body_of_water",
                "/medicine/drug",
            ],
        ),
        (["Sportspeople", "Businesses", "Waterways", "Pharmaceuticals"],) * 2,
        (
            {"A": "athletes", "B": "a firm or bank", "C": "rivers and lakes", "D": "a medicine"},
            list("ABCD"),
        ),
    ],
)
def test_labels_work_with_no_training(labels, wanted):
    texts = [list(TEXTS)[at] for at in (4, 2, 3, 1)]
    assert [result.concept for result in Agent(labels=labels).solve_many(texts)] == wanted


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffriver\r\n\r\ncity, state or country\r\n",
        'Types:\nriver \n"city, state or country"\nRiver',
        'label,description\nriver,\n"city, state or country",a polity',
        "city, state or country: a polity\nriver:",
        "- river: flowing water\n- city, state or country\ta polity\n",
    ],
)
def test_label_files_as_people_save_them(text):
    result = solve("The [entity] flows into the sea.", labels=write("labels.txt", text))
    assert [result.concept, result.alternatives[0].concept] == ["river", "city, state or country"]
    assert len(result.alternatives) == 1


def test_labels_that_share_a_first_part_stay_apart():
    labels = write("labels.txt", "person - actor\nperson - athlete\n")
    assert solve("[entity] starred in the film", labels=labels).concept == "person - actor"


def test_labels_on_one_line_are_refused():
    with pytest.raises(InputError, match="one a line"):
        solve("[entity] sang", labels=write("labels.txt", "river, city, person"))


EXAMPLES = [
    ("[entity] scored a goal", "K1"),
    ("[entity] was sent off by the referee", "K1"),
    ("[entity] reported a loss this quarter", "K2"),
    ("Investors sold their stock in [entity]", "K2"),
]


def test_train_learns_labels_that_mean_nothing(cli):
    assert cli("train", write_rows("in.jsonl", labelled(EXAMPLES)), "-o", "mine.npz").code == 0
    results = Agent(reader="mine.npz").solve_many([list(TEXTS)[4], list(TEXTS)[2]])
    assert [result.concept for result in results] == ["K1", "K2"]


@pytest.mark.parametrize("out", ["out.jsonl", "out.csv"])
def test_a_batch_output_is_training_input(cli, out):
    rows = [{"text": text.replace("[entity]", "<X_1>"), "concept": "mine"} for text in TEXTS]
    cli("batch", write_rows("in.jsonl", [*rows, {"text": ""}]), "-o", out, "--slot", r"<X_\d>")
    with pytest.raises(InputError, match="--label-column"):
        train(out)
    assert train(out, label_column="conceptagent_concept").labels.names == sorted(
        {solve(text).concept for text in TEXTS}
    )


def test_a_reader_from_another_encoder_is_fitted_anew():
    train(write_rows("in.jsonl", labelled(EXAMPLES))).save("new.npz")
    header = json.loads(np.load("new.npz")["header"].tobytes()) | {"encoder": "older"}
    np.savez("old.npz", header=np.frombuffer(json.dumps(header).encode(), np.uint8), weights=[0])
    assert solve("[entity] won", reader="old.npz") == solve("[entity] won", reader="new.npz")


def test_train_keeps_a_file_that_is_not_a_reader(cli):
    assert cli("train", write_rows("in.jsonl", labelled(EXAMPLES)), "-o", "in.jsonl").code == 2
    assert len(train("in.jsonl").examples) == 4


def test_solve_many_gives_errors_for_missing_values():
    results = Agent().solve_many(
        ["[entity] sang", None, float("nan"), {"text": "Al sang", "entity": "Al"}]
    )
    assert [result.error is None for result in results] == [True, False, False, True]


def test_solve_many_streams_an_endless_iterator():
    results = Agent().solve_many(f"[entity] won {n}" for n in count())
    assert [result.sentence for result in islice(results, 2)] == [
        "[entity] won 0",
        "[entity] won 1",
    ]


def test_inside_an_event_loop(agent):
    async def notebook():
        return agent().solve_many(["[entity] sang"] * 3)

    assert [result.concept for result in asyncio.run(notebook())] == ["singer"] * 3


def test_a_notebook_shows_text_as_text():
    html = solve("<img src=x> [entity] flows into the sea", trace=True)._repr_html_()
    assert "&lt;img src=x&gt; [entity]" in html
    assert "<img" not in html
    assert "Trace" in html
