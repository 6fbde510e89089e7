"""From sentences to events: by the parse, by an LLM, and by the tagger that it teaches."""

import pytest
from corpora import GIVERS, TAKERS
from files import write
from servers import error

from conceptagent import entailment
from conceptagent.entailment import Graph, LlmSimplifier, extract

pytestmark = pytest.mark.extra


def told(text, simplifier=None, **options):
    return {
        " ".join([f"{'not ' * e.negated}{e.verb}", *(f"{a.role}:{a.word}" for a in e.arguments)])
        for sentence in extract([text], simplifier, **options)
        for e in sentence.events
    }


@pytest.mark.parametrize(
    ("text", "event"),
    [
        (
            "Bob is the last student who left the laboratory.",
            "leave agent:student patient:laboratory",
        ),
        ("The book that Mary bought was stolen.", "buy agent:Mary patient:book"),
        ("The book was stolen by a thief in Paris on Monday.", "steal agent:thief patient:book"),
        ("Mary was given a prize by the jury.", "give agent:jury recipient:Mary patient:prize"),
        (
            "Ann and Bob gave lots of apples to the children.",
            "give agent:Bob recipient:child patient:apple",
        ),
        ("Acme Corp bought and sold shares.", "buy agent:Acme Corp patient:share"),
        (
            "The firm did not pay dividends or publish accounts.",
            "not publish agent:firm patient:account",
        ),
        ("Tom did not buy a car and sold his bike.", "sell agent:Tom patient:bike"),
        ("The company failed to repay its debt.", "not repay agent:company patient:debt"),
        ("No doctor examined the patient.", "not examine agent:doctor patient:patient"),
        ("He not only wrote the play but directed it.", "write agent:he patient:play"),
        (
            "The bank bought bonds from the state during March.",
            "buy agent:bank patient:bond source:state",
        ),
        ("Ann gave the child bread.", "give agent:Ann recipient:child patient:bread"),
        ("Carol gave Bob food.", "give agent:Carol recipient:Bob patient:food"),
        ("Ann gave the Nobel lecture.", "give agent:Ann patient:lecture"),
        ("Tom fed Alice.", "feed agent:Tom patient:Alice"),
        ("Tom feeds Bob.", "feed agent:Tom patient:Bob"),
        ("Codeine treats fever.", "treat agent:codeine patient:fever"),
        ("Ben was given an apple by Anna.", "give agent:Anna recipient:Ben patient:apple"),
        ("Tom no longer owns the car.", "not own agent:Tom patient:car"),
        ("Tom left without paying the bill.", "not pay agent:Tom patient:bill"),
        ("Tom avoided paying the bill.", "not pay agent:Tom patient:bill"),
        ("Tom prevented Ann from selling the house.", "not sell agent:Ann patient:house"),
        ("The children are full.", "be full agent:child"),
    ],
)
def test_events(text, event):
    assert event in told(text)


def test_without_simplification_a_pronoun_stays():
    text = "Bob is the last student who left the laboratory."
    assert "leave agent:who patient:laboratory" in told(text, simplify=False)


def test_the_filters_drop_what_an_llm_makes_up(chat):
    text = "Because it was old, the mayor did not keep the bridge over the river."
    good = "The bridge over the river was old."
    chat.script = [
        {
            "sentences": [
                good,
                "It was old.",
                "The mayor sold the bridge over the river.",
                "The old bridge over the old river.",
            ]
        }
    ]
    simplifier = LlmSimplifier("openai:m", base_url=chat.url)
    assert extract([text], simplifier)[0].simple == [good]
    assert told(text, simplifier) == {"be old agent:bridge", "not keep agent:mayor patient:bridge"}


@pytest.mark.parametrize("reply", ["1. The mayor did keep the old bridge.", error(400, "no")])
def test_a_lost_negation_or_a_failed_call_leaves_the_parse(chat, reply):
    chat.policy, text = lambda asked: reply, "The mayor did not keep the old bridge that we built."
    assert told(text, LlmSimplifier("openai:m", base_url=chat.url)) == told(text)


def test_a_tagger_learns_from_the_llm_and_then_replaces_it(cli, chat, llm, encoder, monkeypatch):
    def policy(asked):
        first, second = asked["messages"][-1]["content"].strip('".').split(" and ")
        return {"sentences": f"{first}. {second}."}

    def line(giver, taker):
        return f"{giver} gave {taker} some bread and {taker} received some soup."

    chat.policy = policy
    monkeypatch.setattr("conceptagent.entailment.tagger.RATE", 3e-3)
    givers = [giver for giver in GIVERS if " " in giver]
    corpus = write("c.txt", "\n".join(line(giver, taker) for giver in givers for taker in TAKERS))
    assert cli("graph", "build", corpus, "-o", "g", *llm).code == 0
    assert (
        cli("graph", "distill", "g", "-o", "tagger", "--encoder", encoder, "--epochs", 150).code
        == 0
    )
    (found,) = extract([line("The nurse", "the child")], entailment.Tagger.load("tagger"))
    assert found.simple == ["The nurse gave the child some bread"]
    calls = len(chat.chats)
    assert (
        "en_core_web_sm and openai:m"
        in cli("graph", "build", corpus, "-o", "g", "--tagger", "tagger").err
    )
    assert cli("graph", "build", corpus, "-o", "g", "--tagger", "tagger", "--restart").code == 0
    with Graph("g") as graph:
        assert ("The nurse gave the child some bread",) in graph.rows("SELECT text FROM simple")
    assert len(chat.chats) == calls


def test_a_model_in_the_environment_gets_no_corpus(cli, monkeypatch):
    monkeypatch.setenv("CONCEPTAGENT_MODEL", "local:missing")
    corpus = write("c.txt", "Ann left because Bob sang.")
    assert cli("graph", "build", corpus, "-o", "g").code == 0
    assert "holds no simplified sentences" in cli("graph", "distill", "g", "-o", "t").err
