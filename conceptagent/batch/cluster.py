"""Spreads a batch's blocks over Ray Data. Reading, order and resuming stay with the driver."""

import gc
import json
import logging
import os
import threading
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields
from functools import lru_cache
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from conceptagent.agent import Agent, Block
from conceptagent.batch.job import Solver
from conceptagent.errors import InputError, Stopped, needs, one_line
from conceptagent.llm.caller import Budget
from conceptagent.llm.local import LocalModel
from conceptagent.result import Result
from conceptagent.sample import Sample
from conceptagent.settings import Settings

os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
with needs("ray"):
    import ray
    import ray.data

BLOCKS_A_WORKER = 32  # In one wave. The driver holds one wave's rows at a time.

_stopped: dict[str, str] = {}  # A worker that has stopped passes over its remaining blocks.


@contextmanager
def cluster(agent: Agent, address: str) -> Iterator[Solver]:
    quiet: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    if address == "local":
        quiet |= {"include_dashboard": False, "_node_ip_address": "127.0.0.1"}
    try:
        ray.init(address, **quiet)
    except (ConnectionError, ValueError) as error:
        raise Stopped(f"cannot reach Ray at {address}: {one_line(error)}") from error
    earlier = set(threading.enumerate())
    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order, context.enable_progress_bars = True, False
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    try:
        budget = (
            None
            if agent.max_calls is None
            else ray.remote(num_cpus=0)(Budget).remote(agent.max_calls)
        )
        yield lambda given, trace: _waves(agent, iter(given), trace, budget)
    except ray.exceptions.RayError as error:
        raise Stopped(f"Ray failed: {one_line(error)}") from error
    finally:
        # Ray Data cleans up on threads, and one that outlives the shutdown kills the process.
        deadline = time.monotonic() + 2
        gc.collect()
        for thread in set(threading.enumerate()) - earlier:
            with suppress(RuntimeError, AssertionError):  # Threads that Python did not start.
                thread.join(max(deadline - time.monotonic(), 0))
        ray.shutdown()


def _options(agent: Agent) -> dict[str, Any]:
    """Labels travel with the job. Other files must have the same path on every node."""
    options = {field.name: getattr(agent, field.name) for field in fields(Settings)}
    for name in ("cases", "knowledge", "reader", "prompts"):
        if isinstance(options[name], str | PathLike) and options[name] not in ("none", "wikipedia"):
            options[name] = str(Path(options[name]).resolve())
    for name in ("model", "embedder"):
        kind, colon, folder = (options[name] or "").rpartition("local:")
        if not kind and folder and Path(folder).is_dir():
            options[name] = f"{colon}{Path(folder).resolve()}"
    described = agent.label_set.labels.described if agent.label_set and not agent.reader else None
    return options | {"labels": described, "max_calls": None}


def _waves(
    agent: Agent, given: Iterator[Block], trace: bool, budget: Any
) -> Generator[Result, None, None]:
    cores = max(int(ray.cluster_resources().get("CPU", 1)), 1)
    most = cores if agent.method == "reader" else min(cores, agent.concurrency)
    if agent.llm and agent.llm.knowledge == "wikipedia":
        most = 1  # Wikipedia's rate limit is kept within one process.
    if agent.llm and isinstance(agent.llm.model, LocalModel):
        most = min(most, len(ray.nodes()))  # One copy of an LLM keeps a whole node busy.
    while wave := list(islice(given, BLOCKS_A_WORKER * most)):
        workers = min(most, len(wave))
        options = json.dumps(_options(agent))
        share = max(agent.concurrency // workers, 1)
        items = [{"block": json.dumps([_packed(item) for item in block])} for block in wave]
        dataset: Any = ray.data.from_items(items, override_num_blocks=len(items))
        solved = dataset.map(
            _solve,
            fn_args=(options, share, trace, budget),
            compute=ray.data.TaskPoolStrategy(size=workers),
        )
        parts = solved.iter_batches(batch_size=None, prefetch_batches=0, batch_format="pyarrow")
        for row in (row for part in parts for row in part.to_pylist()):
            yield from map(Result.model_validate_json, row["results"].split("\n")[:-1])
            if row["stopped"]:
                deque(parts, maxlen=0)  # Lets the other workers' paid replies reach the cache.
                raise Stopped(row["stopped"])


def _packed(item: Sample | InputError) -> object:
    if isinstance(item, InputError):
        return str(item)
    return [item.text if isinstance(item.text, str) else "", item.entity]


@lru_cache(maxsize=1)
def _agent(options: str) -> Agent:
    """Ray reuses a worker's process, so each loads the models once."""
    os.environ["CONCEPTAGENT_THREADS"] = "1"
    return Agent(**json.loads(options))


def _solve(
    row: dict[str, Any], options: str, share: int, trace: bool, budget: Any
) -> dict[str, str]:
    items: Iterable[Any] = json.loads(row["block"])
    block = [InputError(item) if isinstance(item, str) else Sample(*item) for item in items]
    if options in _stopped:
        return {"results": "", "stopped": _stopped[options]}
    lines = []
    try:
        agent = _agent(options)
        agent.concurrency = share
        if agent.llm and budget:
            agent.llm.caller.take = lambda: bool(ray.get(budget.take.remote()))
        for result in agent.solve_blocks([block], trace):
            lines.append(result.model_dump_json(exclude_defaults=True) + "\n")
    except (Stopped, InputError) as error:
        _stopped[options] = str(error)
    return {"results": "".join(lines), "stopped": _stopped.get(options, "")}
