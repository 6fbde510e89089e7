"""A user's label set: its file, and its spellings."""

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
            return cls(source)
        if not isinstance(source, str | PathLike):
            return cls(dict.fromkeys(map(str, source), ""))
        with reading(source):
            lines = Path(source).read_text(encoding="utf-8-sig").splitlines()
        found: dict[str, dict[str, tuple[str, str, str]]] = {}
        for line in lines:
            line = _unquoted(_BULLET.sub("", line.strip().rstrip(",;")))
            name, *rest = (_unquoted(part) for part in _DESCRIBED.split(line, maxsplit=1))
            heading = name.endswith(":") or (not found and name.casefold() == "labels")
            if name and not heading and not name.startswith("# "):
                entry = (line, name, "".join(rest))
                found.setdefault(name.casefold(), {}).setdefault(line.casefold(), entry)
        # "person - actor" beside "person - athlete" are two labels, not one described twice.
        return cls(
            dict(
                (name, text) if len(alike) == 1 else (line, "")
                for alike in found.values()
                for line, name, text in alike.values()
            )
        )

    def match(self, text: str) -> str | None:
        """The label that `text` spells, in any letter case, spacing or number."""
        if text in self.described:
            return text
        return next((self._spellings[key] for key in _keys(text) if key in self._spellings), None)


def _keys(name: str) -> list[str]:
    return [plain(name) or name, *singulars(plain(name).replace(" ", "") or name)]


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1].replace('""', '"') if re.fullmatch('"([^"]|"")*"', text) else text
