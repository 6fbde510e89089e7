"""Training and parsing. The tiny encoder and the scripted model test control flow alone."""

import json
import re
from pathlib import Path

import pytest
from files import read_rows, write, write_rows
from maps import INPUT, STEPS, aif, analysed, bridge, debate, disguised, meaning
from servers import fields

from conceptagent import dialogue
from conceptagent.dialogue import LlmParser, Map, read_maps

pytestmark = pytest.mark.extra


@pytest.fixture(scope="module")
def trained(encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("parser")
    result = dialogue.train(map(debate, range(160)), encoder, dialogue.Schedule(epochs=5))
    result.parser.save(folder)
    return folder


def test_it_learns_relations_their_direction_and_their_absence(trained):
    parser, golds = dialogue.Parser.load(trained), [debate(seed) for seed in range(500, 520)]
    scores = dialogue.score((gold, parser.parse(gold.bare())) for gold in golds)
    assert min(*scores.accuracy.values(), scores.general["ARI"]) > 0.9


@pytest.mark.parametrize("seed", range(4))
def test_ids_and_order_mean_nothing(trained, seed):
    parser, source = dialogue.Parser.load(trained), debate(seed).bare()
    said = source.of_type("L")
    source.add("TA", "", said[1], said[5])
    source.add("TA", "", said[6], said[2])  # A loop.
    source.add("TA", "", said[3], said[3])
    other = Map(disguised(source.document, seed))
    assert meaning(parser.parse(other)) == meaning(parser.parse(source))


def test_parse_keeps_the_input_and_its_wrapping(cli, trained):
    document = {"AIF": bridge() | {"locutions": [{"nodeID": "l1"}]}, "text": "kept"}
    document["AIF"]["nodes"][0]["timestamp"] = "noon"
    ran = cli(
        "dialogue",
        "parse",
        write("m.json", json.dumps(document)),
        "--parser",
        trained,
        "-o",
        "o.json",
    )
    written = json.loads(Path("o.json").read_text())
    assert (ran.code, written["text"]) == (0, "kept")
    for name, given in document["AIF"].items():
        assert written["AIF"][name][: len(given)] == given
    anchors = {(a, b) for a, _, b in Map(written).links("YA", "L", "I")}
    assert anchors == {("l1", "i1"), ("l2", "i2"), ("l3", "i3")}


def test_an_analysis_stands_unless_it_is_replaced(cli, trained):
    command = ["dialogue", "parse", write("m.json", json.dumps(analysed())), "--parser", trained]
    assert "Kept the analysis" in cli(*command, "-o", "o.json").err
    assert json.loads(Path("o.json").read_text()) == analysed() | {"conceptagent": {"version": 1}}
    assert "with --replace" in cli("dialogue", "score", "o.json", "--gold", "m.json").err
    cli(*command, "-o", "o.json", "--replace")
    assert "ra" not in read_maps("o.json")["o"].nodes
    assert "is an input" in cli(*command, "-o", "m.json").err


def test_a_folder_goes_on_past_a_malformed_map(cli, trained):
    Path("in").mkdir()
    write("in/good.json", json.dumps(bridge()))
    write("in/bad.json", json.dumps(aif(INPUT, "l1>gone")))
    write("in/talk.txt", "Ann: Yes.\nRaj: because taxes are rising\nAnn: Yes.")
    write_rows("in/many.jsonl", [debate(seed).bare().document for seed in range(2)])
    ran = cli("dialogue", "parse", "in", "--parser", trained, "-o", "out")
    assert (ran.code, "node gone" in ran.err) == (1, True)
    assert list(read_maps("out")) == ["good", "d0", "d1", "talk"]
    assert len(read_rows("out/many.jsonl")) == 2
    assert len([*read_maps("out")["talk"].links("YA", "L", "I")]) == 3


def test_a_dialogue_longer_than_the_window_is_read_to_its_end(trained):
    lines = [
        f"S{at % 30}: because taxes are rising {at} {'[MASK] ' * (at % 200)}" for at in range(300)
    ]
    source = dialogue.from_transcript(lines)
    result = dialogue.Parser.load(trained).parse(Map(source.document))
    assert {a: b for a, _, b in result.links("YA", "L", "I")} == source.carried


def test_train_from_the_command_line(cli, encoder):
    maps = write_rows("maps.jsonl", [*(debate(seed).document for seed in range(6)), bridge()])
    command = ["dialogue", "train", maps, "--encoder", encoder, "--epochs", 1, "-o"]
    for _ in range(2):
        ran = cli(*command, "parser")
        assert (ran.code, "Learnt from 6 maps" in ran.err, "Left out 1" in ran.err) == (
            0,
            True,
            True,
        )
    assert {file.suffix for file in Path("parser").iterdir()} == {".json", ".safetensors"}
    assert "is not a dialogue parser" in cli(*command, ".").err
    assert (
        "no map is analysed"
        in cli("dialogue", "train", write_rows("b.jsonl", [bridge()]), "-o", "p").err
    )
    manifest = Path("parser/conceptagent.json")
    manifest.write_text(manifest.read_text().replace('"version": 1', '"version": 2'))
    assert (
        "later release" in cli("dialogue", "parse", maps, "--parser", "parser", "-o", "o.jsonl").err
    )


def test_the_llm_answers_three_stages(cli, chat, llm):
    def policy(asked):
        choices, question = fields(asked)["choice"]["enum"], asked["messages"][-1]["content"]
        if "unrelated" in choices:
            return {
                "choice": "second attacks first"
                if "spring" in question
                else "second supports first"
            }
        return {"choice": choices[0]}

    chat.policy = policy
    assert (
        cli("dialogue", "parse", write("m.json", json.dumps(bridge())), *llm, "-o", "o.json").code
        == 0
    )
    assert set(dialogue.score([(Map(analysed()), read_maps("o.json")["o"])]).accuracy.values()) == {
        1
    }
    asked = " ".join(one["messages"][-1]["content"] for one in chat.chats)
    assert sorted(re.findall('Relation: "Default (\\w+)', asked)) == ["Conflict", "Inference"]


def test_an_unreadable_reply_is_counted(chat):
    chat.policy = lambda asked: "I would rather not say."
    parser = LlmParser("openai:m", base_url=chat.url)
    assert (list(parser.parse(Map(bridge())).relations()), parser.unreadable) == ([], 5)


def test_reported_speech_and_short_answers_find_their_propositions(chat):
    nodes = INPUT | {
        "l1": "L Ann : The mayor said we should close the bridge",
        "inner": "L Mayor : we should close the bridge",
        "l2": "L Ann : Are its cables rusting",
        "i2": "I the bridge's cables are or are not rusting",
        "l3": "L Raj : No",
        "i3": "I the bridge's cables are not rusting",
        "i4": "I a proposition from another map",
    }
    del nodes["copy"]
    result = LlmParser("openai:m", base_url=chat.url).parse(Map(aif(nodes, STEPS)))
    anchors = {(a, b) for a, _, b in result.links("YA", "L", "I", "L")}
    assert anchors == {("l1", "inner"), ("inner", "i1"), ("l2", "i2"), ("l3", "i3")}


def test_a_like_remark_with_no_transition_is_no_report(chat):
    nodes = INPUT | {
        "l4": "L Mo : we should not close the bridge",
        "i4": "I we should not close the bridge",
    }
    result = LlmParser("openai:m", base_url=chat.url).parse(Map(aif(nodes, STEPS)))
    anchors = {(a, b) for a, _, b in result.links("YA", "L", "I", "L")}
    assert anchors == {(f"l{at}", f"i{at}") for at in range(1, 5)}


@pytest.mark.parametrize("text", [json.dumps(analysed()), "# Notes\nTODO: write"])
def test_only_its_own_output_is_written_over(cli, trained, text):
    source = write("m.json", json.dumps(bridge()))
    ran = cli("dialogue", "parse", source, "--parser", trained, "-o", write("mine.json", text))
    drawn = cli("dialogue", "show", source, "-o", write("mine.html", text))
    assert (ran.code, drawn.code) == (2, 2)
    assert Path("mine.json").read_text() == Path("mine.html").read_text() == text


def test_a_list_stays_a_list_and_maps_without_ids_are_scored_by_place(cli, trained):
    gold = write("gold.json", json.dumps([analysed(), analysed()]))
    cli("dialogue", "parse", gold, "--parser", trained, "--replace", "-o", "p.json")
    assert len(json.loads(Path("p.json").read_text())) == 2
    assert cli("dialogue", "score", "p.json", "--gold", gold, "--json").json["maps"] == 2


def test_a_corpus_folder_with_source_texts_and_a_cut_line(cli, trained):
    Path("all/in").mkdir(parents=True)
    write("all/in/a.json", json.dumps(bridge()))
    write("all/in/a.txt", "Ann: the source text")
    write("all/in/b.jsonl", json.dumps(bridge())[:50] + "\n" + json.dumps(bridge()))
    ran = cli("dialogue", "parse", "all/in", "--parser", trained, "-o", "all")
    assert ("Wrote 2 of 3" in ran.err, "b.jsonl, line 1" in ran.err) == (True, True)


def test_xaif_schemes_and_layout_follow_the_nodes(trained):
    body = analysed() | {"schemefulfillments": [{"nodeID": "ra", "schemeID": 15}]}
    layout = {"nodes": [{"nodeID": node["nodeID"], "x": 10, "y": 20} for node in body["nodes"]]}
    source = Map({"AIF": body, "OVA": layout | {"edges": body["edges"]}})
    result = dialogue.Parser.load(trained).parse(source.bare())
    aif, ova = result.document["AIF"], result.document["OVA"]
    assert ({n["nodeID"] for n in ova["nodes"]}, aif["schemefulfillments"]) == ({*result.nodes}, [])
    assert len(ova["edges"]) == len(aif["edges"])
