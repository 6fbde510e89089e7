"""Reads typed mentions from FIGER's JSON, UFET's JSON and CoNLL columns."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, groupby
from pathlib import Path
from typing import Any, NamedTuple

from conceptagent.errors import InputError
from conceptagent.reader.concepts import hierarchy
from conceptagent.tables import Table, lines

_BOUNDARY = re.compile(r"([BIESLU])[-_](.+)", re.IGNORECASE)
_WHOLE_NAMES = {"PER": "person", "LOC": "location", "ORG": "organization", "MISC": "other"}
_WHOLE_NAMES |= {"GPE": "city, state or country", "WRITTENART": "written work"}
_FEWNERD = {"art", "building", "event", "location", "organization", "other", "person", "product"}


class Mention(NamedTuple):
    """`types` starts with the most specific."""

    left: str
    name: str
    right: str
    types: list[str]


def mentions(path: Path) -> Iterator[Mention]:
    table = Table(path)
    if table.format not in ("json", "jsonl"):
        yield from _conll(path)
        return
    for number, row in enumerate(table, 1):
        try:
            if row.error:
                raise InputError(f"{path}: {row.error}")
            yield from _from_json({name.lower(): value for name, value in row.cells.items()})
        except (LookupError, TypeError, AttributeError) as error:
            raise InputError(
                f"{path}, row {number} is neither FIGER's nor UFET's JSON: {error!r}"
            ) from error


def _from_json(row: dict[str, Any]) -> Iterator[Mention]:
    if "mention_span" in row:
        left, right = (" ".join(row[f"{side}_context_token"]) for side in ("left", "right"))
        yield Mention(left, row["mention_span"], right, _ranked(row["y_str"]))
        return
    # One layout counts tokens, and the other characters.
    text, join = (row["tokens"], " ".join) if "tokens" in row else (row["sent"], str.strip)
    for one in row.get("mentions", [row]):
        start, end = one["start"], one["end"]
        if not 0 <= start < end <= len(text):
            raise IndexError(f"the mention {start}:{end} is outside its sentence")
        yield Mention(
            join(text[:start]), join(text[start:end]), join(text[end:]), _ranked(one["labels"])
        )


def _ranked(labels: list[str]) -> list[str]:
    def depth(label: str) -> tuple[int, int]:
        return label.count("/"), len(
            hierarchy().lineages[hierarchy().headed(_readable(label)) or 0]
        )

    return list(dict.fromkeys(map(_readable, sorted(labels, key=depth, reverse=True))))


@lru_cache(maxsize=50_000)
def _readable(label: str) -> str:
    """`/person/artist` is `artist`, and `sportsteam` is `sports team`."""
    name = label.rpartition("/")[2].replace("_", " ")
    known = (alias for alias in hierarchy().aliases if alias.replace(" ", "") == name)
    return _WHOLE_NAMES.get(name.upper()) or next(known, name)


def _fine(tag: str) -> str:
    """Few-NERD's `person-other` is `other person`, and its `art-writtenart` is `written work`."""
    coarse, _, fine = tag.partition("-")
    if coarse not in _FEWNERD or not fine:
        return _readable(tag.replace("-", " "))
    return (
        f"other {coarse}"
        if fine == "other"
        else " or ".join(dict.fromkeys(map(_readable, fine.split("/"))))
    )


def _conll(path: Path) -> Iterator[Mention]:
    """The token is the first column and the tag the last, in IO, BIO, BIOES or BILOU."""
    rows = ((number, line.split()) for number, line in enumerate(lines(path), 1))
    for filled, group in groupby(rows, lambda row: bool(row[1]) and row[1][0] != "-DOCSTART-"):
        sentence = [
            row
            for row in group
            if filled and not (row[1][0] == "#" and len(row[1]) > 2 and row[1][-1] != "O")
        ]
        if short := next((number for number, cells in sentence if len(cells) < 2), None):
            raise InputError(f"{path}, line {short}: a CoNLL line needs a token and a tag")
        if numeric := next((number for number, cells in sentence if cells[-1].isdigit()), None):
            raise InputError(
                f"{path}, line {numeric}: the last column must be a tag's name, not a number"
            )
        tokens, start, current = [cells[0] for _, cells in sentence], 0, "O"
        for at, tag in enumerate(chain((cells[-1] for _, cells in sentence), "O")):
            edge, kind = found.groups() if (found := _BOUNDARY.fullmatch(tag)) else ("I", tag)
            if kind != current or edge.upper() in "BSU":
                if current.upper() != "O":
                    parts = (tokens[:start], tokens[start:at], tokens[at:])
                    left, name, right = map(" ".join, parts)
                    yield Mention(left, name, right, [_fine(current)])
                start, current = at, kind
