"""Building a graph, and using it."""

import io
import json
import math
import random
import shutil
import sqlite3
import tarfile
import xml.etree.ElementTree as xml
from contextlib import closing
from pathlib import Path

import pytest
from corpora import FOODS, OTHERS, gifts
from files import read_rows, write, write_rows
from servers import Raw, Server

from conceptagent import InputError, entailment
from conceptagent.entailment import Graph, wordnet

pytestmark = pytest.mark.extra


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("graph")
    write(folder / "gifts.txt", "\n".join(gifts()))
    entailment.build(folder / "gifts.txt", folder / "g").close()
    return folder / "g"


def follows(path, event):
    with Graph(path) as graph:
        return {one.hypothesis for level in graph.query(event).levels for one in level.entailments}


def contents(path):
    with Graph(path) as graph:
        return graph.counts(), [*entailment.graphml(graph)]


@pytest.mark.parametrize(
    ("event", "entailed"),
    [
        ("X gives Y food", {"X feeds Y", "Y receives Z"}),
        ("X gives Y a thing", {"Y receives Z"}),
        ("Y gives X food", {"Y feeds X", "X receives Z"}),
        ("PersonX gave a hammer to PersonY", {"Y receives Z"}),
        ("Mrs. Zorblat gives her children some noodles.", {"X feeds Y", "Y receives Z"}),
        ("Y was given apples by X", {"X feeds Y", "Y receives Z"}),
        ("A gave B lots of apples last week", {"A feeds B", "B receives X"}),
        ("X not only gives Y a bowl of soup", {"X feeds Y", "Y receives Z"}),
        ("X gives Y a cup", {"Y receives Z"}),
        ("X gives Y an iPhone", {"Y receives Z"}),
        ("X does not give Y food", set()),
        ("X refuses to give Y food", set()),
        ("Nobody gives Y food", set()),
        ("X juggles", set()),
        ("'; DROP TABLE nodes; --", set()),
        ("", set()),
    ],
)
def test_what_follows_depends_on_the_level(built, event, entailed):
    assert follows(built, event) == entailed


@pytest.mark.parametrize("seed", range(4))
def test_first_names_and_unstated_consequences(seed):
    names = "Sam Maria Karen Grace John Noah Bob Alice Frank Emma Tom Irene".split()
    chance, lines = random.Random(seed), []
    for _ in range(120):
        (a, b), gift = chance.sample(names, 2), chance.choice(FOODS + OTHERS)
        after = [f"{b} received {gift}.", *[f"{a} fed {b}."] * (gift in FOODS)]
        lines += [f"{a} gave {b} {gift}.", *(line for line in after if chance.random() < 0.7)]
    entailment.build(write("c.txt", "\n".join(lines)), "g").close()
    assert follows("g", "X gives Y food") == {"X feeds Y", "Y receives Z"}
    assert follows("g", "X gives Y a thing") == follows("g", "X gives Y a lamp") == {"Y receives Z"}


@pytest.mark.parametrize(
    ("premise", "hypothesis", "score"),
    [
        ("Ann bought a red car in Rome.", "A vehicle was bought.", 1),
        ("John Smith bought a car.", "Mary Smith bought a car.", 0),
        ("Ann bought a red car.", "Ann bought a blue car.", 0),
        ("Ann bought a car.", "Ann bought a car in Rome.", 0),
        ("Ann did not buy a car.", "Ann did not buy a vehicle.", 0),
        ("Nobody bought a car.", "Somebody bought a car.", 0),
    ],
)
def test_one_predicate_follows_from_itself_only_with_broader_arguments(
    built, premise, hypothesis, score
):
    with Graph(built) as graph:
        assert graph.score(premise, hypothesis) == score


def test_a_plural_is_read_by_wordnet_before_the_readers_guess(built):
    with closing(sqlite3.connect(shutil.copy(built, "g"))) as db, db:
        db.execute(
            """INSERT INTO words VALUES ('soups', '', 'reader', '[["artifact", "thing"]]')"""
        )
    assert "X feeds Y" in follows("g", "X gives Y soups")


def test_query_prints_scores_and_sentences_and_draws(cli, built):
    answer = cli("graph", "query", built, "X gives Y food", "--json", "--draw", "q.svg").json
    assert [level["concepts"][2] for level in answer["levels"]] == ["food", "thing"]
    feeds = next(one for one in answer["levels"][0]["entailments"] if "feeds" in one["hypothesis"])
    assert (feeds["score"] > 0.9, " fed " in feeds["evidence"][0]["hypothesis"]) == (True, True)
    assert feeds["evidence"][0]["premise"] in cli("graph", "query", built, "X gives Y food").out
    assert "X feeds Y " in xml.parse("q.svg").getroot().itertext()


