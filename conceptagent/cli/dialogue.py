"""`dialogue train`, `parse`, `show` and `score`."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from conceptagent import dialogue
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
from conceptagent.cli.outputs import replaceable, save_drawing
from conceptagent.cli.terminal import confirm_cost, learning, percent, resumable, say, show_table
from conceptagent.dialogue import Map, Scores
from conceptagent.dialogue.aif import MARK
from conceptagent.dialogue.anchoring import said
from conceptagent.dialogue.files import JSON, Entry, by_name, entries, whole
from conceptagent.errors import CallFailed, InputError
from conceptagent.folders import PARSER
from conceptagent.schedule import EPOCHS, MINUTES, Schedule
from conceptagent.tables import plain_name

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
    epochs: Epochs = EPOCHS,
    minutes: Minutes = MINUTES,
    seed: Seed = 0,
) -> None:
    """Fine-tune an encoder on analysed maps."""
    schedule, found = (
        Schedule(epochs, minutes, seed, learning()),
        [one.map for one in entries(maps)],
    )
    read = [one for one in found if isinstance(one, Map)] or [whole(found[0])]
    for error in found:
        if isinstance(error, InputError):
            say(f"Left out: {error}")
    PARSER.check_free(out)
    trained = dialogue.train(read, encoder, schedule)
    trained.parser.save(out)
    if trained.unfinished:
        say(f"Left out {trained.unfinished:,} maps in which most turns have no illocution.")
    if trained.scores:
        say(f"On the {trained.scores.maps:,} maps that were held back to set the thresholds:")
        _show_scores(trained.scores)
    else:
        say("Too few maps stand apart from the rest to set thresholds on, so none were set.")
    say(f"Learnt from {trained.learnt:,} maps. Use: --parser {out}")


def _parsed_before(path: Path) -> bool:
    found = (entry.map for entry in entries(path))
    return all(isinstance(one, Map) and MARK.keys() <= one.document.keys() for one in found)


def _outputs(source: Path, named: str) -> dict[Path, list[Entry]]:
    """Each file to write, with the maps that go into it."""
    out, outputs = Path(named), dict[Path, list[Entry]]()
    into_folder = source.is_dir() or out.is_dir() or named.endswith(("/", os.sep))
    if into_folder and out.is_file():
        raise InputError(f"{out} is a file: name a folder for a folder's maps")
    if out.suffix.lower() in (".svg", ".html"):
        raise InputError("parse writes JSON, which `dialogue show` then draws")
    nested = source.resolve() in out.resolve().parents
    for file, group in groupby(entries(source, transcripts=True), lambda entry: entry.file):
        own, target = list(group), out
        if nested and file.resolve().is_relative_to(out.resolve()):
            continue
        if into_folder:
            target = out / (file.relative_to(source) if source.is_dir() else file.name)
            if not plain_name(file).endswith(JSON):
                target = out / f"{own[0].key}.json"
        if outputs.setdefault(target, own) is not own:
            raise InputError(f"{file} and {outputs[target][0].file} would both become {target}")
        replaceable(target, _parsed_before, [file])
    return outputs


def _remarks(given: Map, parsed: Map) -> Iterator[str]:
    """What would explain a surprising result."""
    if given.carried:
        speakers = Counter(said(given.text(key))[0] for key in given.carried)
        shown = ", ".join(f"{name} ({count})" for name, count in speakers.most_common(12))
        yield f"{given.name}: sentences by {shown}{', ...' * (len(speakers) > 12)}"
    elif not parsed.of_type("I"):
        yield f"{given.name} has no propositions (I nodes), so nothing was added"
    elif parsed.of_type("I")[1:] and not parsed.of_type("TA"):
        yield f"{given.name} has no transitions (TA nodes), so no relation was added"


@app.command()
@shared(*MODEL_OPTIONS)
def parse(
    source: MapFile,
    out: Annotated[str, Option("--output", "-o", help="The file, or the folder, to write.")],
    parser: Annotated[Path | None, Option(help="A folder from `dialogue train`.")] = None,
    replace: Annotated[
        bool, Option("--replace", help="Drop the illocutions and relations that a map has.")
    ] = False,
    yes: Yes = False,
    *,
    options: Options,
) -> None:
    """Add the illocutions and the relations to a map."""
    if parser and {"model", "base_url", "max_calls", "prompts"} & {*options}:
        raise InputError("give --parser or the options of an LLM, not both")
    outputs, written = _outputs(source, out), 0
    found = [entry.map for own in outputs.values() for entry in own]
    if not (maps := [one for one in found if isinstance(one, Map)]):
        raise InputError(str(found[0]) if found else f"{source} holds no map")
    used = dialogue.Parser.load(parser) if parser else dialogue.LlmParser(**options)
    if isinstance(used, dialogue.LlmParser):
        questions = sum(len(one.of_type("I", "TA")) for one in maps)
        confirm_cost(used.llm, used.settings, questions, yes, "questions")

    def parsed(own: list[Entry]) -> Iterator[Map]:
        for entry in own:
            try:
                one = whole(entry.map)
                yield (result := used.parse(one.bare() if replace else one))
                for remark in _remarks(one, result):
                    say(remark)
            except InputError as error:
                say(f"conceptagent: {error}")
            except CallFailed as error:
                say(f"conceptagent: {one.name}: {error}")

    with resumable():
        for target, own in outputs.items():
            if done := list(parsed(own)):
                dialogue.write_maps(done, target, own[0].form)
                written += len(done)
    if not replace and (analysed := sum(bool(one.of_type("YA", "RA", "CA", "MA")) for one in maps)):
        say(
            f"Kept the analysis that {analysed:,} of the maps had. To measure the parser, add --replace."
        )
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
    maps = by_name(source)
    if name is None and len(maps) == 1:
        (name,) = maps
    if name not in maps:
        raise InputError(f"name one of the {len(maps):,} maps with --map, such as {min(maps)}")
    (one := whole(maps[name])).name = name
    save_drawing(dialogue.draw(one), name, out)
    say(f"Wrote {out}")


def _has_gold(gold: Map, predicted: Map) -> bool:
    own = {*gold.links("YA", "L", "I")}
    return bool(own) and own <= {*predicted.links("YA", "L", "I")}


@app.command()
def score(
    predicted: Annotated[Path, Argument(help="What `dialogue parse` wrote.")],
    gold: Annotated[Path, Option(help="The analysed maps, under the same names.")],
    as_json: AsJson = False,
) -> None:
    """Score predictions as the DialAM-2024 shared task did."""
    guesses, truths = dialogue.read_maps(predicted), by_name(gold)
    if len(guesses) == len(truths) == 1:
        guesses = dict(zip(truths, guesses.values(), strict=True))
    if unknown := guesses.keys() - truths.keys():
        raise InputError(f"{gold} has no map named {min(unknown)}")
    pairs = [(whole(truths[key]), one) for key, one in guesses.items()]
    scores = dialogue.score(pairs)
    if copied := sum(_has_gold(*pair) for pair in pairs):
        say(f"{copied:,} predictions hold their gold map's own analysis: parse with --replace.")
    unpredicted = len(truths) - len(guesses)
    if as_json:
        print(json.dumps(scores._asdict() | {"unpredicted": unpredicted}))
    else:
        _show_scores(scores)
    say(f"Scored {scores.maps:,} of the {len(truths):,} gold maps.")
