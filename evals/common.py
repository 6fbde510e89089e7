"""What the benchmarks share. DATA is a folder of typing sets: see docs/results.md."""

import gzip
import json
import subprocess
import sys
import time
from pathlib import Path

COMMAND = [sys.executable, "-m", "conceptagent"]
LABELLED_SETS = ["fewnerd-dev", "wfb", "crossner-music", "crossner-science"]


def rows(path):
    with (gzip.open if str(path).endswith(".gz") else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def write_rows(path, some):
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in some)
    return path


def labels_file(data, name):
    return Path(data, f"{name.removesuffix('-dev')}-labels.txt")


def right(answers, some):
    return [answer == row["reference concept"] for answer, row in zip(answers, some, strict=True)]


def solved(agent, some):
    return agent.solve_many([row["sentence"] for row in some])


def timed(work, *args, **kwargs):
    started = time.perf_counter()
    result = work(*args, **kwargs)
    return time.perf_counter() - started, result


def run(*args):
    """The seconds that a whole conceptagent command takes."""
    return timed(subprocess.run, [*COMMAND, *map(str, args)], check=True, capture_output=True)[0]
