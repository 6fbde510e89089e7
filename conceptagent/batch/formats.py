"""Writes a row and its result as a line of JSONL or CSV."""

import base64
import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from conceptagent.labelled import PREFIX
from conceptagent.tables import Row, column_key

_FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)([eE][+-]?\d+)?%?|[+-]")


def _plain(value: object) -> object:
    """A decimal that a float would round keeps its digits as text."""
    if isinstance(value, Decimal) and Decimal(repr(float(value))) == value:
        return float(value)
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


_strict = json.JSONEncoder(
    ensure_ascii=False, default=_plain, check_circular=False, allow_nan=False
)


def as_json(value: object) -> str:
    try:
        return _strict.encode(value)
    except ValueError:  # JSON has no NaN.
        return _strict.encode(
            json.loads(json.dumps(value, default=_plain), parse_constant=lambda _: None)
        )


def our_names(fields: Sequence[str], columns: Sequence[str]) -> dict[str, str]:
    """On a clash with a column of the user's, ours takes a prefix."""
    taken, names = set(map(column_key, columns)), {}
    for field in fields:
        names[field] = field
        while column_key(names[field]) in taken:
            names[field] = PREFIX + names[field]
    return names


def jsonl_line(row: Row, answer: Mapping[str, Any]) -> str:
    """A JSONL row keeps its own bytes, so that 1.10 stays 1.10."""
    if row.raw and row.cells:
        return f"{row.raw[:-1]}, {as_json(answer)[1:]}\n"
    return as_json({**row.cells, **answer}) + "\n"


def as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    return (
        ""
        if value is None
        else as_json(value)
        if isinstance(value, list | dict | bool)
        else str(value)
    )


class CsvLines:
    def __init__(self, columns: Sequence[str], separator: str) -> None:
        self._columns, self._buffer = columns, io.StringIO()
        self._writer = csv.writer(self._buffer, delimiter=separator)

    def header(self) -> str:
        return self._line(self._columns)

    def __call__(self, row: Row, answer: Mapping[str, Any]) -> str:
        cells = {**row.cells, **answer}
        return self._line([as_text(cells.get(column)) for column in self._columns])

    def _line(self, cells: Sequence[str]) -> str:
        """A leading apostrophe makes a spreadsheet take a would-be formula as text."""
        self._buffer.seek(0)
        self._buffer.truncate()
        self._writer.writerow(
            [
                f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
                for cell in cells
            ]
        )
        return self._buffer.getvalue()
