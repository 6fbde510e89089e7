"""`graph setup`, `build`, `query`, `export` and `distill`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from conceptagent import entailment
from conceptagent.batch.formats import as_json as json_line
from conceptagent.cli import scorer
from conceptagent.cli.options import (
    MODEL_OPTIONS,
    AsJson,
    Column,
    Encoder,
    Epochs,
    Minutes,
    Options,
    Out,
    OutFolder,
    Seed,
    Yes,
    shared,
)
from conceptagent.cli.outputs import has_mark, replaceable, save_drawing
from conceptagent.cli.terminal import (
    confirm_cost,
    learning,
    occasionally,
    printable,
    resumable,
    say,
)
from conceptagent.entailment import Answer, Graph, language
from conceptagent.entailment.bars import SUPPORT
from conceptagent.entailment.corpus import passages
from conceptagent.entailment.selection import BALANCE
from conceptagent.errors import InputError
from conceptagent.folders import TAGGER
from conceptagent.schedule import EPOCHS, MINUTES, Schedule
from conceptagent.store import replacing

app = typer.Typer(no_args_is_help=True, help="Entailment graphs from a corpus.")

GraphFile = Annotated[Path, Argument(help="A file from `graph build`.")]
SpacyModel = Annotated[str, Option(help="An English spaCy pipeline with a parser.")]


@app.command()
def setup(
    spacy_model: SpacyModel = language.SPACY_MODEL,
    wordnet_url: Annotated[
        str, Option(help="A WordNet 3 archive.", show_default="Princeton's")
    ] = language.WORDNET_URL,
) -> None:
    """Fetch WordNet and spaCy's English model, if they are missing."""
    language.set_up(spacy_model, wordnet_url)
    say("WordNet and the spaCy model are ready.")


@app.command()
@shared(*MODEL_OPTIONS)
def build(
    corpus: Annotated[Path, Argument(help="A text or JSONL file, or a folder of them.")],
    out: Out,
    column: Column = None,
    threshold: Annotated[
        float | None, Option(help="The BInc that every edge must exceed. The paper's is 0.9.")
    ] = None,
    support: Annotated[int, Option(help="Argument tuples that an edge needs.")] = SUPPORT,
    balance: Annotated[float, Option(help="The paper's λ: more gives broader concepts.")] = BALANCE,
    solver: Annotated[str, Option(help="For concept selection: search or genetic.")] = "search",
    wikidata: Annotated[
        bool, Option("--wikidata", help="Send the words that WordNet lacks to Wikidata.")
    ] = False,
    tagger: Annotated[Path | None, Option(help="A simplifier from `graph distill`.")] = None,
    spacy_model: SpacyModel = language.SPACY_MODEL,
    workers: Annotated[int | None, Option(help="Processes that parse.")] = None,
    restart: Annotated[bool, Option("--restart", help="Replace another corpus's graph.")] = False,
    yes: Yes = False,
    *,
    options: Options,
) -> None:
    """Build a graph. With --model, an LLM splits complex sentences first."""
    if tagger and "model" in options:
        raise InputError("give --tagger or --model, not both")
    llm = entailment.LlmSimplifier(**options) if {"model", "base_url"} & {*options} else None
    if llm:
        sentences = sum(text.count(". ") + 1 for text in passages(corpus, column))
        confirm_cost(llm.llm, llm.settings, sentences, yes)
    with resumable():
        graph = entailment.build(
            corpus,
            out,
            column=column,
            simplifier=entailment.Tagger.load(tagger) if tagger else llm,
            spacy_model=spacy_model,
            wikidata=wikidata,
            cache=options["cache"],
            solver=solver,
            balance=balance,
            threshold=threshold,
            support=support,
            workers=workers,
            restart=restart,
            tell=occasionally(),
        )
    with graph:
        counts = graph.counts()
    if llm and llm.failed:
        say(
            f"{llm.failed:,} calls failed. Their sentences have the parse's own events: --restart asks again."
        )
    say(f"{out}: " + ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in counts.items()))
    if not counts["verb_edges"]:
        say("No two verbs share enough arguments. Add text, or lower --support or --threshold.")


def _lines(answer: Answer, evidence: int) -> list[str]:
    lines = [str(answer.predicate)]
    lines += [f"  {name}: {' > '.join(chain)}" for name, chain in answer.abstractions.items()]
    for level in answer.levels:
        lines += ["", level.premise]
        for one in level.entailments:
            lines.append(f"  {one.score:.2f}  {one.hypothesis}  ({one.support} shared)")
            for pair in one.evidence[:evidence]:
                lines += [f"          {pair.premise}", f"          {pair.hypothesis}"]
    return lines


@app.command()
def query(
    graph: GraphFile,
    event: Annotated[str, Argument(help='A short clause, such as "X gives Y food".')],
    top: Annotated[int, Option(help="The most levels, and entailments of a level.")] = 10,
    evidence: Annotated[int, Option(min=0, help="Pairs of sentences to print, up to 3.")] = 1,
    draw: Annotated[Path | None, Option(help="An .svg or .html file to draw it in.")] = None,
    as_json: AsJson = False,
) -> None:
    """List what follows from an event, by level of concept."""
    with Graph(graph) as opened:
        answer = opened.query(event, top)
    if draw and answer.predicate:
        save_drawing(entailment.draw(answer), event, draw)
    if as_json:
        print(json_line(answer.model_dump()))
    elif answer.predicate:
        print("\n".join(map(printable, _lines(answer, evidence))))
    if not answer.predicate:
        say('The corpus has no such predicate. Write a short clause, such as "X gives Y food".')
    elif not answer.levels:
        say("The graph has no other predicate that follows from it.")


@app.command()
def export(
    graph: GraphFile,
    out: Annotated[Path, Option("--output", "-o", help=".jsonl for training pairs, or .graphml.")],
) -> None:
    """Write a graph as training pairs or as GraphML."""
    if (suffix := out.suffix.lower()) not in (".jsonl", ".graphml"):
        raise InputError(f"{out} must end in .jsonl or .graphml")
    replaceable(
        out,
        has_mark('"from": "conceptagent"' if suffix == ".jsonl" else "<!-- conceptagent -->"),
        [graph],
    )
    with (
        Graph(graph) as opened,
        replacing(out) as scratch,
        scratch.open("w", encoding="utf-8") as file,
    ):
        if suffix == ".graphml":
            lines = entailment.graphml(opened)
        else:
            lines = (
                json_line(one._asdict() | {"from": "conceptagent"})
                for one in entailment.training_pairs(opened)
            )
        file.writelines(f"{line}\n" for line in lines)
    say(f"Wrote {out}")


@app.command()
def distill(
    graph: Annotated[Path, Argument(help="A graph that was built with --model.")],
    out: OutFolder,
    encoder: Encoder = None,
    epochs: Epochs = EPOCHS,
    minutes: Minutes = MINUTES,
    seed: Seed = 0,
) -> None:
    """Train a tagger to split sentences as the LLM did."""
    TAGGER.check_free(out)
    with Graph(graph) as opened:
        entailment.distill(opened, encoder, Schedule(epochs, minutes, seed, learning())).save(out)
    say(f"Use: --tagger {out}")


app.command()(scorer.train)
app.command()(scorer.score)
app.command("eval")(scorer.evaluate)
