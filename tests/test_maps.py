"""Reading, scoring and drawing argument maps. None of it needs an extra."""

import gzip
import json
import xml.etree.ElementTree as xml
from itertools import permutations, product
from pathlib import Path
from statistics import fmean

import pytest
from files import write, write_rows
from hypothesis import given
from hypothesis import strategies as st
from maps import ANALYSIS, ANCHORS, INPUT, STEPS, aif, analysed, bridge, debate

from conceptagent import InputError
from conceptagent.dialogue import Map, draw, from_transcript, hold_back, read_maps, score


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(analysed()),
        "\ufeff" + json.dumps(analysed(), indent=2).replace("\n", "\r\n"),
        json.dumps({"AIF": analysed(), "text": "..."}),
        json.dumps({"aif": analysed()}),
        json.dumps([analysed()]),
        json.dumps(analysed()).replace('"RA"', '"ra"'),
    ],
)
def test_a_map_reads_the_same_however_it_was_saved(text):
    assert [one.nodes for one in read_maps(write("one.json", text)).values()] == [
        Map(analysed()).nodes
    ]


def test_a_folder_and_a_gzipped_file_of_many():
    Path("maps/deep").mkdir(parents=True)
    write("maps/deep/a.JSON", json.dumps(bridge()))
    write("maps/README.txt", "About these maps")
    lines = "".join(json.dumps(debate(seed).document) + "\n" for seed in range(2))
    Path("maps/many.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    assert list(read_maps("maps")) == ["deep/a", "d0", "d1"]


@pytest.mark.parametrize(
    ("node", "edge", "message"),
    [
        ({"nodeID": "n9", "type": "L"}, None, "node n9 has no text"),
        ({"nodeID": "n9", "type": "Q", "text": "x"}, None, "node n9 has the type 'Q'"),
        ({"nodeID": "l1", "type": "L", "text": "other"}, None, "node l1 appears twice"),
        ({"nodeID": "n9", "type": "I", "text": "x" * 20_001}, None, "node n9 has over 20,000"),
        ({"type": "I", "text": "x"}, None, "node number 10"),
        (None, {"fromID": "l1", "toID": "gone"}, "names node gone"),
        (None, {"fromID": "l1"}, "edge number 5"),
    ],
)
def test_a_malformed_map_names_the_node(cli, node, edge, message):
    document = bridge()
    document["nodes" if node else "edges"].append(node or edge)
    ran = cli("dialogue", "show", write("m.json", json.dumps(document)), "-o", "m.svg")
    assert (ran.code, message in ran.err, "m.json" in ran.err) == (2, True, True)


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(0, 2)
    | st.sampled_from(["L", "I", "TA", "RA", "1", ""]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["nodes", "edges", "nodeID", "type", "text", "fromID", "toID", "AIF"]),
            inner,
        )
    ),
)


@given(VALUES)
def test_any_json_is_drawn_or_refused(value):
    try:
        assert draw(Map(value)).startswith("<svg")
    except InputError as error:
        assert str(error).startswith("the map")


def spoken(one):
    return [one.nodes[key].text for key in one.of_type("L")]


@pytest.mark.parametrize(
    "text",
    [
        "Ann: Ask Dr. Roy at 10:30. He knows.\nRaj Rao: No.",
        "Budget meeting\n\nAnn:  Ask Dr. Roy\nat 10:30. He knows.\r\n\r\nRaj Rao : No.\n",
        "[00:01:02] Ann: Ask Dr. Roy at 10:30. He knows.\nRaj Rao (00:09): No.",
        "Title: Bridge\nDate: 3 May\n[2:03 PM] Ann: Ask Dr. Roy at 10:30. He knows.\n[Raj Rao]:No.",
        "[03/05/2024, 14:02:11] Ann: Ask Dr. Roy at 10:30. He knows.\nRaj Rao (2:03 PM): No.",
        "Ann  0:01\nAsk Dr. Roy at 10:30. He knows.\n\nRaj Rao  0:05\nNo.",
        "1\n00:00:01,000 --> 00:00:03,000\nAnn: Ask Dr. Roy at 10:30. He knows.\n\n"
        "2\n00:00:04,000 --> 00:00:06,000\nRaj Rao: No.",
        "**Ann:** Ask Dr. Roy at 10:30.\nAnn:\nHe knows.\nRaj Rao\tNo.",
    ],
)
def test_a_transcript_as_people_type_it(text):
    one = from_transcript(text)
    assert spoken(one) == ["Ann: Ask Dr. Roy at 10:30.", "Ann: He knows.", "Raj Rao: No."]
    assert len(one.of_type("TA")) == 2


