"""Reads rows from JSONL, JSON, CSV, TSV, plain lines and Parquet, one at a time."""

import csv
import gzip
import io
import json
import re
import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import IO, Any, NamedTuple

from conceptagent.errors import InputError, needs, one_line, reading

TEXT_COLUMNS = ("sentence", "text")
LONGEST_LINE = 32_000_000
HEADER_WITHIN = 30

_BY_SUFFIX = {".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv", ".tsv": "csv", ".tab": "csv"}
_BY_SUFFIX |= {".json": "json", ".parquet": "parquet"}
_SEPARATORS = ",\t;|"


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """Column names match in any letter case, with spaces or underscores."""
    return " ".join(name.casefold().replace("_", " ").replace("\ufeff", "").split())


class Row(NamedTuple):
    """`raw` is a JSONL row's own line. A row with an `error` keeps what could be read."""

    cells: dict[str, Any]
    raw: str | None = None
    error: str | None = None

    def column(self, *names: str) -> str | None:
        """The row's spelling of the first of `names` that it has."""
        for name in names:
            if name in self.cells:
                return name
            for own in self.cells:
                if column_key(own) == column_key(name):
                    return own
        return None

    def get(self, *names: str) -> Any:
        column = self.column(*names)
        return None if column is None else self.cells[column]

    def text(self, *names: str) -> str | None:
        value = self.get(*names)
        return None if value is None or value != value else str(value)  # NaN is missing.


