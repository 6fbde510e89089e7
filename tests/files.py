import json
import sys
from pathlib import Path

COMMAND = [sys.executable, "-m", "conceptagent"]
ROOT = Path(__file__).parents[1]


def write(name, text):
    Path(name).write_bytes(text.encode())
    return name


def write_rows(name, rows):
    return write(name, "".join(json.dumps(row) + "\n" for row in rows))


def read_rows(name):
    return [json.loads(line) for line in Path(name).read_bytes().splitlines()]


def numbered(count):
    return [{"id": at, "sentence": f"[entity] released album number {at}"} for at in range(count)]


def labelled(pairs):
    return [{"sentence": sentence, "reference concept": concept} for sentence, concept in pairs]
