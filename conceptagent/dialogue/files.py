"""Reads maps from a file or a folder, and writes them."""

import gzip
import json
import re
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple

from conceptagent.dialogue.aif import Map
from conceptagent.dialogue.transcript import from_transcript
from conceptagent.errors import InputError
from conceptagent.store import replacing
from conceptagent.tables import files_in, lines, plain_name

ONE_A_LINE = (".jsonl", ".ndjson")
JSON = (".json", ".aif", ".xaif", *ONE_A_LINE)
LARGEST_FILE = 1_000_000_000  # Characters.

Form = Literal["map", "list", "lines"]


class Entry(NamedTuple):
    """`key` matches a map with its prediction: its file's stem, or in a file of many its id."""

    key: str
    file: Path
    form: Form
    map: Map | InputError


def _decoded(text: str, name: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        return InputError(f"{name} is not valid JSON: {error}")


def _documents(parts: list[str], path: Path) -> tuple[Form, list[Any]]:
    filled = [(at, line) for at, line in enumerate(parts, 1) if line.strip()]
    first_is_whole = filled[1:] and isinstance(_decoded(filled[0][1], ""), dict)
    if first_is_whole or plain_name(path).endswith(ONE_A_LINE):
        return "lines", [_decoded(line, f"{path}, line {at}") for at, line in filled]
    whole = _decoded("".join(parts), str(path))
    return ("list", whole) if isinstance(whole, list) else ("map", [whole])


def _in_file(path: Path, stem: str, prefix: str) -> Iterator[Entry]:
    parts, size = [], 0
    for line in lines(path):
        parts.append(line)
        if (size := size + len(line)) > LARGEST_FILE:
            raise InputError(f"{path} has over {LARGEST_FILE:,} characters: split it")
    if not plain_name(path).endswith(JSON) and not re.match(r"\s*(\[\s*)?\{", "".join(parts[:9])):
        yield Entry(stem, path, "map", from_transcript(parts, str(path)))
        return
    form, documents = _documents(parts, path)
    if not documents:
        raise InputError(f"{path} holds no map")
    for number, document in enumerate(documents, 1):
        own = document.get("id") if isinstance(document, dict) else None
        key = stem if form == "map" else f"{prefix}{number}" if own is None else str(own)
        try:
            if isinstance(document, InputError):
                raise document
            one = Map(document, str(path) if form == "map" else f"{path}, map {key}")
            yield Entry(key, path, form, one)
        except InputError as error:
            yield Entry(key, path, form, error)


def entries(path: str | PathLike[str], transcripts: bool = False) -> Iterator[Entry]:
    """A malformed map does not hide the others. With `transcripts`, a folder's text files count,
    except its notes and the source text that corpora keep beside each map."""
    root, stems = Path(path), {}
    for file in files_in(root, (*JSON, ".txt") if transcripts else JSON):
        name = file.relative_to(root).as_posix() if root.is_dir() else file.name
        stems[file] = re.sub(r"(?i)(\.\w+)?(\.gz)?$", "", name, count=1)
    mapped = {stem for file, stem in stems.items() if plain_name(file).endswith(JSON)}
    for file, stem in stems.items():
        text = root.is_dir() and plain_name(file).endswith(".txt")
        if not (text and (stem in mapped or re.match("readme|licen[cs]e", plain_name(file)))):
            try:
                yield from _in_file(file, stem, f"{stem}-" if root.is_dir() else "")
            except InputError as error:
                yield Entry(stem, file, "map", error)


def by_name(path: str | PathLike[str]) -> dict[str, Map | InputError]:
    found: dict[str, Map | InputError] = {}
    for key, _, _, one in entries(path):
        found[key] = InputError(f"{path} has two maps named {key}") if key in found else one
    return found


def whole(one: Map | InputError) -> Map:
    if isinstance(one, InputError):
        raise one
    return one


def read_maps(path: str | PathLike[str]) -> dict[str, Map]:
    """The maps of a file or folder by name. Raises `InputError` for a malformed one."""
    return {key: whole(one) for key, one in by_name(path).items()}


def write_maps(maps: Iterable[Map], path: str | PathLike[str], form: Form = "map") -> None:
    """A `.jsonl` file has one a line. Any other has one map, or a list of several."""
    path, documents = Path(path), [one.document for one in maps]
    values: list[Any] = documents if form == "map" and len(documents) == 1 else [documents]
    if one_a_line := form == "lines" or plain_name(path).endswith(ONE_A_LINE):
        values = documents
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    with (
        replacing(path) as scratch,
        opener(scratch, "wt", encoding="utf-8", errors="backslashreplace") as file,
    ):
        for value in values:
            file.write(json.dumps(value, ensure_ascii=False, indent=None if one_a_line else 1))
            file.write("\n")
