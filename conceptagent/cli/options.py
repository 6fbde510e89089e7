"""The options that commands share, which become an agent's settings."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from conceptagent.agent import METHODS
from conceptagent.cases.retrieval import RETRIEVERS
from conceptagent.settings import Settings

Options = dict[str, Any]
Column = Annotated[str | None, Option(help="The text column, if not sentence or text.")]
LabelColumn = Annotated[str | None, Option(help="The column of concepts.")]
Trace = Annotated[bool, Option("--trace", help="Add the steps and the three nearest cases.")]
Restart = Annotated[bool, Option("--restart", help="Replace results that an earlier run wrote.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Send over 1,000 rows to a remote model.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Out = Annotated[Path, Option("--output", "-o", help="The file to write.")]
OutFolder = Annotated[Path, Option("--output", "-o", help="The folder to write.")]
Encoder = Annotated[str | None, Option(help="A hub encoder, or its folder, to fine-tune.")]
Epochs = Annotated[int, Option(help="Passes over the data.")]
Minutes = Annotated[float, Option(help="A slow machine ends its training within this time.")]
Seed = Annotated[int, Option(help="For the order of the data and the first weights.")]

_SHARED: dict[str, tuple[Any, str]] = {
    "model": (str | None, "openai:NAME, local:HUB_ID_OR_FOLDER or PROVIDER:NAME."),
    "base_url": (str | None, "An OpenAI-compatible server."),
    "method": (str | None, f"One of: {', '.join(METHODS)}."),
    "labels": (Path | None, "A file of allowed answers, one a line."),
    "reader": (Path | None, "A reader from `conceptagent train`."),
    "slot": (list[str] | None, "A redaction marker, as text or a regular expression. Repeatable."),
    "cases": (Path | None, "A bank from `conceptagent cases build`."),
    "retriever": (str, f"One of: {', '.join(RETRIEVERS)}."),
    "embedder": (str | None, "A sentence-transformers model, or openai:NAME."),
    "knowledge": (str | None, "wikipedia, none, or a ZIM or JSONL file."),
    "prompts": (Path | None, "A folder of prompts that replace the packaged ones."),
    "send_share": (float | None, "Cascade: the share of samples to send to the LLM."),
    "reader_accuracy": (float | None, "Cascade: the accuracy wanted from the reader."),
    "concurrency": (int, "Samples with the LLM at once."),
    "max_calls": (int | None, "Stop after this many paid calls."),
    "timeout": (float, "Seconds allowed for one call."),
    "cache": (bool, "Keep replies on disk."),
}
MODEL_OPTIONS = ("model", "base_url", "prompts", "concurrency", "max_calls", "timeout", "cache")


def shared(
    *names: str, without: tuple[str, ...] = ()
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command the named options, or all, as its keyword argument `options`."""
    chosen = [name for name in names or _SHARED if name not in without]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**given: Any) -> None:
            options = {name: value for name in chosen if (value := given.pop(name)) is not None}
            command(**given, options=options)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "options"]
        added = [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=None if name == "slot" else getattr(Settings, name),
                annotation=Annotated[_SHARED[name][0], Option(help=_SHARED[name][1])],
            )
            for name in chosen
        ]
        vars(run)["__signature__"] = inspect.Signature(own + added)
        run.__annotations__ = {p.name: p.annotation for p in own + added}
        return run

    return decorate
