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
_BLANK = f"{_SEPARATORS} \r\n"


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


def plain_name(path: Path) -> str:
    """The name whose suffix tells a file's kind."""
    return path.name.lower().removesuffix(".gz")


def files_in(path: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """A file itself, or a folder's files of these kinds, gzipped or not, less hidden ones."""
    if not path.is_dir():
        return [path]
    found = sorted(
        file
        for file in path.rglob("*")
        if plain_name(file).endswith(suffixes)
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
        and file.is_file()
    )
    if not found:
        raise InputError(f"{path} has no file that ends in {', '.join(suffixes)}")
    return found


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
        named = _BY_SUFFIX.get(Path(plain_name(self.path)).suffix)
        if named == "parquet" or (not named and self._start.startswith(b"PAR1\x15")):
            return "parquet"
        if named != "csv" and re.match(rb'\[\s*[{\]"]|\{\s*\n', self._start):
            return "json"
        if named in ("json", "jsonl") or (not named and re.match(rb'\{\s*"', self._start)):
            return "jsonl"
        header = self._header()
        return "csv" if named or (header and not (header.start and header.prose)) else "lines"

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

    def _header(self) -> "_Header | None":
        csv.field_size_limit(LONGEST_LINE)
        wanted, top = set(map(column_key, self.wanted)), list(islice(self._lines(), HEADER_WITHIN))
        found = [
            header
            for mark in _SEPARATORS
            for header in _headers(top, mark)
            if wanted & set(map(column_key, header.names))
        ]
        # A lone "Text" right above a wider header is a title. Samples are never headers.
        found.sort(key=lambda header: (header.start, -len(header.names)))
        for header in found[:1]:
            after = next((at for at in range(header.end, len(top)) if top[at].strip(_BLANK)), None)
            below = (other for other in found if other.start == after and other.names[1:])
            return next(below, header) if sum(map(bool, header.names)) == 1 else header
        return None

    def header(self) -> list[str] | None:
        """A CSV file's column names, if one of its first lines has a wanted one."""
        return (found := self._header()) and found.names

    def _csv(self) -> Iterator[Row]:
        if not self._start:
            return
        if not (header := self._header()):
            raise InputError(self.lacks_column(next(self._lines()).strip()))
        names = [
            f"{name}.{header.names[:at].count(name)}" if name in header.names[:at] else name
            for at, name in enumerate(header.names)
        ]
        if len(names) == 1:  # No separator can be seen, and none may cut the text.
            header = header._replace(mark="\0")
        for cells in _records(islice(self._lines(), header.end, None), header):
            if any(cell.strip(_BLANK) for cell in cells):
                cells, error = _fitted(cells, len(names), header.mark)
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


class _Header(NamedTuple):
    """It spans the lines from `start` to `end`. `prose` is `a, b` as people type it."""

    start: int
    end: int
    mark: str
    names: list[str]
    prose: bool


def _headers(top: list[str], mark: str) -> Iterator[_Header]:
    """The record that starts on each line."""
    for start in range(len(top)):
        reader = csv.reader(top[start:], delimiter=mark, skipinitialspace=True)
        names, end = next(reader), start + reader.line_num
        unquoted = re.sub('"[^"]*"', "", "".join(top[start:end]))
        if not re.search(r"\[entity\]|\[mask\]|<mask>", " ".join(names), re.IGNORECASE):
            yield _Header(start, end, mark, names, f"{mark} " in unquoted)


def _records(source: Iterator[str], header: _Header) -> Iterator[list[str]]:
    """A line with a stray quote is split as it stands, and swallows no other line."""
    again, taken, mark = deque[str](), list[str](), header.mark

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(source, ""):
            taken.append(line)
            yield line

    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=mark, strict=True, skipinitialspace=header.prose
            ):
                # Corpora do not quote their TSV, so whole rows between two quotes are rows.
                tabs = {line.count("\t") for line in taken} if taken[1:] else ()
                if mark == "\t" and tabs == {len(header.names) - 1}:
                    raise csv.Error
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
    return [*cells[: count - 1], mark.join(cells[count - 1 :])], error
