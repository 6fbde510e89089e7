"""A user's label set: its file, and its spellings."""

import csv
import re
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

from conceptagent.errors import InputError, reading
from conceptagent.reader.concepts import plain, singulars

MOST_LABELS = 20_000
MOST_CHARACTERS = 1000

LabelSource = str | PathLike[str] | Iterable[str] | Mapping[str, str]

_DESCRIBED = re.compile(r"\t+|: +| +[-\u2013\u2014] +")
_HEADER = re.compile(r"(?:labels?|names?|concepts?)([,;\t]) ?description|labels?", re.IGNORECASE)
_BULLET = re.compile(r"^(?:[-*\u2022]|\d+[.)]) +")


class Labels:
    """Names in the user's own spelling, each with a description that may be empty."""

    def __init__(self, described: Mapping[str, str]) -> None:
        if len(described) < 2:
            raise InputError("a label set needs at least two labels, one a line")
        if len(described) > MOST_LABELS:
            raise InputError(f"a label set holds at most {MOST_LABELS:,} labels")
        if any(len(name) + len(text) > MOST_CHARACTERS for name, text in described.items()):
            raise InputError(
                f"a label and its description take at most {MOST_CHARACTERS:,} letters"
            )
        self.described = dict(described)
        self.names = list(described)
        self._spellings = {key: name for name in reversed(self.names) for key in _keys(name)}
        self._spellings |= {plain(name) or name: name for name in reversed(self.names)}

    @classmethod
    def load(cls, source: LabelSource) -> "Labels":
        if isinstance(source, Mapping):
            return cls({str(name): text or "" for name, text in source.items()})
        if not isinstance(source, str | PathLike):
            return cls(dict.fromkeys(map(str, source), ""))
        with reading(source):
            text = Path(source).read_text(encoding="utf-8-sig")
        if re.match(r'\s*[\[{]\s*"', text):
            raise InputError(f"{source} is JSON: write one label a line")
        return cls(_parsed(text))

    def match(self, text: str) -> str | None:
        """The label that `text` spells, in any letter case, spacing or number."""
        if text in self.described:
            return text
        return next((self._spellings[key] for key in _keys(text) if key in self._spellings), None)


def _parsed(text: str) -> dict[str, str]:
    stripped = (_unquoted(_BULLET.sub("", line.strip().rstrip(",;"))) for line in text.splitlines())
    lines = [line for line in stripped if line and not line.startswith("# ")]
    pairs = [_split(line) for line in lines]
    for at, line in enumerate(lines[:2]):
        if header := _HEADER.fullmatch(line):
            lines = lines[at + 1 :]
            rows = csv.reader(lines, delimiter=header[1] or "\t", skipinitialspace=True)
            pairs = (
                [(name, " ".join(rest)) for name, *rest in rows] if header[1] else pairs[at + 1 :]
            )
            break
    # "Types:" is a heading, unless it stands among labels that have descriptions.
    among = any(description for _, description in pairs)
    kept = {
        line.casefold(): (line, name.removesuffix(":"), description)
        for at, (line, (name, description)) in reversed(
            [*enumerate(zip(lines, pairs, strict=True))]
        )
        if not line.endswith(":") or (among and at)
    }
    entries = [*reversed(kept.values())]
    if len({name.casefold() for _, name, _ in entries}) < len(entries):
        return {line: "" for line, _, _ in entries}  # "person - actor", "person - athlete"
    return {name: description for _, name, description in entries}


def _split(line: str) -> tuple[str, str]:
    name, *rest = map(_unquoted, _DESCRIBED.split(line, maxsplit=1))
    return name, "".join(rest)


def _keys(name: str) -> list[str]:
    return [plain(name) or name, *singulars(plain(name).replace(" ", "") or name)]


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1].replace('""', '"') if re.fullmatch('"([^"]|"")*"', text) else text
