"""Measures entailment graphs.

python evals/graphs.py build CORPUS FOLDER       the build beside spaCy alone, at a tenth and whole
python evals/graphs.py tenfold FOLDER            the later steps on ten times the events
python evals/graphs.py queries GRAPH             the time of a query
python evals/graphs.py selection GRAPH           the two solvers, and brute force
python evals/graphs.py sample GRAPH KIND COUNT   random verb or noun edges, to be labelled
python evals/graphs.py split LEVYHOLT DIRECTIONAL FOLDER
"""

import json
import math
import random
import shutil
import sqlite3
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import closing
from itertools import product
from pathlib import Path

import psutil
from common import COMMAND

from conceptagent import entailment
from conceptagent.entailment.corpus import passages
from conceptagent.entailment.events import Frame
from conceptagent.entailment.genetic import evolve
from conceptagent.entailment.selection import objective, options, select

SPACY_ALONE = """import spacy, sys
with open(sys.argv[1]) as file:
    for _ in spacy.load("en_core_web_sm").pipe(map(str.strip, file), batch_size=32, n_process=2):
        pass"""


def watched(*command):
    """Seconds, and the peak memory of the process with its children."""
    started, process, peak = (
        time.perf_counter(),
        psutil.Popen(command, stdout=subprocess.DEVNULL),
        0,
    )
    while process.poll() is None:
        try:
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(one.memory_info().rss for one in family))
        except psutil.Error:
            pass
        time.sleep(0.25)
    assert process.returncode == 0
    return f"{time.perf_counter() - started:.0f} s, {peak / 2**30:.2f} GB"


def build(corpus, folder):
    texts, folder = list(passages(Path(corpus))), Path(folder)
    folder.mkdir(exist_ok=True)
    for name, step in (("tenth", 10), ("whole", 1)):
        plain, rows, graph = (folder / f"{name}.{kind}" for kind in ("txt", "jsonl", "graph"))
        plain.write_text("".join(f"{text}\n" for text in texts[::step]))
        rows.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts[::step]))
        graph.unlink(missing_ok=True)
        print(name, "spaCy alone:", watched(sys.executable, "-c", SPACY_ALONE, plain), flush=True)
        print(name, "build:", watched(*COMMAND, "graph", "build", rows, "-o", graph), flush=True)


def tenfold(folder):
    """The steps after the parse, on the whole graph's events and on nine more copies of them with
    other names. The parse streams, and takes too long to repeat."""
    corpus, graph = Path(folder) / "whole.jsonl", Path(folder) / "tenfold.graph"
    shutil.copy(Path(folder) / "whole.graph", graph)
    print("once:", watched(*COMMAND, "graph", "build", corpus, "-o", graph), flush=True)

    def renamed(packed, copy):
        return json.dumps([w if w.islower() else f"{w} {copy}" for w in json.loads(packed)])

    with closing(sqlite3.connect(graph)) as db, db:
        events = db.execute("SELECT * FROM events").fetchall()
        names = [row for row in db.execute("SELECT * FROM words") if not row[0].islower()]
        for copy in range(9):
            rows = ((at, frame, renamed(a, copy), renamed(b, copy)) for at, frame, a, b in events)
            db.executemany("INSERT INTO events VALUES (?, ?, ?, ?)", rows)
            rows = ((f"{word} {copy}", *rest) for word, *rest in names)
            db.executemany("INSERT OR IGNORE INTO words VALUES (?, ?, ?, ?)", rows)
    print("ten times:", watched(*COMMAND, "graph", "build", corpus, "-o", graph))


def queries(path):
    """Events of the corpus as they were said, and again with variables for their arguments."""
    with entailment.Graph(path) as graph:
        events = random.Random(0).sample([*graph.rows("SELECT frame, phrases FROM events")], 1000)
        times = []
        for code, packed in events:
            for fillers in (phrases := json.loads(packed), "XYZ"[: len(phrases)]):
                text, started = Frame.of(code).worded(fillers), time.perf_counter()
                graph.query(text)
                times.append(1000 * (time.perf_counter() - started))
    cuts = statistics.quantiles(times, n=100)
    print(f"median {cuts[49]:.1f} ms, 99th percentile {cuts[98]:.1f} ms, most {max(times):.1f} ms")


def selection(path):
    roles = defaultdict(list)
    with entailment.Graph(path) as graph:
        query = "SELECT verb, slot, pyramid FROM selections JOIN words USING (word)"
        for verb, slot, pyramid in graph.rows(query):
            roles[verb, slot].append(options(json.loads(pyramid)))
    cases = random.Random(0).sample([words for words in roles.values() if words[1:]], 1000)
    values = {}
    for solver in (select, evolve):
        started = time.perf_counter()
        chosen = [solver(words) for words in cases]
        print(f"{solver.__name__}: {time.perf_counter() - started:.2f} s", end=", ")
        values[solver] = list(map(objective, cases, chosen))
        print(f"mean objective {statistics.fmean(values[solver]):.4f}")
    gaps = [a - b for a, b in zip(*values.values(), strict=True)]
    print(
        "select is better", sum(g < -1e-9 for g in gaps), "and worse", sum(g > 1e-9 for g in gaps)
    )
    small = [at for at, words in enumerate(cases) if math.prod(map(len, words)) <= 30_000]
    best = {at: min(objective(cases[at], one) for one in product(*cases[at])) for at in small}
    for solver, own in values.items():
        exact = sum(own[at] < best[at] + 1e-9 for at in small)
        print(f"{solver.__name__} equals brute force on {exact} of {len(small)}")


def sample(path, kind, count, seed=0):
    with entailment.Graph(path) as graph:
        edges = list({"verb": entailment.verb_edges, "noun": entailment.noun_edges}[kind](graph))
    for edge in random.Random(int(seed)).sample(edges, int(count)):
        sides = (edge.premise, edge.hypothesis)
        print(
            *(side.text for side in sides), *(side.example for side in sides), edge.score, sep="\t"
        )


def split(source, directional, folder):
    """60 % to train on, 10 % to tune on and 30 % to measure. Pairs that share a sentence, on either
    side, stay together, so no pair meets itself or its reverse."""
    pairs, leaders = entailment.read_pairs(source), {}

    def leader(text):
        while leaders.setdefault(text, text) != text:
            text = leaders[text]
        return text

    for one in pairs:
        leaders[leader(one.premise)] = leader(one.hypothesis)
    groups = defaultdict(list)
    for one in pairs:
        groups[leader(one.premise)].append(one)
    parts = {"test": [], "tune": [], "train": []}
    for group in random.Random(0).sample([*groups.values()], len(groups)):
        room = {"test": 0.3, "tune": 0.1, "train": 1}
        name = next(n for n, own in parts.items() if len(own) + len(group) <= room[n] * len(pairs))
        parts[name] += group
    both_ways = set(entailment.read_pairs(directional))
    parts["directional"] = [one for one in parts["test"] if one in both_ways]
    Path(folder).mkdir(exist_ok=True)
    for name, own in parts.items():
        rows = (json.dumps(one._asdict()) + "\n" for one in own)
        (Path(folder) / f"{name}.jsonl").write_text("".join(rows))
        print(name, len(own), "pairs,", sum(one.label for one in own), "true")


if __name__ == "__main__":
    jobs = (build, tenfold, queries, selection, sample, split)
    {job.__name__: job for job in jobs}[sys.argv[1]](*sys.argv[2:])
