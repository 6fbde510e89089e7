"""`dialogue train`, `parse`, `show` and `score`."""

import json
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from conceptagent import dialogue, svg
from conceptagent.cli.options import (
    MODEL_OPTIONS,
    AsJson,
    Encoder,
    Epochs,
    Minutes,
    Options,
    OutFolder,
    Seed,
    Yes,
    shared,
)
from conceptagent.cli.outputs import replaceable
from conceptagent.cli.terminal import confirm_cost, learning, percent, resumable, say, show_table
from conceptagent.dialogue import Map, Scores
from conceptagent.dialogue.files import Entry, entries
from conceptagent.errors import CallFailed, InputError
from conceptagent.folders import PARSER
from conceptagent.schedule import MINUTES, Schedule

app = typer.Typer(no_args_is_help=True, help="Argument maps of dialogues.")

MapFile = Annotated[Path, Argument(metavar="MAP", help="AIF, xAIF or a transcript; or a folder.")]


def _show_scores(scores: Scores) -> None:
    kinds = {"General": scores.general, "Focused": scores.focused}
    rows = ([name, *map(percent, own.values())] for name, own in kinds.items())
    show_table([["F1", *scores.general], *rows])
    show_table([["Stage", *scores.accuracy], ["Accuracy", *map(percent, scores.accuracy.values())]])


@app.command()
def train(
    maps: Annotated[Path, Argument(help="A folder of analysed AIF maps, or a JSONL file.")],
    out: OutFolder,
    encoder: Encoder = None,
    epochs: Epochs = 3,
    minutes: Minutes = MINUTES,
    seed: Seed = 0,
) -> None:
    """Fine-tune an encoder on analysed maps."""
    schedule, read = Schedule(epochs, minutes, seed, learning()), list[Map]()
    for entry in entries(maps, transcripts=False):
        if isinstance(entry.map, InputError):
            if not read and not maps.is_dir():
                raise entry.map
            say(f"Left out: {entry.map}")
        else:
            read.append(entry.map)
    PARSER.check_free(out)
    trained = dialogue.train(read, encoder, schedule)
    trained.parser.save(out)
    if trained.unfinished:
        say(f"Left out {trained.unfinished:,} maps in which most turns have no illocution.")
    if trained.scores:
        say(f"On the {trained.scores.maps:,} maps that were held back to set the thresholds:")
        _show_scores(trained.scores)
    say(f"Learnt from {trained.learnt:,} maps. Use: --parser {out}")


def _outputs(found: list[Entry], source: Path, out: Path) -> dict[Path, list[Entry]]:
    """A file of many maps gives a file of many maps."""
    outputs: dict[Path, list[Entry]] = {}
    for file, group in groupby(found, lambda entry: entry.file):
        own, target = list(group), out
        if source.is_dir() or out.is_dir():
            target = out / (file.relative_to(source) if source.is_dir() else file.name)
            if ".txt" in map(str.lower, target.suffixes):
                target = out / f"{own[0].key}.json"
        if outputs.setdefault(target, own) is not own:
            raise InputError(f"{file} and {outputs[target][0].file} would both become {target}")
        replaceable(target, dialogue.read_maps, [file])
    return outputs


@app.command()
@shared(*MODEL_OPTIONS)
def parse(
    source: MapFile,
    out: Annotated[Path, Option("--output", "-o", help="The file, or the folder, to write.")],
    parser: Annotated[Path | None, Option(help="A folder from `dialogue train`.")] = None,
    replace: Annotated[
        bool, Option("--replace", help="Drop the illocutions and relations that a map has.")
    ] = False,
    yes: Yes = False,
    *,
    options: Options,
) -> None:
    """Add the illocutions and the relations to a map."""
    if parser and "model" in options:
        raise InputError("give --parser or --model, not both")
    inner = source.is_dir() and out.resolve() != source.resolve()
    found = [
        e for e in entries(source) if not (inner and e.file.resolve().is_relative_to(out.resolve()))
    ]
    maps = [entry.map for entry in found if isinstance(entry.map, Map)]
    if not maps and len(found) == 1:
        raise InputError(str(found[0].map))
    outputs, written = _outputs(found, source, out), 0
    used = dialogue.Parser.load(parser) if parser else dialogue.LlmParser(**options)
    if isinstance(used, dialogue.LlmParser):
        confirm_cost(used.llm, used.settings, sum(len(one.of_type("I")) for one in maps), yes)

    def parsed(own: list[Entry]) -> Iterator[Map]:
        for entry in own:
            if isinstance(one := entry.map, InputError):
                say(f"conceptagent: {one}")
                continue
            try:
                yield used.parse(one.bare() if replace and not one.carried else one)
            except CallFailed as error:
                say(f"conceptagent: {one.name}: {error}")

    with resumable():
        for target, own in outputs.items():
            if done := list(parsed(own)):
                dialogue.write_maps(done, target, len(own) > 1 or ".jsonl" in target.suffixes)
                written += len(done)
    if not replace and (analysed := sum(bool(one.of_type("YA", "RA", "CA", "MA")) for one in maps)):
        say(f"Kept the analysis that {analysed:,} of the maps had. --replace starts afresh.")
    if isinstance(used, dialogue.LlmParser) and used.unreadable:
        say(f"{used.unreadable:,} replies could not be read, and got the most common answer.")
    say(f"Wrote {written:,} of {len(found):,} maps to {out}")
    raise typer.Exit(int(written < len(found)))


@app.command()
def show(
    source: MapFile,
    out: Annotated[Path, Option("--output", "-o", help="An .html or .svg file to write.")],
    name: Annotated[str | None, Option("--map", help="Which map, in a file of many.")] = None,
) -> None:
    """Draw a map."""
    maps = dialogue.read_maps(source)
    if name is None and len(maps) == 1:
        (name,) = maps
    if name not in maps:
        raise InputError(f"name one of the {len(maps):,} maps with --map, such as {min(maps)}")
    maps[name].name = name
    svg.save(dialogue.draw(maps[name]), name, out)
    say(f"Wrote {out}")


@app.command()
def score(
    predicted: Annotated[Path, Argument(help="What `dialogue parse` wrote.")],
    gold: Annotated[Path, Option(help="The analysed maps, under the same names.")],
    as_json: AsJson = False,
) -> None:
    """Score predictions as the DialAM-2024 shared task did."""
    guesses, truths = dialogue.read_maps(predicted), dialogue.read_maps(gold)
    if len(guesses) == len(truths) == 1:
        guesses = dict(zip(truths, guesses.values(), strict=True))
    if unknown := guesses.keys() - truths.keys():
        raise InputError(f"{gold} has no map named {min(unknown)}")
    scores = dialogue.score((truths[key], one) for key, one in guesses.items())
    unpredicted = len(truths) - len(guesses)
    if as_json:
        print(json.dumps(scores._asdict() | {"unpredicted": unpredicted}))
    else:
        _show_scores(scores)
    say(f"Scored {scores.maps:,} of the {len(truths):,} gold maps.")
