"""Reads files of samples whose concepts are known, for `eval`, `train` and `cases build`."""

import json
import re
from collections.abc import Iterator
from os import PathLike
from typing import NamedTuple

from conceptagent.errors import InputError
from conceptagent.sample import SLOT, Sample, Slot, blanked, slot_at, slots
from conceptagent.tables import TEXT_COLUMNS, Row, Table

PREFIX = "conceptagent_"
LABEL_COLUMNS = ("reference concept", f"{PREFIX}concept", "concept", "label", "type")


class Labelled(NamedTuple):
    slot: Slot
    concept: str
    row: Row


def sample_of(row: Row, columns: tuple[str, ...] = TEXT_COLUMNS) -> Sample:
    if row.error:
        raise InputError(row.error)
    return Sample(row.get(*columns), row.text("entity"))


def labelled(
    path: str | PathLike[str],
    column: str | None = None,
    label_column: str | None = None,
    skip_blank: bool = True,
) -> Iterator[Labelled]:
    """A batch's output is such a file. Its unanswered rows have a blank concept."""
    table = Table(path, (column,) if column else TEXT_COLUMNS)
    names, found = (label_column,) if label_column else LABEL_COLUMNS, False
    spellings: dict[str, str] = {}
    for number, row in enumerate(table, 1):
        try:
            if not row.error and not found:
                _check_columns(table, row, names)
            pairs = _pairs(row, tuple(table.wanted), names)
            if not pairs and not skip_blank:
                raise InputError("it has no reference concept")
        except InputError as error:
            raise InputError(f"{path}, row {number}: {error}") from error
        for slot, concept in pairs:
            found = True
            yield Labelled(slot, spellings.setdefault(concept.casefold(), concept), row)
    if not found:
        raise InputError(f"{path} has no labelled rows")


def _check_columns(table: Table, row: Row, names: tuple[str, ...]) -> None:
    seen = ", ".join(row.cells)
    if row.column(*table.wanted) is None and "raw" not in row.cells:
        raise InputError(table.lacks_column(seen))
    rivals = [column for name in names[1:4] if (column := row.column(name))]
    if rivals[1:] and row.column(names[0]) is None:
        raise InputError(f"{' or '.join(rivals)} may hold the concepts: choose with --label-column")
    if row.column(*names) is None:
        raise InputError(f"no {' or '.join(names)} column (it has: {seen}): use --label-column")


def _pairs(row: Row, columns: tuple[str, ...], names: tuple[str, ...]) -> list[tuple[Slot, str]]:
    concept = " ".join((row.text(*names) or "").split())
    if not concept and not row.error:
        return []
    sample = sample_of(row, columns)
    if answers := row.get(f"{PREFIX}slots", "slots"):
        try:
            answers = json.loads(answers) if isinstance(answers, str) else answers
            text = re.sub("^'(?=[=+@-])", "", sample.text)  # The guard that CSV output adds.
            hidden = (one["offsets"] for one in answers if one["slot"] == SLOT)
            text = blanked(text, [(a, b) for spans in hidden for a, b in spans])
            return [
                (slot_at(text, [(a, b) for a, b in one["offsets"]]), one["concept"])
                for one in answers
                if one["concept"]
            ]
        except (ValueError, LookupError, TypeError):
            pass  # The user's own column of that name.
    return [(slots(sample)[0], concept)]
