"""Solves a data set with one method, and keeps the answers for later runs and judges."""

import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from conceptagent.agent import Agent
from conceptagent.batch import journal
from conceptagent.batch.job import Watcher, solved
from conceptagent.evaluation.judges import Question
from conceptagent.result import Result
from conceptagent.sample import Sample


def answers(
    agent: Agent,
    questions: Sequence[Question],
    data: str,
    path: Path,
    watch: Watcher,
    restart: bool,
) -> list[Result]:
    """`data` identifies the data set. A run on its first rows can be extended to more."""
    ranked = len(questions) if agent.method == "cascade" else None
    job = {"input": data, "limit": ranked, **agent.fingerprint()}
    pairs = ((None, Sample(question.sentence)) for question in questions)
    with journal.writing(path), journal.journal(path, path, job, restart) as opened:
        last = time.perf_counter()
        for _, result in solved(pairs, opened.record.rows, agent, agent.solve_blocks, trace=True):
            if agent.method == "reader":
                result.seconds = time.perf_counter() - last
            opened.write(result.model_dump_json(exclude_defaults=True) + "\n")
            watch(opened.record.rows, result)
            last = time.perf_counter()
    with path.open("rb") as lines:
        return [*map(Result.model_validate_json, islice(lines, len(questions)))]
