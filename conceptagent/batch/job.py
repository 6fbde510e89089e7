"""One batch: the input's rows, through an agent, into the output."""

import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

from conceptagent import blocks
from conceptagent.agent import Agent, Block
from conceptagent.batch import formats, journal
from conceptagent.batch.survey import survey
from conceptagent.errors import InputError
from conceptagent.labelled import sample_of
from conceptagent.result import FIELDS, TRACE_FIELDS, Result
from conceptagent.store import file_digest, replacing
from conceptagent.tables import Row, Table

T = TypeVar("T")
Solver = Callable[[Iterable[Block], bool], Generator[Result, None, None]]
Line = Callable[[Row, Mapping[str, Any]], str]
Watcher = Callable[[int, Result], None]

MOST_HELD = 1000

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_SUFFIXES = (".jsonl", ".ndjson", ".parquet", *_SEPARATORS)


def solved(
    pairs: Iterable[tuple[T, blocks.Item]], done: int, agent: Agent, solver: Solver, trace: bool
) -> Generator[tuple[T, Result], None, None]:
    """Each value after the first `done`, with its item's result."""
    waiting = deque[tuple[T, bool]]()

    def unsolved() -> Iterator[Block]:
        for block in blocks.blocks(enumerate(pairs), lambda entry: blocks.size(entry[1][1])):
            if block[-1][0] >= done:
                # The cascade ranks a whole block, and gets the rows that are done from the cache.
                kept = [entry for entry in block if entry[0] >= done or agent.method == "cascade"]
                waiting.extend((value, at >= done) for at, (value, _) in kept)
                yield [item for _, (_, item) in kept]

    with closing(solver(unsolved(), trace)) as results:
        # Failed calls may be the start of an outage. Should the run stop, they are tried again.
        held: list[tuple[T, Result]] = []
        for result in results:
            value, new = waiting.popleft()
            held += [(value, result)] * new
            failed = result.error and result.sentence and not result.unsure
            mended = len(held) == 1 or result.usage.calls or len(held) > MOST_HELD
            if mended and not failed:
                yield from held
                held = []
        yield from held


class Batch:
    """Checks the input when it is made. `out` is None for JSONL on standard output."""

    def __init__(self, agent: Agent, table: Table, out: Path | None, trace: bool) -> None:
        self._suffix = out.suffix.lower() if out else ".jsonl"
        if self._suffix not in _SUFFIXES:
            raise InputError(f"the output's name must end in .jsonl, .csv, .tsv or .parquet: {out}")
        if out and out.exists() and out.samefile(table.path):
            raise InputError(f"{out} is the input: name another output")
        self._agent, self._table, self._out, self._trace = agent, table, out, trace
        self.survey = survey(table)
        fields = [*FIELDS, *TRACE_FIELDS * trace, *["slots"] * bool(agent.slot)]
        self._names = formats.our_names(fields, list(self.survey.columns))
        self._job = {"input": file_digest(table.path), "column": table.wanted, "trace": trace}
        self._job |= agent.fingerprint()

    def run(self, watch: Watcher, solver: Solver | None = None, restart: bool = False) -> int:
        """Returns how many rows have an error, in earlier runs too."""
        solver = solver or self._agent.solve_blocks
        if self._out is None:
            errors = 0
            for text, failed in self._lines(formats.jsonl_line, 0, solver, watch):
                sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
                errors += failed
            return errors
        with journal.writing(self._out):
            if self._suffix == ".parquet":
                return self._to_parquet(self._out, solver, watch, restart)
            with journal.journal(self._out, self._out, self._job, restart) as opened:
                return self._fill(opened, self._line(opened), solver, watch)

    def _line(self, opened: journal.Journal) -> Line:
        if self._suffix not in _SEPARATORS:
            return formats.jsonl_line
        lines = formats.CsvLines(
            [*self.survey.columns, *self._names.values()], _SEPARATORS[self._suffix]
        )
        if not opened.record.size:
            opened.write(lines.header(), rows=0)
        return lines

    def _fill(self, opened: journal.Journal, line: Line, solver: Solver, watch: Watcher) -> int:
        if not opened.record.finished:
            with closing(self._lines(line, opened.record.rows, solver, watch)) as lines:
                for text, failed in lines:
                    opened.write(text, errors=failed)
            opened.record.finished = True
        return opened.record.errors

    def _lines(
        self, line: Line, done: int, solver: Solver, watch: Watcher
    ) -> Generator[tuple[str, bool], None, None]:
        columns = tuple(self._table.wanted)
        pairs = (
            (row, InputError(row.error) if row.error else sample_of(row, columns))
            for row in self._table
        )
        with closing(solved(pairs, done, self._agent, solver, self._trace)) as results:
            for count, (row, result) in enumerate(results, done + 1):
                answer = {self._names[field]: value for field, value in result.to_dict().items()}
                yield line(row, answer), result.error is not None
                watch(count, result)

    def _to_parquet(self, out: Path, solver: Solver, watch: Watcher, restart: bool) -> int:
        """Parquet cannot grow row by row, so results gather in a part file until the run ends."""
        from conceptagent.batch.parquet import pack

        part, record = journal.part_path(out), journal.stored_record(out, self._job, restart)
        if record and out.exists() and out.stat().st_size:
            if file_digest(out) not in record.packed:
                raise InputError(
                    f"{out} was changed after conceptagent wrote it: name another output"
                )
            if record.finished and record.rows and not restart and not part.exists():
                return record.errors
        with journal.journal(out, part, self._job, restart) as opened:
            try:
                errors = self._fill(
                    opened, lambda _, answer: formats.as_json(answer) + "\n", solver, watch
                )
            finally:
                opened.save()
                with replacing(out) as scratch:
                    pack(self._table, self.survey, part, self._names, scratch)
                    opened.record.packed = [*opened.record.packed[-3:], file_digest(scratch)]
                    opened.save()
        part.unlink()
        return errors
