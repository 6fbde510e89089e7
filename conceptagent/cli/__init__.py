"""The `conceptagent` command. Commands parse, call the library and print."""

import os
import sys
from typing import Annotated

import typer

from conceptagent.cli import batch, build, dialogue, evaluate, graph, solve
from conceptagent.cli.terminal import printable
from conceptagent.errors import InputError, Stopped

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
cases = typer.Typer(no_args_is_help=True, help="Case banks for inductive reasoning.")
dataset = typer.Typer(no_args_is_help=True, help="Masked data sets for evaluation.")
app.command("solve")(solve.solve)
app.command("batch")(batch.batch)
app.command("eval")(evaluate.evaluate)
app.command("train")(build.train)
app.command("mcp")(solve.mcp)
cases.command("build")(build.cases)
dataset.command("build")(build.dataset)
app.add_typer(cases, name="cases")
app.add_typer(dataset, name="dataset")
app.add_typer(graph.app, name="graph")
app.add_typer(dialogue.app, name="dialogue")


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("conceptagent"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Show the version.")
    ] = False,
) -> None:
    """Work out what kind of thing a hidden name is from its context."""


def main() -> None:
    """Exits with 1 for a result with an error, 2 for bad input, and 3 for a run that stopped."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        app()
    except (InputError, Stopped, OSError) as error:
        message = "; ".join([str(error), *getattr(error, "__notes__", ())])
        print(f"conceptagent: {printable(message)}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 3)
