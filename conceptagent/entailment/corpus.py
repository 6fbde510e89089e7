"""Streams a corpus as chunks of passages."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from conceptagent.errors import InputError
from conceptagent.tables import TEXT_COLUMNS, Table, files_in, lines, plain_name

SUFFIXES = (".txt", ".text", ".md", ".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet")
LONGEST_PASSAGE = 4000
WRAPPED_FROM = 50  # A shorter line ends its passage, whatever its last sign.

_ENDED = re.compile(r"[.?!:][\"'”’)]*$")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff\ufeff]")


def _unwrapped(source: Iterable[str]) -> Iterator[str]:
    """Joins the lines of a sentence that was wrapped. Lines that each start with a capital and
    never reach a full stop are sentences of their own."""
    parts: list[str] = []
    for line in chain(map(str.strip, source), [""]):
        parts.append(line)
        if (ended := _ENDED.search(line[-8:])) or len(line) < WRAPPED_FROM or len(parts) == 200:
            listed = not ended and not any(part[:1].islower() for part in parts)
            yield from parts if listed else [" ".join(parts)]
            parts.clear()


def _texts(path: Path, column: str | None) -> Iterator[str]:
    table = Table(path, (column,) if column else TEXT_COLUMNS)
    prose = plain_name(path).endswith(SUFFIXES[:3]) and not column
    if table.format == "lines" or (prose and table.format == "csv"):
        yield from _unwrapped(lines(path))
        return
    seen, first = False, None
    for row in table:
        if row.error:
            raise InputError(f"{path}: {row.error}")
        first, seen = first or row, seen or row.column(*table.wanted) is not None
        if isinstance(row.get(*table.wanted), list | dict):
            raise InputError(f"{path}: a row's {row.column(*table.wanted)} is not one text")
        yield row.text(*table.wanted) or ""
    if first and not seen:
        raise InputError(table.lacks_column(", ".join(first.cells)))


def passages(path: Path, column: str | None = None) -> Iterator[str]:
    """A long text is cut at a full stop where there is one, since a parse's memory grows fast."""
    for file in files_in(path, SUFFIXES):
        for text in _texts(file, column):
            text, start = " ".join(_UNPRINTABLE.sub(" ", text).split()), 0
            while len(text) - start > LONGEST_PASSAGE:
                limit = start + LONGEST_PASSAGE
                cuts = (text.rfind(sign, start + 100, limit) + 1 for sign in (". ", " "))
                end = next(filter(None, cuts), limit)
                yield text[start:end].strip()
                start = end
            if text[start:]:
                yield text[start:].strip()


def chunks(source: Iterable[str], characters: int) -> Iterator[list[str]]:
    chunk, size = [], 0
    for passage in source:
        chunk.append(passage)
        if (size := size + len(passage)) >= characters:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