@pytest.mark.parametrize(
    "name", ["Doe, Jane", "Raj (Labour, Leeds)", "Man in the audience", "Speaker 2", "Émile"]
)
def test_speakers_of_every_shape(name):
    one = from_transcript(
        f"{name}: 20 died.\nAnn: so did I. why?\nThe reason is: rust\n{name}:Yes."
    )
    middle = ["Ann: so did I.", "Ann: why?", "Ann: The reason is: rust"]
    assert spoken(one) == [f"{name}: 20 died.", *middle, f"{name}: Yes."]


def test_prose_is_no_transcript():
    with pytest.raises(InputError, match="Speaker: words"):
        from_transcript("Nobody speaks here.")


def test_scores_by_hand(cli):
    guess = aif(INPUT | ANALYSIS | {"ca": "MA x", "y3": "YA Agreeing"}, f"{STEPS} {ANCHORS}")
    gold = write("gold.json", json.dumps(analysed()))
    ran = cli("dialogue", "score", write("p.json", json.dumps(guess)), "--gold", gold, "--json")
    # ARI: none and RA are right, CA and MA wrong. ILO: none 1, Asserting 0.8, Agreeing 0.
    assert ran.json["general"] == pytest.approx({"ARI": 0.5, "ILO": 0.6, "global": 0.55})
    assert ran.json["focused"] == pytest.approx({"ARI": 1 / 3, "ILO": 0.4, "global": 11 / 30})
    assert ran.json["accuracy"] == pytest.approx(
        {"illocution": 2 / 3, "relation": 0.5, "transition": 1}
    )


def test_inference_outranks_conflict_and_only_the_first_target_counts():
    gold = Map(aif(INPUT | {"a": "CA x", "b": "RA x"}, "i1>a>i2 i1>b>i2 b>i3"))
    assert score([(gold, Map(aif(INPUT | {"b": "RA x"}, "i1>b>i2")))]).general["ARI"] == 1


PAIRS = list(permutations(["i1", "i2", "i3"], 2))
LABELS = st.dictionaries(st.sampled_from(PAIRS), st.sampled_from(["RA", "CA", "MA"]))


@given(LABELS, LABELS)
def test_ari_equals_macro_f1_over_every_pair(gold, guess):
    def built(labels):
        nodes = {f"r{a}{b}": f"{kind} x" for (a, b), kind in labels.items()}
        return Map(aif(INPUT | nodes, " ".join(f"{a}>r{a}{b}>{b}" for a, b in labels)))

    def plain(pairs):
        cells = [(gold.get(pair), guess.get(pair)) for pair in pairs]
        flat = [label for cell in cells for label in cell]
        return fmean(2 * cells.count((x, x)) / flat.count(x) for x in set(flat)) if flat else None

    scores = score([(built(gold), built(guess))])
    assert [scores.general["ARI"], scores.focused["ARI"]] == pytest.approx(
        [plain(PAIRS), plain(gold)]
    )


def test_scoring_says_what_it_could_not_match(cli):
    gold = write_rows("gold.jsonl", [debate(seed).document for seed in range(3)])
    some = write_rows("some.jsonl", [debate(1).document])
    ran = cli("dialogue", "score", some, "--gold", gold, "--json")
    assert (ran.json["general"]["global"], ran.json["unpredicted"]) == (1, 2)
    assert "no map named d0" in cli("dialogue", "score", gold, "--gold", some).err
    with pytest.raises(InputError, match="lacks node l1"):
        score([(Map(analysed()), debate(0))])


@pytest.mark.parametrize("seed", range(5))
def test_maps_that_share_a_node_stay_together(seed):
    maps = [
        Map(aif({"1": f"I claim {group}", "2": f"I own {group} {at}"}, ""))
        for group, at in product(range(6), range(3))
    ]
    rest, held = hold_back(maps, 7, seed)
    assert len(held) == 6
    assert not {one.nodes["1"] for one in rest} & {one.nodes["1"] for one in held}


def test_a_drawing_keeps_markup_as_text(cli):
    nodes = INPUT | ANALYSIS | {"i1": "I <script>x</script>\x0b & co"}
    source = write("m.json", json.dumps(aif(nodes, f"{STEPS} {ANCHORS} l3>t1")))
    assert cli("dialogue", "show", source, "-o", "m.svg").code == 0
    shown = " ".join(xml.parse("m.svg").getroot().itertext())
    assert all(text in shown for text in ("<script>x</script>", "conflict · Disagreeing", "Raj"))
    assert "Kit" not in shown
    assert cli("dialogue", "show", source, "-o", "m.html").code == 0
    assert "<script>" not in Path("m.html").read_text()
