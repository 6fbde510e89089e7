"""Each extra through its real library: `pytest -m extra`."""

import asyncio
import datetime
import os
import shutil
import signal
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest
from files import COMMAND, labelled, numbered, read_rows, write, write_rows
from servers import Raw, error, obedient

import conceptagent
from conceptagent import Agent, Stopped

pytestmark = pytest.mark.extra
RIVER = "The [entity] flows into the sea."


def test_parquet_keeps_types_and_resumes(cli, llm, chat):
    import pyarrow as pa
    from pyarrow import parquet

    days = [datetime.date(2020, 1, day) for day in range(1, 10)]
    table = pa.table({"day": days, "text": [f"[entity] won {day}" for day in days]})
    parquet.write_table(table, "in.parquet")
    args = ["batch", "in.parquet", "-o", "out.parquet", "--method", "cot", "--trace", *llm]
    assert cli(*args, "--max-calls", 4, "--concurrency", 1).code == 3
    assert parquet.read_table("out.parquet").num_rows == 4
    assert [cli(*args).code, cli(*args).code, len(chat.requests)] == [0, 0, 9]
    out = parquet.read_table("out.parquet")
    assert out.select(["day", "text"]) == table
    assert out["concept"].to_pylist() == ["singer"] * 9


def test_parquet_from_mixed_json(cli):
    from pyarrow import parquet

    rows = [{"text": RIVER, "a": 1, "b": "007", "c": 2**70}, {"text": None, "b": {"x": 1}}]
    cli("batch", write_rows("in.jsonl", rows), "-o", "out.parquet", "--slot", "█")
    out = parquet.read_table("out.parquet").to_pydict()
    assert [out[name] for name in "abc"] == [[1, None], ["007", '{"x": 1}'], [str(2**70), None]]
    assert out["slots"][0][0]["offsets"] == [[4, 12]]


def test_data_frames():
    import pandas
    import polars

    column = pandas.Series([RIVER, None], index=[7, 3], dtype="string")
    frame = conceptagent.to_pandas(Agent().solve_many(column), column.index)
    assert (frame.loc[7, "concept"], "missing" in frame.loc[3, "error"]) == ("river", True)
    frame = conceptagent.to_polars(Agent().solve_many(polars.Series([None] * 200 + [RIVER])))
    assert frame["concept"].to_list() == [None] * 200 + ["river"]
    assert frame["path"][200].to_list() == ["river", "body of water", "location"]


def test_a_langchain_model_object(chat):
    from langchain_openai import ChatOpenAI

    model = ChatOpenAI(model="m", base_url=chat.url, api_key="k", max_retries=0)
    chat.script = [error(503, "busy"), {"concept": "band"}, error(401, "bad key")]
    result = Agent(model, method="cot").solve(RIVER)
    assert (result.concept, result.usage.tokens) == ("band", 12)
    with pytest.raises(Stopped, match="key"):
        Agent(model, method="few-shot").solve(RIVER)


@pytest.mark.parametrize("provider", ["anthropic", "ollama"])
def test_a_langchain_provider_by_name(cli, chat, provider):
    text = '{"concept": "band"}'
    message = {"role": "assistant", "content": [{"type": "text", "text": text}], "type": "message"}
    body = message | {"id": "1", "model": "m", "usage": {"input_tokens": 1, "output_tokens": 1}}
    body |= {"message": {"role": "assistant", "content": text}, "done": True, "done_reason": "stop"}
    chat.script = [error(503, "busy"), Raw(200, body)]
    ran = cli(
        "solve",
        RIVER,
        "--model",
        f"{provider}:m",
        "--base-url",
        chat.url,
        "--method",
        "cot",
        "--json",
    )
    assert ran.json["concept"] == "band"


def test_the_runnable_and_the_tool():
    from conceptagent.integrations.langchain import as_runnable, as_tool

    chain = as_runnable() | (lambda result: result.concept)
    assert chain.batch([RIVER, "no slot"]) == ["river", None]
    assert asyncio.run(chain.ainvoke(RIVER)) == "river"
    assert (
        as_tool().invoke({"text": "The Ouse flows into the sea.", "entity": "Ouse"})["concept"]
        == "river"
    )


