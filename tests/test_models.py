import socket
import threading

import pytest
from servers import Raw, completion, error, obedient

from conceptagent import Agent, BudgetSpent, Stopped

TEXT, ANSWER = "[entity] sang", {"concept": "singer"}


@pytest.fixture
def ask(agent):
    return lambda **options: agent(method="few-shot", **options).solve(TEXT)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (error(401, "bad key"), "refused the key"),
        (error(429, "pay up", "insufficient_quota"), "quota"),
        (error(400, "Your credit balance is too low"), "quota"),
        (error(404, "gone", "model_not_found"), "no such model"),
        (error(429, "later", Retry_After="3600"), "pause"),
    ],
)
def test_hopeless_faults_stop_at_the_first_reply(cli, llm, chat, fault, cause):
    chat.policy = lambda _: fault
    ran = cli("solve", TEXT, *llm, "--retriever", "reader", "--knowledge", "none")
    assert (ran.code, len(chat.requests), ran.err.count("\n")) == (3, 1, 1)
    assert cause in ran.err


def test_passing_faults_are_retried(ask, chat):
    chat.script = [
        error(429, "slow down", Retry_After="0"),
        Raw(502, "Bad gateway"),
        Raw(200, "<p>"),
        ANSWER,
    ]
    assert ask().concept == "singer"


def test_there_is_one_retry_layer(ask, chat):
    chat.policy = lambda _: error(500, "oops")
    result = ask()
    assert (result.concept, result.unsure, len(chat.requests)) == (None, False, 4)


def test_a_hung_call_times_out(ask, chat):
    chat.script = [ANSWER, completion("late")._replace(delay=30), ANSWER]
    ask(cache=False)
    assert ask(timeout=1).concept == "singer"


def test_a_server_that_is_down_stops_the_run():
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unlistening.getsockname()[1]}"
        with pytest.raises(Stopped, match="cannot reach"):
            Agent("openai:m", base_url=url, method="cot").solve(TEXT)


def test_refused_parameters_are_left_out_from_then_on(agent, chat):
    def policy(asked):
        refused = set(asked) - {"model", "messages"}
        return error(400, f"Unsupported parameter: {min(refused)}") if refused else ANSWER

    chat.policy = policy
    results = agent(method="few-shot", concurrency=1).solve_many([TEXT, "[entity] hummed"])
    assert ([result.concept for result in results], len(chat.requests)) == (["singer"] * 2, 5)


def test_the_answer_may_be_in_the_reasoning(ask, chat):
    chat.script = [completion(None, reasoning='So: {"concept": "singer"}')]
    assert ask().concept == "singer"


def test_a_cap_that_thinking_used_up_is_lifted(ask, chat):
    chat.script = [completion("", finish="length"), ANSWER]
    assert ask().usage.calls == 2
    assert ["max_tokens" in asked for asked in chat.requests] == [True, False]


@pytest.mark.parametrize("reply", [completion(None, refusal="No."), completion('{"conc', "length")])
def test_a_refusal_or_cut_reply_is_asked_again(ask, chat, reply):
    chat.script = [reply, ANSWER]
    assert ask().concept == "singer"


def test_a_silently_cut_prompt_is_an_error(ask, chat):
    chat.script = [completion('{"concept": "kind 1"}', prompt_tokens=2048)]
    assert "cut the prompt" in ask(labels=[f"kind {n}" for n in range(2000)]).error


def test_another_server_never_gets_the_openai_account(ask, chat, monkeypatch):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID", "ADMIN_KEY"):
        monkeypatch.setenv(f"OPENAI_{name}", "secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: secret")
    ask(cache=False)
    monkeypatch.setenv("CONCEPTAGENT_API_KEY", "own")
    ask(cache=False)
    assert "secret" not in str(chat.headers)
    assert chat.headers[1]["authorization"] == "Bearer own"


def test_a_missing_key_is_named(cli):
    assert "OPENAI_API_KEY" in cli("solve", TEXT, "--model", "openai:m", "--method", "cot").err


def test_a_key_alone_sends_nothing(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    assert Agent().solve(TEXT).method == "reader"


def test_a_loopback_model_looks_nothing_up_and_says_so(agent, chat, wiki, caplog):
    chat.script = [
        {"action": "search", "argument": "Oslo"},
        "A city.",
        {"action": "finish", "argument": "band"},
    ]
    assert agent(method="deductive", knowledge=None).solve(TEXT).concept == "band"
    assert not wiki.requests
    assert "--knowledge" in caplog.text


def test_replies_are_cached_by_model(ask, chat):
    assert [ask().usage.calls, ask().usage.calls] == [1, 0]
    assert Agent("openai:other", base_url=chat.url, method="few-shot").solve(TEXT).usage.calls == 1


def test_twins_in_flight_are_paid_once(agent, chat):
    chat.delay = 0.05
    agent(method="few-shot").solve_many([TEXT] * 8)
    assert len(chat.requests) == 1


def test_the_budget_is_exact(agent, chat):
    with pytest.raises(BudgetSpent):
        agent(method="cot", max_calls=5).solve_many([f"[entity] won {n}" for n in range(40)])
    assert len(chat.requests) == 5


def test_one_hung_call_holds_up_no_other(agent, chat):
    rest_done = threading.Event()

    def policy(asked):
        if len(chat.requests) == 100:
            rest_done.set()
        if "won 0" in asked["messages"][-1]["content"] and not rest_done.wait(20):
            return {"concept": "unsure"}
        return obedient(asked)

    chat.policy = policy
    results = agent(method="cot", concurrency=2).solve_many(
        [f"[entity] won {n}" for n in range(100)]
    )
    assert [result.concept for result in results] == ["singer"] * 100