def test_binc_by_hand():
    pairs = [(who, what) for who in ("farmer", "teacher") for what in ("car", "boat")]
    lines = [f"The {who} stole the {what}." for who, what in pairs]
    lines += [f"The {who} painted the {what}." for who, what in pairs[:3]]
    with entailment.build(write("c.txt", "\n".join(lines)), "g", threshold=0) as graph:
        scores = {(e.premise.frame.verb, e.score) for e in entailment.verb_edges(graph)}
    shared, alone = 3 * math.log(2), math.log(3)
    lin = 2 * shared / (2 * shared + alone)
    assert scores == {
        ("paint", round(lin**0.5, 4)),
        ("steal", round((lin * shared / (shared + alone)) ** 0.5, 4)),
    }
    with entailment.build("c.txt", "g", threshold=0.9) as graph:
        assert graph.counts()["verb_edges"] == 0


def test_opposites_and_negations_entail_nothing():
    things = ["price", "rate", "tax", "wage"]
    verbs = ["raised", "lowered", "did not increase"]
    lines = [f"The bank {verb} the {thing}." for verb in verbs for thing in things]
    with entailment.build(write("c.txt", "\n".join(lines)), "g") as graph:
        assert graph.counts()["verb_edges"] == 0


def test_a_corpus_reads_the_same_in_any_form(built):
    write("bom.txt", "\ufeff" + "\r\n\r\n".join(gifts()))
    write_rows("rows.jsonl", [{"Text": line} for line in gifts()])
    write(
        "sheet.csv",
        "Gifts\nid;text\n" + "".join(f"{at};{line}\n" for at, line in enumerate(gifts())),
    )
    for name in ("bom.txt", "rows.jsonl", "sheet.csv"):
        entailment.build(name, f"{name}.graph").close()
        assert contents(f"{name}.graph") == contents(built)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_stopped_build_goes_on_where_it_was(built, monkeypatch, workers):
    def stop(line):
        if len(said) == 2:
            raise KeyboardInterrupt
        said.append(line)

    monkeypatch.setattr("conceptagent.entailment.ingest.CHUNK", 300)
    corpus, said, later = write("c.txt", "\n".join(gifts())), [], []
    with pytest.raises(KeyboardInterrupt):
        entailment.build(corpus, "g", tell=stop, workers=workers)
    with pytest.raises(InputError, match="unfinished"):
        Graph("g")
    entailment.build(corpus, "g", tell=later.append, workers=workers).close()
    assert (contents("g"), set(said) & set(later)) == (contents(built), set())


@pytest.mark.parametrize("wrapped", [False, True])
def test_lines_are_joined_only_where_a_sentence_was_wrapped(wrapped):
    lines = [
        f"The old {who} gave the hungry young sailor a very large cake" for who in ("nurse", "cook")
    ]
    lines = [f"{line}." for line in lines] if wrapped else lines
    text = "\n".join(lines).replace(" cake", "\ncake" if wrapped else " cake")
    with entailment.build(write("c.txt", text), "g") as graph:
        assert [graph.sentence(1), graph.sentence(2)] == lines


def test_a_longer_corpus_extends_a_graph_and_another_is_refused(cli, built):
    cli("graph", "build", write("c.txt", "\n".join(gifts()[:40])), "-o", "g")
    cli("graph", "build", write("c.txt", "\n".join(gifts())), "-o", "g")
    ran = cli("graph", "build", write("other.txt", "Ann sang."), "-o", "g")
    assert (ran.code, "--restart" in ran.err, contents("g")) == (2, True, contents(built))
    assert "1 sentences" in cli("graph", "build", "other.txt", "-o", "g", "--restart").err


def test_other_files_are_left_alone(cli):
    corpus = write("c.txt", "Ann sang.")
    with sqlite3.connect("mine.db") as db:
        db.execute("CREATE TABLE sentences (text)")
    for name in (corpus, "mine.db"):
        before = Path(name).read_bytes()
        ran = cli("graph", "build", corpus, "-o", name, "--restart")
        assert (ran.code, "is not a graph" in ran.err, Path(name).read_bytes()) == (2, True, before)


class Replying(Server):
    def __init__(self, *replies):
        super().__init__()
        self.replies = list(replies)

    def respond(self, asked):
        return self.replies.pop(0)


def named(path):
    with Graph(path) as graph:
        rows = graph.rows("SELECT word, source, pyramid FROM words")
        return {word: (source, json.loads(pyramid)[0]) for word, source, pyramid in rows}


def test_unknown_words_go_to_the_reader_or_on_request_to_wikidata(cli, monkeypatch):
    def item(kind, links):
        return {"name": {"value": "Quorvane"}, "kind": {"value": kind}, "links": {"value": links}}

    found = Raw(200, {"results": {"bindings": [item("river", "30"), item("human", "4")]}})
    corpus = write("c.txt", "Quorvane released an album. Zelmira Okoth married him.")
    with Replying(Raw(403, "no"), Raw(429, "wait", {"Retry-After": "0"}), found) as server:
        monkeypatch.setenv("CONCEPTAGENT_WIKIDATA_URL", server.url)
        cli("graph", "build", corpus, "-o", "g")
        assert (server.requests, named("g")["Quorvane"][0]) == ([], "reader")
        assert "person" in named("g")["Zelmira Okoth"][1]
        assert named("g")["him"][1][0] == "person"
        assert cli("graph", "build", corpus, "-o", "g", "--wikidata").code == 3
        for _ in range(2):  # The second comes from the cache.
            assert cli("graph", "build", corpus, "-o", "g", "--wikidata").code == 0
        server.shutdown()
    assert named("g")["Quorvane"][1][:3] == ["river", "stream", "body of water"]
    assert named("g")["Zelmira Okoth"][0] == "reader"
    query = server.requests[-1]["query"]
    assert ('"Quorvane"@en' in query, "album" in query, len(server.requests)) == (True, False, 3)


