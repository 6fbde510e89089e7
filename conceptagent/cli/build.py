"""`train`, `cases build` and `dataset build`."""

from pathlib import Path
from typing import Annotated

import typer

from conceptagent.agent import Agent
from conceptagent.cases.bank import Bank
from conceptagent.cli.options import MODEL_OPTIONS, Column, LabelColumn, Options, Out, Yes, shared
from conceptagent.cli.outputs import replaceable
from conceptagent.cli.terminal import confirm_cost, resumable, say, show_table
from conceptagent.errors import InputError
from conceptagent.evaluation import casework, corpora
from conceptagent.evaluation.dataset import build, report_path
from conceptagent.fitting import train as fit
from conceptagent.labelled import labelled
from conceptagent.reader.trained import Trained
from conceptagent.reasoning.resources import Llm
from conceptagent.settings import Settings

Data = Annotated[Path, typer.Argument(help="A file of sentences and their concepts.")]


def _llm(settings: Settings, option: str) -> Llm:
    if settings.model is None:
        raise InputError(f"{option} needs an LLM: add --model")
    return Llm(settings)


@shared("labels")
def train(
    data: Data,
    out: Out,
    column: Column = None,
    label_column: LabelColumn = None,
    *,
    options: Options,
) -> None:
    """Fit the reader to your own examples, such as an LLM batch's output."""
    replaceable(out, Trained.load)
    trained = fit(data, column=column, label_column=label_column, **options)
    trained.save(out)
    say(
        f"Learnt {len(trained.labels.names):,} labels from {len(trained.examples):,} examples. "
        f"Use: --reader {out}"
    )


@shared(*MODEL_OPTIONS, "labels", "knowledge", "retriever", "embedder")
def cases(
    data: Data,
    out: Out,
    rationales: Annotated[
        bool, typer.Option("--rationales", help="Have the LLM explain each case.")
    ] = False,
    routes: Annotated[
        bool, typer.Option("--routes", help="Record which route solves each case.")
    ] = False,
    column: Column = None,
    label_column: LabelColumn = None,
    yes: Yes = False,
    *,
    options: Options,
) -> None:
    """Make a case bank from a labelled file."""
    replaceable(out, Bank.load)
    bank, agent = (
        casework.bank_of(labelled(data, column, label_column)),
        Agent(**options, method="reader"),
    )
    agent.bank = bank
    if rationales or routes:
        agent.llm = _llm(agent, "--rationales" if rationales else "--routes")
        confirm_cost(agent.llm, agent, len(bank.cases), yes)
        with resumable():
            if rationales:
                casework.add_rationales(bank, agent.llm, agent.concurrency)
            if routes:
                casework.add_routes(bank, agent)
    bank.save(out)
    explained, routed = (
        sum(bool(getattr(case, name)) for case in bank.cases) for name in ("rationale", "route")
    )
    say(
        f"Wrote {len(bank.cases):,} cases, {explained:,} with a rationale "
        f"and {routed:,} with a route. Use: --cases {out}"
    )
    if rationales and explained < len(bank.cases):
        say("Some calls gave no rationale. The same command tries the failed ones again.")
        raise typer.Exit(1)


@shared(*MODEL_OPTIONS)
def dataset(
    source: Annotated[Path, typer.Argument(help="FIGER's JSON, UFET's JSON or CoNLL columns.")],
    out: Out,
    llm_leaks: Annotated[
        bool, typer.Option("--llm-leaks", help="Also ask the LLM for context leaks.")
    ] = False,
    yes: Yes = False,
    *,
    options: Options,
) -> None:
    """Make a masked data set. With --model, drop samples whose name the model can guess."""
    replaceable(out, lambda path: report_path(path).exists())
    settings = Settings(**options)
    llm = _llm(settings, "--llm-leaks") if llm_leaks or settings.model else None
    if llm:
        confirm_cost(llm, settings, sum(1 for _ in corpora.mentions(source)), yes)
    with resumable():
        report = build(corpora.mentions(source), out, llm, llm_leaks, settings.concurrency)
    show_table(
        [["Filter", "Dropped"], *([name, str(count)] for name, count in report["dropped"].items())]
    )
    types = (
        [name, str(count), str(report["after"].get(name, 0))]
        for name, count in report["before"].items()
    )
    show_table([["Type", "Before", "After"], *types][:81])
    say(f"Wrote {report['kept']:,} samples to {out}, and the full report to {report_path(out)}")
    raise typer.Exit(1 if report["dropped"]["call failed"] else 0)
