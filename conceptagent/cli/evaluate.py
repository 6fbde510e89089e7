"""`eval`."""

from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer

from conceptagent.agent import METHODS, Agent
from conceptagent.cli.options import (
    MODEL_OPTIONS,
    Column,
    LabelColumn,
    Options,
    Restart,
    Yes,
    shared,
)
from conceptagent.cli.terminal import confirm_cost, progress, resumable, say, show_table
from conceptagent.errors import InputError
from conceptagent.evaluation import figures, report
from conceptagent.evaluation.answers import answers
from conceptagent.evaluation.judges import ByModel, Exact, Hierarchical, Judge, Question
from conceptagent.evaluation.scoring import Scoring
from conceptagent.labelled import labelled
from conceptagent.reasoning.resources import Llm
from conceptagent.settings import Settings
from conceptagent.store import digest, file_digest

_OFFLINE: dict[str, Judge] = {"exact": Exact(), "hierarchy": Hierarchical()}


@shared(without=("method", "slot"))
def evaluate(
    data: Annotated[Path, typer.Argument(help="Samples with a reference concept.")],
    out: Annotated[Path, typer.Option("--output", "-o", help="A folder for answers and reports.")],
    method: Annotated[
        list[str] | None, typer.Option(help=f"Repeatable: all, {', '.join(METHODS)}.")
    ] = None,
    judge: Annotated[str | None, typer.Option(help="exact, hierarchy, or a model.")] = None,
    judge_base_url: Annotated[
        str | None, typer.Option(help="The judge's server, or openai. Default: --base-url.")
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Use the first rows only.")] = None,
    column: Column = None,
    label_column: LabelColumn = None,
    restart: Restart = False,
    yes: Yes = False,
    *,
    options: Options,
) -> None:
    """Measure methods on labelled samples. Stored answers are judged again, not solved again."""
    names = (
        list(METHODS) if "all" in (method or ()) else method or [Settings(**options).method or ""]
    )
    first = Agent(**options, method="reader")
    agents = {agent.method: agent for agent in map(first.with_method, names)}
    judge = judge or ("exact" if first.label_set else "hierarchy")
    grader = None if judge in _OFFLINE else _grader(judge, judge_base_url, options)
    questions = [
        *map(Question.of, islice(labelled(data, column, label_column, skip_blank=False), limit))
    ]
    for llm in (first.llm, grader):
        confirm_cost(llm, first, len(questions) * len(agents), yes)
    if not (out / "answers").is_dir() and any(
        (out / name).exists() for name in ("summary.json", "report.html")
    ):
        raise InputError(f"{out} has a report that conceptagent did not write: name another folder")
    if first.llm and grader:
        grader.caller.take = first.llm.caller.take
    scoring = Scoring(questions, ByModel(grader) if grader else _OFFLINE[judge], first.concurrency)
    source, scored = digest(file_digest(data), column), {}
    with resumable():
        for name, agent in agents.items():
            with progress(name, len(questions)) as watch:
                results = answers(
                    agent, questions, source, out / "answers" / f"{name}.jsonl", watch, restart
                )
            scored[name] = scoring.scored(results)
        about = {"data": data.name, "model": first.llm and first.model, "judge": judge}
        summary: dict[str, Any] = about | scoring.summary(scored)
    report.write(out, summary, scored)
    show_table(figures.accuracy(summary))
    show_table(figures.quality(summary))
    say(f"Wrote {out / 'report.html'} and {out / 'summary.json'}")
    gaps = ("failed", "unscored", "granularity_unscored")
    raise typer.Exit(int(any(m[gap] for m in summary["methods"].values() for gap in gaps)))


def _grader(model: str, base_url: str | None, options: Options) -> Llm:
    if ":" not in model:
        raise InputError("--judge is exact, hierarchy, or a model such as openai:NAME")
    own: Options = {name: options[name] for name in MODEL_OPTIONS if name in options} | {
        "model": model
    }
    if base_url in (None, own.get("base_url")):
        return Llm(Settings(**own))
    own["base_url"] = None if base_url == "openai" else base_url
    return Llm(Settings(**own), "CONCEPTAGENT_JUDGE_API_KEY")
