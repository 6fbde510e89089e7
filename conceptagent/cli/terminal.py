"""Progress, tables and questions. Results go to standard output, and the rest to standard error."""

import re
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import typer

from conceptagent.batch.job import Watcher
from conceptagent.errors import InputError, Stopped
from conceptagent.reasoning.resources import Llm
from conceptagent.result import Result, Usage
from conceptagent.settings import Settings

ASK_ABOVE = 1000


def printable(text: object) -> str:
    """Without the control characters by which a user's text could command the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", str(text))


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


def show_table(rows: Sequence[Sequence[str]]) -> None:
    """At its natural width: a narrow terminal must not cut figures short."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = [Column(name, justify="right" if at else "left") for at, name in enumerate(rows[0])]
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for row in rows[1:]:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=240).print(table)


def confirm_cost(
    llm: Llm | None, settings: Settings, rows: int, yes: bool, unit: str = "rows"
) -> None:
    if llm and llm.model.remote and rows > ASK_ABOVE and settings.max_calls is None and not yes:
        warning = f"this sends {rows:,} {unit} to a remote model"
        if not (sys.stdin.isatty() and typer.confirm(f"{warning.capitalize()}. Go on?", err=True)):
            raise InputError(f"{warning}: set a budget with --max-calls, or add --yes")


@contextmanager
def progress(name: str, total: int) -> Iterator[Watcher]:
    """One line that a terminal redraws, and that a log gets every ten seconds."""
    spent, done, live = Usage(), 0, sys.stderr.isatty()
    shown = time.monotonic()

    def show(end: str) -> None:
        cost = f", {spent.calls:,} calls, {spent.tokens:,} tokens" if spent != Usage() else ""
        print(
            "\r" * live + f"{name}: {done:,} of {total:,} rows{cost}",
            end=end,
            file=sys.stderr,
            flush=True,
        )

    def watch(count: int, result: Result) -> None:
        nonlocal done, shown
        done = count
        spent.add(result.usage)
        if time.monotonic() - shown > (0.2 if live else 10):
            shown = time.monotonic()
            show("" if live else "\n")

    try:
        yield watch
    finally:
        if done:
            show("\n")


def occasionally(seconds: float = 10) -> Callable[[str], None]:
    """Says a line if the last was long enough ago."""
    shown = time.monotonic()

    def tell(text: str) -> None:
        nonlocal shown
        if time.monotonic() - shown > seconds:
            shown = time.monotonic()
            say(text)

    return tell


def learning() -> Callable[[float, float], None]:
    tell, losses = occasionally(30), deque[float](maxlen=50)

    def watch(done: float, loss: float) -> None:
        losses.append(loss)
        tell(f"Training: {done:.0%}, loss {sum(losses) / len(losses):.3f}")

    return watch


def percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}"


@contextmanager
def resumable() -> Iterator[None]:
    hint = "the same command goes on from here"
    try:
        yield
    except Stopped as error:
        error.add_note(hint)
        raise
    except KeyboardInterrupt:
        say(f"conceptagent: interrupted; {hint}")
        raise typer.Exit(130) from None