def test_mcp_with_the_official_client():
    from mcp import Client, StdioServerParameters

    async def talk():
        command = StdioServerParameters(
            command=COMMAND[0], args=[*COMMAND[1:], "mcp"], env=dict(os.environ)
        )
        async with Client(command) as client:
            return [
                await client.call_tool("solve", {"text": RIVER}),
                await client.call_tool("solve_many", {"texts": [RIVER, ""]}),
                await client.call_tool("solve", {"text": "none"}),
            ]

    one, many, bad = asyncio.run(talk())
    assert one.structured_content["concept"] == "river"
    assert [row["concept"] for row in many.structured_content["results"]] == ["river", None]
    assert (bad.is_error, "no slot" in bad.content[0].text) == (True, True)


def test_ray_equals_a_plain_run_with_a_worker_killed(cli):
    import psutil

    write_rows("in.jsonl", [*numbered(6000), {"sentence": "no slot"}])
    cli("batch", "in.jsonl", "-o", "plain.jsonl")
    process = subprocess.Popen([*COMMAND, "batch", "in.jsonl", "-o", "ray.jsonl", "--ray", "local"])
    killed = False
    while process.poll() is None and not killed:
        time.sleep(0.05)
        for child in psutil.Process(process.pid).children(recursive=True):
            with suppress(psutil.Error):
                if not killed and "_solve" in " ".join(child.cmdline()):
                    child.send_signal(signal.SIGKILL)
                    killed = True
    assert (process.wait(300), killed) == (1, True)
    assert Path("ray.jsonl").read_bytes() == Path("plain.jsonl").read_bytes()


def test_ray_holds_the_budget_and_the_concurrency_and_resumes(chat, llm):
    room, crowded = threading.Semaphore(3), []

    def policy(asked):
        crowded.append(not room.acquire(blocking=False))
        time.sleep(0.005)
        room.release()
        return obedient(asked)

    chat.policy = policy
    write_rows("in.jsonl", numbered(700))
    args = [*COMMAND, "batch", "in.jsonl", "-o", "out.jsonl", "--method", "cot", "--ray", "local"]
    args += ["--concurrency", "3", *llm]
    assert (subprocess.run([*args, "--max-calls", "300"]).returncode, len(chat.requests)) == (
        3,
        300,
    )
    assert (subprocess.run(args).returncode, len(chat.requests), any(crowded)) == (0, 700, False)
    assert [row["id"] for row in read_rows("out.jsonl")] == list(range(700))


@pytest.mark.parametrize("method", ["hybrid", "deductive", "self-consistency"])
def test_a_small_local_model_keeps_to_the_format(method):
    labels = ["river", "river bank", "person"]
    result = Agent("local:HuggingFaceTB/SmolLM2-135M-Instruct", method=method, labels=labels).solve(
        RIVER
    )
    assert "unreadable" not in [step.kind for step in result.steps]
    assert result.concept in labels or result.unsure


@pytest.mark.parametrize("embedder", [None, "sentence-transformers/all-MiniLM-L6-v2"])
def test_real_embedders(cli, agent, embedder):
    pairs = [
        (f"[entity] {words}", "x")
        for words in ("sold shares", "baked bread", "lost a match", "runs to the ocean")
    ]
    cli("cases", "build", write_rows("in.jsonl", labelled(pairs)), "-o", "bank")
    result = agent(method="icl", cases="bank", embedder=embedder).solve(RIVER, trace=True)
    assert result.cases[0].sentence == pairs[3][0]


def test_the_report_in_a_browser(cli):
    from playwright.sync_api import sync_playwright

    hostile = "</script><img src=x onerror=document.title='x'> $samples [entity] sang"
    write_rows("data.jsonl", labelled([(RIVER, "river"), (hostile, "<b>bold</b>")]))
    cli("eval", "data.jsonl", "-o", "out", "--labels", write("l.txt", "river\nperson"))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(Path("out/report.html").resolve().as_uri())
        assert page.inner_text("#count") == "2 of 2"
        page.select_option("#status", "wrong")
        assert hostile in page.inner_text("#samples")
        page.click("#samples summary")
        assert page.locator("#samples li:visible").count() == 4
        page.fill("#search", "flows")
        assert page.inner_text("#count") == "0 of 2"
        assert page.locator("img, b").count() == 0
