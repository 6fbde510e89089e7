"""Reads premises and hypotheses: plain rows, Levy/Holt, AbsPyramid and AbstractATOMIC."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from conceptagent.errors import InputError
from conceptagent.tables import HEADER_WITHIN, Row, Table, column_key, lines

LONGEST_TEXT, AT_ONCE = 20_000, 4096
TOO_LONG = "the pair is longer than the encoder's window"

_TRUTHS = dict.fromkeys(("true", "1", "1.0", "yes", "entailment"), True)
_TRUTHS |= dict.fromkeys(
    ("false", "0", "0.0", "no", "neutral", "contradiction", "not entailment"), False
)
_SECOND_COLUMNS = ("hypothesis", "concept", "tail", "sent_b")
_TRIPLE = re.compile(r"[^,]*,[^,]+,[^,]*")
_ATOMIC = {
    "xintent": "PersonX means",
    "xneed": "PersonX first had",
    "xattr": "PersonX seems",
    "xeffect": "as a result, PersonX",
    "xwant": "PersonX then wants",
    "xreact": "PersonX then feels",
    "oeffect": "as a result, another person",
    "owant": "others then want",
    "oreact": "others then feel",
}


class Pair(NamedTuple):
    premise: str
    hypothesis: str
    label: bool | None = None


def _from_triple(text: str) -> str:
    return " ".join(text.replace(",", " ").split())


def _levy_holt(path: Path) -> Iterator[Row] | None:
    """It has no header: the hypothesis, the premise, and True or False."""

    def records(mark: str) -> Iterator[list[str]]:
        cells = (next(csv.reader([line], delimiter=mark), []) for line in lines(path))
        return ([*filter(None, map(str.strip, own))] for own in cells)

    def whole(cells: list[str]) -> bool:
        return len(cells) == 3 and column_key(cells[2]) in _TRUTHS

    def rows(mark: str, start: int) -> Iterator[Row]:
        for number, cells in enumerate(records(mark), 1):
            if number > start and len(cells) == 3:
                texts = {"premise": _from_triple(cells[1]), "hypothesis": _from_triple(cells[0])}
                yield Row({**texts, "label": cells[2]})
            elif number > start and cells:
                error = f"line {number} is not a hypothesis, a premise and a label"
                yield Row({"raw": mark.join(cells)}, error=error)

    for mark in "\t;|,":
        top = [
            (at, own) for at, own in enumerate(islice(records(mark), HEADER_WITHIN)) if whole(own)
        ]
        if 2 * sum(all(map(_TRIPLE.fullmatch, own[:2])) for _, own in top) > len(top):
            return rows(mark, top[0][0])
    return None


def _has_header(table: Table) -> bool:
    """A row with a label is none: "tail" can be an argument too."""
    names = table.header()
    return names is not None and _TRUTHS.keys().isdisjoint(map(column_key, names))


def rows(path: str | PathLike[str]) -> Iterator[Row]:
    table = Table(path, _SECOND_COLUMNS)
    if table.format in ("csv", "lines") and not _has_header(table):
        if found := _levy_holt(table.path):
            return found
        raise InputError(f"{path} needs the columns premise and hypothesis, or Levy/Holt's layout")
    return iter(table)


def pair(row: Row) -> Pair:
    """Raises `InputError` for a row that has no pair. The label is None unless it is readable."""
    if row.error:
        raise InputError(row.error)
    premise, hypothesis = row.text("premise", "sent_a"), row.text("hypothesis", "sent_b")
    if premise is None and (event := row.text("event")) and (concept := row.text("concept")):
        before, opened, rest = event.partition("<")
        inside, closed, after = rest.partition(">")
        if not (opened and closed):
            raise InputError("the event has no <marked> part")
        premise, hypothesis = before + inside + after, before + concept + after
    elif premise is None and (tail := row.text("tail")):
        relation = row.text("relation") or ""
        premise, hypothesis = row.text("head"), f"{_ATOMIC.get(relation.lower(), relation)} {tail}"
    if not (premise and premise.strip() and hypothesis and hypothesis.strip()):
        raise InputError(
            f"the row needs a premise and a hypothesis, and has: {', '.join(row.cells)[:80]}"
        )
    if max(len(premise), len(hypothesis)) > LONGEST_TEXT:
        raise InputError(f"the row has a text of over {LONGEST_TEXT:,} characters")
    if row.column("head", "sent_a"):
        premise = premise.replace("[", "").replace("]", "")
    label = _TRUTHS.get(column_key(row.text("label", "gold_label", "entails") or ""))
    texts = (" ".join(t.encode(errors="replace").decode().split()) for t in (premise, hypothesis))
    return Pair(next(texts), next(texts), label)


def read_pairs(path: str | PathLike[str]) -> list[Pair]:
    """The labelled pairs of a file, in any of the formats."""
    found = []
    for number, row in enumerate(rows(path), 1):
        try:
            found.append(pair(row))
            if found[-1].label is None:
                raise InputError("it needs a label: true or 1 for an entailment, else false or 0")
        except InputError as error:
            raise InputError(f"{path}, row {number}: {error}") from error
    if not found:
        raise InputError(f"{path} has no pairs")
    return found


class Judge(Protocol):
    """A scorer, or a graph."""

    def score_many(self, pairs: Iterable[Sequence[Any]]) -> Sequence[float | None]: ...


def scored(source: Iterator[Row], judge: Judge) -> Iterator[tuple[Row, float | None, str | None]]:
    """Each row with its score, or else with why it has none."""
    while block := list(islice(source, AT_ONCE)):
        found, errors = dict[int, Pair](), dict[int, str]()
        for at, row in enumerate(block):
            try:
                found[at] = pair(row)
            except InputError as error:
                errors[at] = str(error)
        scores = dict(zip(found, judge.score_many(found.values()), strict=True))
        for at, row in enumerate(block):
            score = scores.get(at)
            yield row, score, errors.get(at, TOO_LONG) if score is None else None
