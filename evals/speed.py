"""Times each interface: `python evals/speed.py DATA [PART ...]`. Needs the dev extra."""

import asyncio
import csv
import json
import os
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from common import COMMAND, rows, run, timed, write_rows

from conceptagent import Agent, Sample, to_pandas
from conceptagent.batch.job import Batch
from conceptagent.reader.reading import Reading
from conceptagent.sample import slots
from conceptagent.tables import Table

sys.path.append(str(Path(__file__).parents[1] / "tests"))
TEXT = "[entity] released an album"


def measured(command):
    """Seconds and peak megabytes. A small parent starts it, since a child inherits the peak."""
    code = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, "
    code += "capture_output=True); print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss // 1024)"
    seconds, peak = timed(subprocess.check_output, [sys.executable, "-c", code, *map(str, command)])
    return seconds, int(peak)


def start(some, folder):
    for name, command in {
        "solve": [*COMMAND, "solve", TEXT],
        "import torch": [sys.executable, "-c", "import torch"],
    }.items():
        seconds, peak = sorted(measured(command) for _ in range(3))[1]
        print(f"cold {name}: {seconds:.2f} s, {peak} MB")
    agent, filler = Agent(), " ".join(row["sentence"].replace("[entity]", "it") for row in some)
    print(
        f"one library call: {1000 * median(timed(agent.solve, row['sentence'])[0] for row in some[:300]):.2f} ms"
    )
    for size in (100_000, 1_000_000):
        text = (filler * 3)[:size]
        masked, named = (
            timed(agent.solve, f"{text} {TEXT}")[0],
            timed(agent.solve, f"{text} Zo Qwop sang", "Zo Qwop")[0],
        )
        print(
            f"{size:,} characters: {1000 * masked:.0f} ms, or {1000 * named:.0f} ms with a name to hide"
        )


def _inputs(some, folder):
    import pyarrow
    from pyarrow import parquet

    write_rows(folder / "in.jsonl", some)
    (folder / "in.json").write_text(json.dumps(some))
    (folder / "in.txt").write_text("".join(row["sentence"] + "\n" for row in some))
    parquet.write_table(pyarrow.Table.from_pylist(some), folder / "in.parquet")
    for suffix, separator in (("csv", ","), ("tsv", "\t")):
        with open(folder / f"in.{suffix}", "w", newline="") as file:
            csv.writer(file, delimiter=separator).writerows([some[0], *map(dict.values, some)])
    subprocess.run(["gzip", "-kf1", folder / "in.jsonl"], check=True)
    pairs = {"jsonl": "jsonl", "jsonl.gz": "jsonl", "json": "jsonl", "txt": "jsonl", "csv": "csv"}
    return pairs | {"tsv": "csv", "parquet": "parquet"}


def formats(some, folder):
    """Reading and writing alone: the whole job, with the reader's results played back."""
    agent = Agent()
    agent.solve(TEXT)
    seconds, results = timed(agent.solve_many, [row["sentence"] for row in some])

    def play_back(given, trace):
        yield from (one for block in given for one in results[: len(block)])

    def job(source, out):
        Batch(agent, Table(source), out, trace=False).run(lambda *_: None, play_back, restart=True)

    for count in (1000, 100_000):
        for source, out in _inputs(list(islice(cycle(some), count)), folder).items():
            paths = folder / f"in.{source}", folder / f"out.{out}"
            taken = min(timed(job, *paths)[0] for _ in range(1 if count > 1000 else 3))
            print(
                f"{count:,} rows, {source} to {out}: {taken / count / (seconds / len(some)):.1%} of the reader's time"
            )


def memory(some, folder):
    """Only one row in fifty has a slot, which keeps the run short and the row count high."""
    mixed = [row if at % 50 == 0 else {"sentence": "x"} for at, row in enumerate(some)]
    for count in (100_000, 1_000_000):
        source = write_rows(folder / "many.jsonl", islice(cycle(mixed), count))
        command = [
            "sh",
            "-c",
            '"$@"; [ $? -le 1 ]',
            "-",
            *COMMAND,
            "batch",
            source,
            "-o",
            folder / f"{count}.jsonl",
        ]
        print("{:,} rows: {:.0f} s, {} MB".format(count, *measured(command)))


