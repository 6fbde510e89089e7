"""`solve` and `mcp`."""

import json
import sys
from typing import Annotated

import typer

from conceptagent.agent import Agent
from conceptagent.cli.options import Options, Trace, shared
from conceptagent.cli.terminal import printable, say
from conceptagent.errors import reading
from conceptagent.result import Result
from conceptagent.sample import MOST_CHARACTERS


@shared()
def solve(
    text: Annotated[str, typer.Argument(help="A text with a slot, or - for standard input.")],
    entity: Annotated[str | None, typer.Option(help="A name to hide in the text.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    trace: Trace = False,
    *,
    options: Options,
) -> None:
    """Name the concept of the hidden entity in one text."""
    if text == "-":
        with (
            reading("standard input"),
            open(sys.stdin.fileno(), encoding="utf-8-sig", newline="") as file,
        ):
            text = file.read(MOST_CHARACTERS + 1)
    agent = Agent(**options)
    result = agent.solve(text, entity, trace=trace)
    if as_json:
        print(json.dumps(result.to_dict()))
    else:
        for one in result.slots or [result]:
            if result.slots:
                print(
                    printable(f"{one.slot} at " + ", ".join(f"{a}-{b}" for a, b in one.offsets)),
                    end=": ",
                )
            print("\n".join(map(printable, _lines(one, trace))), flush=True)
        if agent.model is None:
            say("Answered offline. To add an LLM: --model openai:NAME or --model local:HUB_ID")
    raise typer.Exit(1 if result.error else 0)


def _lines(result: Result, trace: bool) -> list[str]:
    usage = result.usage
    facts = {
        "path": " > ".join(result.path),
        "confidence": "" if result.confidence is None else f"{result.confidence:.0%}",
        "alternatives": ", ".join(
            f"{one.concept} {one.confidence:.0%}" for one in result.alternatives
        ),
        "route": "" if result.method == "reader" else result.route,
        "calls": f"{usage.calls} ({usage.tokens} tokens), {usage.cached_calls} cached"
        * bool(usage.calls + usage.cached_calls),
    }
    rows = [(name, value) for name, value in facts.items() if value]
    if trace:
        rows += [("step", str(step)) for step in result.steps]
        rows += [("case", f"{case.sentence} ({case.concept})") for case in result.cases or ()]
    return [
        result.concept or f"no concept: {result.error}",
        *(f"  {name:<13}{value}" for name, value in rows),
    ]


@shared()
def mcp(*, options: Options) -> None:
    """Serve solving to an MCP client over standard input and output."""
    from conceptagent.integrations.mcp import server

    server(Agent(**options)).run()