def open_bytes(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    return gzip.open(path) if zipped else path.open("rb")  # type: ignore[return-value]


def lines(path: Path, name: object = None) -> Iterator[str]:
    """The lines of a UTF-8 file, gzipped or not, with their endings."""
    with reading(name or path), io.TextIOWrapper(open_bytes(path), "utf-8-sig", newline="") as file:
        try:
            while line := file.readline(LONGEST_LINE):
                if len(line) == LONGEST_LINE:
                    raise InputError(
                        f"{name or path} has a line of over {LONGEST_LINE:,} characters"
                    )
                yield line
        except zlib.error as error:
            raise InputError(f"{name or path} is a damaged gzip file") from error


class Table:
    """A file of rows. Its header is the first line that names one of the `wanted` columns."""

    def __init__(
        self, path: str | PathLike[str], wanted: Sequence[str] = TEXT_COLUMNS, name: str = ""
    ) -> None:
        self.path, self.wanted, self.name = Path(path), wanted, name or str(path)
        with reading(self.name), open_bytes(self.path) as file:
            self._start = file.read(4096).removeprefix(b"\xef\xbb\xbf").lstrip()
        self.format = self._format()

    def _format(self) -> str:
        named = _BY_SUFFIX.get(Path(self.path.name.lower().removesuffix(".gz")).suffix)
        if named == "parquet" or (not named and self._start.startswith(b"PAR1\x15")):
            return "parquet"
        if named != "csv" and re.match(rb'\[\s*[{\]"]|\{\s*\n', self._start):
            return "json"
        if named in ("json", "jsonl") or (not named and re.match(rb'\{\s*"', self._start)):
            return "jsonl"
        header = self._header()
        return "csv" if named or (header and (header[0] == 0 or len(header[2]) > 1)) else "lines"

    def __iter__(self) -> Iterator[Row]:
        readers = {"jsonl": self._jsonl, "json": self._json, "csv": self._csv}
        return (readers | {"lines": self._plain, "parquet": self._parquet})[self.format]()

    def _lines(self) -> Iterator[str]:
        return lines(self.path, self.name)

    def _plain(self) -> Iterator[Row]:
        return (Row({"text": line.rstrip("\r\n")}) for line in self._lines() if line.strip())

    def _jsonl(self) -> Iterator[Row]:
        for number, line in enumerate(self._lines(), 1):
            if line := line.strip().lstrip("\ufeff"):
                try:
                    value = json.loads(line)
                except (ValueError, RecursionError) as error:
                    reason = getattr(error, "msg", "it is too deep or too long")
                    yield Row({"raw": line}, error=f"line {number} is not JSON: {reason}")
                else:
                    yield Row(value, line) if isinstance(value, dict) else _bare(value)

    def _json(self) -> Iterator[Row]:
        import ijson

        prefix = "item" if self._start.startswith(b"[") else ""
        with reading(self.name), open_bytes(self.path) as file:
            file.seek(3 if file.read(3) == b"\xef\xbb\xbf" else 0)
            try:
                for value in ijson.items(_shallow(ijson.parse(file, multiple_values=True)), prefix):
                    yield Row(value) if isinstance(value, dict) else _bare(value)
            except (ijson.JSONError, RecursionError) as error:
                raise InputError(
                    f"{self.name} is not valid JSON: {one_line(error, 120)}"
                ) from error

    def _parquet(self) -> Iterator[Row]:
        for batch in self.batches():
            yield from map(Row, batch.to_pylist())

    def batches(self) -> Iterator[Any]:
        """A Parquet file's record batches."""
        with needs("parquet"):
            from pyarrow import ArrowException, parquet
        try:
            yield from parquet.ParquetFile(self.path, pre_buffer=False).iter_batches(2048)
        except (ArrowException, OSError) as error:
            raise InputError(f"{self.name} is not a Parquet file: {one_line(error)}") from error

    def _header(self) -> tuple[int, str, list[str]] | None:
        """The header's line number, separator and names."""
        csv.field_size_limit(LONGEST_LINE)
        wanted, found = {column_key(name) for name in self.wanted}, []
        for number, line in enumerate(islice(self._lines(), HEADER_WITHIN)):
            splits = [
                (mark, next(csv.reader([line], delimiter=mark, skipinitialspace=True), []))
                for mark in _SEPARATORS
            ]
            named = [split for split in splits if wanted & set(map(column_key, split[1]))]
            if named and not re.search(r"\[entity\]|\[mask\]|<mask>", line, re.IGNORECASE):
                found.append((number, *max(named, key=lambda split: len(split[1]))))
                if sum(map(bool, found[-1][2])) > 1 or number:
                    return found[-1]
            elif found and line.strip(f"{_SEPARATORS} \r\n"):
                break
        return found[0] if found else None

    def _csv(self) -> Iterator[Row]:
        if not self._start:
            return
        if not (header := self._header()):
            raise InputError(self.lacks_column(next(self._lines()).strip()))
        number, mark, names = header
        names = [
            f"{n}.{names[:at].count(n)}" if n in names[:at] else n for at, n in enumerate(names)
        ]
        body = islice(self._lines(), number, None)
        padded = f"{mark} " in next(body)  # `a, b` as people type it
        for cells in _records(body, mark, padded):
            if any(map(str.strip, cells)):
                cells, error = _fitted(cells, len(names), mark)
                yield Row(dict(zip(names, cells, strict=True)), error=error)

    def lacks_column(self, seen: str) -> str:
        hint = ", or name it with --column" if self.wanted == TEXT_COLUMNS else ""
        wanted = " or ".join(self.wanted)
        return f"{self.name} has no {wanted} column (it has: {seen[:120]}): add one{hint}"


def _bare(value: Any) -> Row:
    return Row(
        {"text": value}, error=None if isinstance(value, str) else "the row is not an object"
    )


def _shallow(events: Iterator[tuple[str, str, Any]]) -> Iterator[tuple[str, str, Any]]:
    depth = 0
    for event in events:
        depth += event[1].startswith("start") - event[1].startswith("end")
        if depth > 200:
            raise RecursionError("it nests over 200 deep")
        yield event


def _records(source: Iterator[str], mark: str, padded: bool) -> Iterator[list[str]]:
    """CSV records. A line with a stray quote is split as it stands, and swallows no other line."""
    again, taken = deque[str](), list[str]()

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(source, ""):
            taken.append(line)
            yield line

    while True:
        try:
            for cells in csv.reader(feed(), delimiter=mark, strict=True, skipinitialspace=padded):
                taken.clear()
                yield cells
            return
        except csv.Error:
            again.extendleft(reversed(taken[1:]))
            cells = taken[0].rstrip("\r\n").split(mark)
            taken.clear()
            yield cells


def _fitted(cells: list[str], count: int, mark: str) -> tuple[list[str], str | None]:
    """Pads a short row. A long row keeps its surplus in its last cell."""
    if len(cells) == count:
        return cells, None
    if not any(map(str.strip, cells[count:])):
        return (cells + [""] * count)[:count], None
    error = f"the row has {len(cells)} cells and the header {count}: quote cells that hold {mark!r}"
    return [*cells[: count - 1], mark.join(cells[count - 1 :])], error if count > 1 else None
