"""Reads maps from a file or a folder, and writes them."""

import gzip
import json
import re
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from conceptagent.dialogue.aif import Map
from conceptagent.dialogue.transcript import from_transcript
from conceptagent.errors import InputError
from conceptagent.store import replacing
from conceptagent.tables import files_in, lines

JSON = (".json", ".jsonl", ".ndjson", ".aif", ".xaif")
LARGEST_FILE = 1_000_000_000  # Characters.

_SPACE = re.compile(r"[\s\ufeff]*")


class Entry(NamedTuple):
    """`key` matches a map with its prediction: its file's stem, or its id in a file of many."""

    key: str
    file: Path
    map: Map | InputError


def _documents(text: str, path: Path) -> Iterator[Any]:
    """One map, a list of maps, or one a line."""
    decoder, at = json.JSONDecoder(), 0
    while (at := _SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, at = decoder.raw_decode(text, at)
        except RecursionError:
            raise InputError(f"{path} nests too deeply") from None
        except ValueError as error:
            raise InputError(f"{path} is not valid JSON: {error}") from error
        yield from value if isinstance(value, list) else [value]


def _in_file(path: Path, stem: str) -> Iterator[Entry]:
    parts, size = [], 0
    for line in lines(path):
        parts.append(line)
        if (size := size + len(line)) > LARGEST_FILE:
            raise InputError(f"{path} has over {LARGEST_FILE:,} characters: split it")
    text, named = "".join(parts), path.name.lower().removesuffix(".gz")
    if not named.endswith(JSON) and not re.match(r"\s*(\[\s*)?\{", text):
        yield Entry(stem, path, from_transcript(parts, str(path)))
        return
    if not (documents := list(_documents(text, path))):
        raise InputError(f"{path} holds no map")
    many = len(documents) > 1 or named.endswith(("jsonl", "ndjson"))
    for number, document in enumerate(documents, 1):
        own = document.get("id") if isinstance(document, dict) else None
        key = stem if not many else f"{stem}-{number}" if own is None else str(own)
        try:
            yield Entry(key, path, Map(document, f"{path}, map {key}" if many else str(path)))
        except InputError as error:
            yield Entry(key, path, error)


def entries(path: str | PathLike[str], transcripts: bool = True) -> Iterator[Entry]:
    """A malformed map does not hide the others."""
    root = Path(path)
    for file in files_in(root, (*JSON, ".txt") if transcripts else JSON):
        name = file.relative_to(root).as_posix() if root.is_dir() else file.name
        stem = re.sub(r"(?i)(\.\w+)?(\.gz)?$", "", name, count=1)
        try:
            yield from _in_file(file, stem)
        except InputError as error:
            yield Entry(stem, file, error)


def read_maps(path: str | PathLike[str]) -> dict[str, Map]:
    """The maps of a file or folder by name. Raises `InputError` for a malformed one."""
    found: dict[str, Map] = {}
    for key, _, one in entries(path, transcripts=not Path(path).is_dir()):
        if isinstance(one, InputError):
            raise one
        if found.setdefault(key, one) is not one:
            raise InputError(f"{path} has two maps named {key}")
    return found


def write_maps(maps: Iterable[Map], path: str | PathLike[str], one_a_line: bool = False) -> None:
    opener: Any = gzip.open if Path(path).suffix.lower() == ".gz" else open
    with (
        replacing(Path(path)) as scratch,
        opener(scratch, "wt", encoding="utf-8", errors="backslashreplace") as file,
    ):
        for one in maps:
            text = json.dumps(one.document, ensure_ascii=False, indent=None if one_a_line else 1)
            file.write(f"{text}\n")
