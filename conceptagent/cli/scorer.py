"""`graph train`, `score` and `eval`."""

import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from conceptagent import entailment
from conceptagent.batch.formats import jsonl_line, our_names
from conceptagent.cli.options import AsJson, Encoder, Epochs, Minutes, OutFolder, Seed
from conceptagent.cli.outputs import replaceable
from conceptagent.cli.terminal import learning, occasionally, say, show_table
from conceptagent.entailment import Graph, pairs
from conceptagent.errors import InputError
from conceptagent.folders import SCORER
from conceptagent.schedule import EPOCHS, MINUTES, Schedule
from conceptagent.store import replacing
from conceptagent.tables import Table

PairsFile = Annotated[Path, Argument(metavar="PAIRS", help="Rows of premise and hypothesis.")]
ScorerFolder = Annotated[Path | None, Option(help="A folder from `graph train`.")]
GraphOption = Annotated[Path | None, Option(help="A file from `graph build`.")]


def train(
    out: OutFolder,
    graph: GraphOption = None,
    labelled: Annotated[Path | None, Option("--pairs", help="Your labelled pairs.")] = None,
    encoder: Encoder = None,
    epochs: Epochs = EPOCHS,
    minutes: Minutes = MINUTES,
    seed: Seed = 0,
) -> None:
    """Fine-tune an encoder on a graph's pairs, your own, or both."""
    if not graph and not labelled:
        raise InputError("give --graph, --pairs or both")
    schedule = Schedule(epochs, minutes, seed, learning())
    own = entailment.read_pairs(labelled) if labelled else []
    SCORER.check_free(out)
    with ExitStack() as stack:
        opened = stack.enter_context(Graph(graph)) if graph else None
        entailment.train(own, opened, encoder, schedule).save(out)
    say(f"Use: --scorer {out}")


@contextmanager
def _judge(scorer: Path | None, graph: Path | None) -> Iterator[pairs.Judge]:
    if graph and not scorer:
        with Graph(graph) as opened:
            yield opened
    elif scorer and not graph:
        yield entailment.Scorer.load(scorer)
    else:
        raise InputError("give either --scorer or --graph")


def _scored_before(path: Path) -> bool:
    """Its rows are pairs that end in the column that `score` adds."""
    ours = (row for row in Table(path) if "".join([*row.cells][-1:]).endswith("score"))
    return any(row.column("premise", "event", "head", "sent_a") for row in islice(ours, 100))


def score(
    source: PairsFile,
    out: Annotated[Path, Option("--output", "-o", help="A JSONL file, or -.")],
    scorer: ScorerFolder = None,
    graph: GraphOption = None,
) -> None:
    """Add a score from 0 to 1 to each pair."""
    if out.suffix.lower() in (".csv", ".tsv", ".parquet", ".gz"):
        raise InputError("the output is JSONL: name it .jsonl")
    replaceable(out, _scored_before, [source])
    rows, tell, done, failed = pairs.rows(source), occasionally(), 0, 0
    with ExitStack() as stack:
        judge, file = stack.enter_context(_judge(scorer, graph)), sys.stdout
        if str(out) != "-":
            scratch = stack.enter_context(replacing(out))
            file = stack.enter_context(
                scratch.open("w", encoding="utf-8", errors="backslashreplace")
            )
        for row, value, error in pairs.scored(rows, judge):
            names = our_names(("score", "error"), list(row.cells))
            added = {names["score"]: value} | ({names["error"]: error} if error else {})
            file.write(jsonl_line(row, added))
            done, failed = done + 1, failed + bool(error)
            tell(f"Scored {done:,} pairs")
    say(f"Scored {done - failed:,} pairs" + f"; {failed:,} rows have an error" * bool(failed))
    raise typer.Exit(int(failed > 0))


def evaluate(
    source: PairsFile,
    scorer: ScorerFolder = None,
    graph: GraphOption = None,
    as_json: AsJson = False,
) -> None:
    """Measure a scorer, or a graph alone, on labelled pairs."""
    found = entailment.read_pairs(source)
    with _judge(scorer, graph) as judge:
        scores = judge.score_many(found)
    if None in scores:
        raise InputError(f"{source}, row {scores.index(None) + 1}: {pairs.TOO_LONG}")
    measures = entailment.measure([bool(one.label) for one in found], [one or 0 for one in scores])
    if as_json:
        print(json.dumps({"pairs": len(found), **measures}))
    else:
        shown = ["-" if value is None else f"{value:.3f}" for value in measures.values()]
        header = ["Pairs", "Accuracy", "Macro-F1", "ROC AUC", "PR AUC"]
        show_table([header, [f"{len(found):,}", *shown]])
