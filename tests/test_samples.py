import pytest
from hypothesis import given
from hypothesis import strategies as st

from conceptagent import Agent, InputError, Sample, solve


@pytest.mark.parametrize("slot", ["[entity]", "[ENTITY]", "[Entity]", "[MASK]", "<mask>"])
def test_every_spelling_of_the_slot(slot):
    assert solve(f"{slot} released an album").sentence == "[entity] released an album"


@pytest.mark.parametrize(
    ("name", "text", "masked"),
    [
        ("Ada Quill", "Ada Quill sang. Quill's fans wept.", "@ sang. @'s fans wept."),
        ("Ada Quill", "ADA QUILL, ada quill and Ada\nQuill", "@, @ and @"),
        ("Ada Quill", "Ada Quill met Janet Quill in Quillton", "@ met Janet Quill in Quillton"),
        ("Ada Quill", "Yesterday Quill told Dr. Quill", "Yesterday @ told Dr. @"),
        ("Ada Quill", "Senator Quill said Ada would go", "Senator @ said @ would go"),
        ("Ada Quill", "Mail ada.quill@x.org", "Mail @@x.org"),
        ("Ada Swift", "Ada Swift took swift action", "@ took swift action"),
        ("Tom Reed Jr.", "Tom Reed Jr. won, and Reed smiled", "@. won, and @ smiled"),
        ("Zoë Núñez", "Zoe Nunez or Zoe\u0308 Nu\u0301n\u0303ez", "@ or @"),
        ("Pat O'Neil", "Pat O\u2019Neil and Pat O 'Neil", "@ and @"),
        ("Martin Luther King Jr.", "Martin Luther King spoke", "@ spoke"),
        ("Dr. Ada Quill", "Ada J. Quill, or Ada Jane Quill", "@, or @"),
        ("Vincent van Gogh", "Van Gogh took a van", "@ took a van"),
        ("Pat O'Neil", "O'Neil left", "@ left"),
        ("Bank of Norway", "A bank in Norway", "A bank in @"),
        ("Ada Quill", "Email Quill. Sadly Quill Scores Twice", "Email @. Sadly @ Scores Twice"),
        ("Søren Łukasz", "Soren Lukasz ran", "@ ran"),
        ("US", "The U.S. told us so", "The @. told us so"),
        ("C++", "I write C++ and C", "I write @ and C"),
        ("東京", "私は東京に住む", "私は@に住む"),
        ("Ada Quill", "[entity] is Ada Quill", "@ is @"),
    ],
)
def test_hiding_a_name(name, text, masked):
    assert solve(text, name).sentence.replace("[entity]", "@") == masked


WORDS = st.lists(st.sampled_from(["the", "sang", ",", "Paris,", "😀", "é", "\n", "(", "x" * 90]))


@given(st.lists(WORDS, min_size=2, max_size=12), st.sampled_from(["Zyx Qwop", "ZYX  QWOP", "Qwop"]))
def test_no_part_of_a_hidden_name_survives(gaps, spelling):
    text = f" {spelling} . ".join(" ".join(gap) for gap in gaps)
    result = solve(text, "Zyx Qwop")
    assert not {"zyx", "qwop", "qw", "wop"} & set(result.sentence.lower().split())
    assert [text[start:end] for start, end in result.offsets] == [spelling] * (len(gaps) - 1)


@given(st.text(), st.text())
def test_any_text_with_a_slot_gets_an_answer(left, right):
    assert 0 <= solve(f"{left}[entity]{right}").confidence <= 1


def test_the_window_follows_the_slot():
    filler = "Nothing else of note was written down that day. " * 15_000
    result = solve(
        f"{filler}Doctors prescribed 20 mg of [entity] twice a day for the pain. {filler}"
    )
    assert "drug" in result.path
    assert len(result.sentence) < 1000


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "empty"), ("no slot", "no slot"), ("[entity] " + "a" * 2_000_000, "limit")],
    ids=["empty", "no slot", "too long"],
)
def test_bad_texts_get_one_line(cli, text, cause):
    ran = cli("solve", text)
    assert (ran.code, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert cause in ran.err


def test_a_name_that_is_absent_is_an_error():
    with pytest.raises(InputError, match="not in the text"):
        solve("Someone sang", "Ada")


def test_numbered_markers_repeat_and_plain_ones_do_not():
    text = "😀 <PERSON_1> left [REDACTED] for [REDACTED]; <PERSON_2> paid <PERSON_1> at ████."
    result = Agent(slot=[r"<PERSON_\d+>", "[REDACTED]", "█"]).solve(text)
    assert [[text[a:b] for a, b in one.offsets] for one in result.slots] == [
        ["<PERSON_1>", "<PERSON_1>"],
        ["[REDACTED]"],
        ["[REDACTED]"],
        ["<PERSON_2>"],
        ["████"],
    ]


@pytest.mark.parametrize(
    ("pattern", "marker"),
    [("(b)(6)", "(b)(6)"), ("***", "*****"), (r"[ORG_\d+]", "[ORG_12]"), ("[█▇]+", "█▇█")],
)
def test_marker_patterns(cli, pattern, marker):
    ran = cli("solve", f"In b6 we met {marker} again", "--slot", pattern, "--json")
    assert [one["offsets"] for one in ran.json["slots"]] == [[[13, 13 + len(marker)]]]


def test_a_hidden_name_stays_out_of_other_slots():
    result = Agent(slot="[X]").solve(Sample("Ada Quill flew to [X]", "Ada Quill"))
    assert [one.sentence for one in result.slots] == [
        "[entity] flew to [X]",
        "[hidden] flew to [entity]",
    ]