def concurrency(some, folder):
    from servers import Chat

    Agent().case_retriever().index  # noqa: B018  Built once, on a user's first run.
    for method, calls in (("cot", 1), ("hybrid", 2)):
        with Chat() as chat:
            chat.delay, count = 0.5, 1920 // calls
            source = write_rows(folder / "llm.jsonl", some[:count])
            model = ["--model", "openai:m", "--base-url", chat.url, "--concurrency", 32]
            seconds = run(
                "batch", source, "-o", folder / f"{method}.jsonl", "--method", method, *model
            )
            print(
                f"{method}, whole command: {len(chat.requests) * chat.delay / 32 / seconds:.1%} of the ideal rate"
            )


def cases(some, folder):
    """Searches 200,000 cases. Their vectors are those of 4,000 real ones, with noise."""
    import numpy as np

    from conceptagent.cases.bank import Bank, Case
    from conceptagent.cases.retrieval import Retriever

    source = write_rows(folder / "cases.jsonl", islice(cycle(some), 200_000))
    print(
        f"cases build, 200,000 rows: {run('cases', 'build', source, '-o', folder / 'bank'):.1f} s"
    )
    found = [slots(Sample(row["sentence"]))[0] for row in some]
    bank = Bank(
        Case(sentence=r["sentence"], concept=r["reference concept"])
        for r in islice(cycle(some), 200_000)
    )
    retriever, dice = Retriever(bank, "combined"), np.random.default_rng(0)
    seconds, real = timed(retriever._vectors, found)
    print(f"embedding cases: {len(found) / seconds:.0f} a second")
    retriever._vectors = lambda part: (
        real[dice.integers(len(real), size=len(part))]
        + dice.normal(0, 0.02, (len(part), real.shape[1]))
    )
    reading = Reading([slot.contexts for slot in found[:512]])
    retriever.search(found[:512], real[:512], reading)
    print(
        f"search in blocks: {1000 * timed(retriever.search, found[:512], real[:512], reading)[0] / 512:.2f} ms a sample"
    )
    single = [
        (found[at : at + 1], real[at : at + 1], Reading([found[at].contexts])) for at in range(200)
    ]
    print(
        f"search alone: {1000 * median(timed(retriever.search, *one)[0] for one in single):.2f} ms"
    )


def interfaces(some, folder):
    import pandas
    from mcp import Client, StdioServerParameters

    from conceptagent.integrations.langchain import as_runnable

    async def over_mcp(texts, repeats):
        async with Client(
            StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "mcp"])
        ) as client:
            await client.call_tool("solve", {"text": TEXT})
            started = time.perf_counter()
            for _ in range(repeats):
                await client.call_tool("solve_many", {"texts": texts})
            return (time.perf_counter() - started) / repeats

    agent = Agent()
    ways = {"library": agent.solve_many, "LangChain": as_runnable(agent).batch}
    ways["pandas"] = lambda texts: to_pandas(agent.solve_many(pandas.Series(texts)))
    for count, repeats in ((1, 100), (10_000, 1)):
        chosen = list(islice(cycle(some), count))
        texts, source = [row["sentence"] for row in chosen], write_rows(folder / "i.jsonl", chosen)
        taken = {
            name: median(timed(way, texts)[0] for _ in range(repeats)) for name, way in ways.items()
        }
        taken["MCP"] = asyncio.run(over_mcp(texts, repeats))
        taken["batch"] = run("batch", source, "-o", folder / f"plain{count}.jsonl")
        taken["batch --ray local"] = run(
            "batch", source, "-o", folder / f"ray{count}.jsonl", "--ray", "local"
        )
        print(
            f"{count:,} samples:",
            ", ".join(f"{name} {1000 * s:,.1f} ms" for name, s in taken.items()),
        )


if __name__ == "__main__":
    parts = {
        part.__name__: part for part in (start, formats, memory, concurrency, cases, interfaces)
    }
    with TemporaryDirectory() as scratch:
        os.environ["CONCEPTAGENT_CACHE"] = scratch
        for name in sys.argv[2:] or parts:
            parts[name](rows(Path(sys.argv[1], "fewnerd-dev.jsonl")), Path(scratch))
