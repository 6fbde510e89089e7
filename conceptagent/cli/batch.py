"""`batch`."""

import shutil
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from conceptagent.agent import Agent
from conceptagent.batch.job import Batch
from conceptagent.cli.options import Column, Options, Restart, Trace, Yes, shared
from conceptagent.cli.terminal import confirm_cost, progress, resumable, say
from conceptagent.tables import TEXT_COLUMNS, Table


@shared()
def batch(
    source: Annotated[
        Path, typer.Argument(metavar="IN", help="JSONL, JSON, CSV, TSV, Parquet, lines, or -.")
    ],
    out: Annotated[
        Path, typer.Option("--output", "-o", help="A .jsonl, .csv, .tsv or .parquet file, or -.")
    ],
    column: Column = None,
    trace: Trace = False,
    ray: Annotated[str | None, typer.Option(help="A Ray cluster's address, or local.")] = None,
    restart: Restart = False,
    yes: Yes = False,
    *,
    options: Options,
) -> None:
    """Solve every row of a file. After a stop, the same command goes on where it was."""
    agent = Agent(**options)
    with ExitStack() as stack:
        name, piped = str(source), str(source) == "-"
        if piped or source.is_fifo() or source.is_char_device():  # The input is read twice.
            stream = sys.stdin.buffer if piped else stack.enter_context(source.open("rb"))
            name, source = "the input", Path(stack.enter_context(TemporaryDirectory()), "input")
            with source.open("wb") as spool:
                shutil.copyfileobj(stream, spool)
        table = Table(source, (column,) if column else TEXT_COLUMNS, name)
        job = Batch(agent, table, None if str(out) == "-" else out, trace)
        confirm_cost(agent.llm, agent, job.survey.rows, yes)
        stack.enter_context(resumable())
        solver = None
        if ray:
            from conceptagent.batch.cluster import cluster

            solver = stack.enter_context(cluster(agent, ray))
        errors = job.run(stack.enter_context(progress("batch", job.survey.rows)), solver, restart)
    say(f"{out} has all {job.survey.rows:,} rows" + f"; {errors:,} with an error" * bool(errors))
    raise typer.Exit(1 if errors else 0)
