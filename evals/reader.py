"""The reader's accuracy, calibration, learning and retrieval: `python evals/reader.py DATA`."""

import random
import sys
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from common import LABELLED_SETS, labels_file, right, rows, run, solved, timed, write_rows

from conceptagent import Agent, Sample, train
from conceptagent.reader.reading import Reading
from conceptagent.sample import slots

GENERIC = {
    "person",
    "group",
    "organization",
    "location",
    "entity",
    "time",
    "object",
    "event",
    "place",
}


def calibration_error(pairs):
    bins = {}
    for confidence, correct in pairs:
        bins.setdefault(min(int(confidence * 10), 9), []).append(correct - confidence)
    return sum(abs(sum(gaps)) for gaps in bins.values()) / len(pairs)


def accuracy(agent, some):
    results = solved(agent, some)
    hits = right([one.concept for one in results], some)
    pairs = sorted(zip([one.confidence for one in results], hits, strict=True), key=lambda p: -p[0])
    half = mean(hit for _, hit in pairs[: len(pairs) // 2])
    return (
        f"{mean(hits):.1%}, calibration error {calibration_error(pairs):.3f}, surer half {half:.1%}"
    )


def open_answers(some):
    answers = [one.concept for one in solved(Agent(), some)]
    accepted = [a for a, row in zip(answers, some, strict=True) if a in row["accepted"]]
    specific = [answer for answer in accepted if answer not in GENERIC]
    return (
        f"accepted {len(accepted) / len(some):.1%}, and not generic {len(specific) / len(some):.1%}"
    )


def learning(some, labels, folder):
    """Examples come from one half of the sentences, and the other half is measured."""
    sentence = {id(row): row["sentence"].replace("[entity]", row["entity"]) for row in some}
    distinct = sorted(set(sentence.values()))
    held = set(random.Random(0).sample(distinct, len(distinct) // 2))
    test, pool = [row for row in some if sentence[id(row)] in held], {}
    for row in random.Random(0).sample(some, len(some)):
        if sentence[id(row)] not in held:
            pool.setdefault(row["reference concept"], []).append(row)
    yield f"0: {accuracy(Agent(labels=labels), test).split(',')[0]}"
    for count in (5, 20):
        examples = write_rows(
            folder / "examples.jsonl", [r for own in pool.values() for r in own[:count]]
        )
        seconds, trained = timed(train, examples, labels)
        trained.save(folder / "reader.npz")
        yield f"{count}: {accuracy(Agent(reader=folder / 'reader.npz'), test).split(',')[0]} ({seconds:.1f} s)"


def retrieval(data, folder):
    source = write_rows(folder / "cases.jsonl", rows(data / "fewnerd-train.jsonl.gz")[:12_000])
    run("cases", "build", source, "-o", folder / "bank")
    some = rows(data / "fewnerd-dev.jsonl")[:2000]
    found = [slots(Sample(row["sentence"]))[0] for row in some]
    reading = Reading([slot.contexts for slot in found])
    for kind in ("paper", "reader", "combined"):
        near = Agent(cases=folder / "bank").case_retriever(kind).nearest(found, reading)
        pairs = zip(near, some, strict=True)
        yield f"{kind} {mean(c.concept == row['reference concept'] for one, row in pairs for c in one.best):.1%}"


def main(data):
    with TemporaryDirectory() as folder:
        for name in LABELLED_SETS:
            some, labels = rows(data / f"{name}.jsonl"), labels_file(data, name)
            print(f"{name} (n={len(some)}):", accuracy(Agent(labels=labels), some))
            print("  by examples a label:", *learning(some, labels, Path(folder)), sep="  ")
        print("ufet:", open_answers(rows(data / "ufet.jsonl")), flush=True)
        print("top 3 cases with the right label:", *retrieval(data, Path(folder)), sep="  ")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