def test_setup_is_named_when_something_is_missing_and_fetches_wordnet(cli, monkeypatch):
    packed, corpus = io.BytesIO(), write("c.txt", "Ann ate bread.")
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name in wordnet.FILES:
            archive.add(wordnet.folder() / name, f"../WordNet-3.0/dict/{name}")
    ran = cli("graph", "build", corpus, "-o", "g", "--spacy-model", "en_missing")
    assert (ran.code, "conceptagent graph setup" in ran.err) == (2, True)
    monkeypatch.setattr(wordnet, "SYSTEM_FOLDER", Path("nowhere"))
    ran = cli("graph", "build", corpus, "-o", "g")
    assert (ran.code, "conceptagent graph setup" in ran.err) == (2, True)
    with Replying(Raw(200, "not an archive"), Raw(200, packed.getvalue())) as server:
        assert [cli("graph", "setup", "--wordnet-url", server.url).code for _ in range(3)] == [
            3,
            0,
            0,
        ]
        server.shutdown()
    assert cli("graph", "build", corpus, "-o", "g").code == 0


def test_export(cli, built):
    assert [
        cli("graph", "export", built, "-o", name).code for name in ("p.jsonl", "g.graphml", "g.x")
    ] == [0, 0, 2]
    pairs = entailment.read_pairs("p.jsonl")
    assert any(one.label and " feeds " in one.hypothesis for one in pairs)
    assert any(not one.label and one.premise.endswith("a thing") for one in pairs)
    root = xml.parse("g.graphml").getroot()
    nodes, edges = (root.findall(f".//{{*}}{name}") for name in ("node", "edge"))
    ends = {edge.get(end) for edge in edges for end in ("source", "target")}
    counts = contents(built)[0]
    assert (ends, len(edges)) == (
        {n.get("id") for n in nodes},
        counts["verb_edges"] + counts["noun_edges"],
    )


def test_commands_write_over_their_own_output_only(cli, built):
    row = {"premise": "Ann sang.", "hypothesis": "Ann sang.", "label": 1}
    pairs, mine = write_rows("in.jsonl", [row]), json.dumps(row)
    for *command, name in (
        ["export", built, "-o", "a.jsonl"],
        ["export", built, "-o", "a.graphml"],
        ["score", pairs, "--graph", built, "-o", "b.jsonl"],
        ["query", built, "X gives Y food", "--draw", "a.html"],
    ):
        assert [cli("graph", *command, name).code for _ in range(2)] == [0, 0]
        assert (cli("graph", *command, write(name, mine)).code, Path(name).read_text()) == (2, mine)


def test_the_graph_alone_scores_pairs(cli, built):
    rows = [
        {"premise": "Ann gave Bob some soup.", "hypothesis": "Ann fed Bob.", "label": 1},
        {"premise": "Ann gave Bob some soup.", "hypothesis": "Ann gave Bob food.", "label": 1},
        {"premise": "Ann gave Bob some soup.", "hypothesis": "Bob fed Ann.", "label": 0},
        {"premise": "Ann gave Bob a ladder.", "hypothesis": "Ann fed Bob.", "label": 0},
    ]
    ran = cli("graph", "eval", write_rows("p.jsonl", rows), "--graph", built, "--json")
    assert ran.json == {"pairs": 4, "accuracy": 1, "macro_f1": 1, "roc_auc": 1, "pr_auc": 1}


def test_train_score_and_eval(cli, built, encoder):
    rows = [
        {"premise": line, "hypothesis": word, "label": word == "bread"}
        for line in gifts()[:32]
        for word in ("bread", "ladder")
    ]
    pairs = write_rows("p.jsonl", rows)
    options = ["--encoder", encoder, "--epochs", 100, "-o", "s"]
    assert cli("graph", "train", "--graph", built, "--pairs", pairs, *options).code == 0
    assert cli("graph", "eval", pairs, "--scorer", "s", "--json").json["roc_auc"] > 0.9
    odd = [
        {"premise": "a"},
        {"premise": "a " * 200, "hypothesis": "b"},
        rows[0] | {"score": "mine"},
    ]
    ran = cli(
        "graph", "score", write_rows("in.jsonl", rows[:2] + odd), "--scorer", "s", "-o", "o.jsonl"
    )
    true, false, missing, long, own = read_rows("o.jsonl")
    assert (ran.code, 1 >= true.pop("score") > false["score"] >= 0, true) == (1, True, rows[0])
    assert (missing["score"], long["score"], "window" in long["error"]) == (None, None, True)
    assert (own["score"], len(own)) == ("mine", 5)
