"""A file that grows row by row, and a record beside it of how much is whole."""

import json
import os
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from conceptagent.errors import InputError, Stopped
from conceptagent.store import cache_folder, digest, replacing

VERSION = 1
SAVE_EVERY = 0.5  # Seconds. Rows after the last save are solved again, from the cache.


class Record(BaseModel):
    """`size` and `check` cover the bytes of `rows` rows. `packed` has Parquet files' digests."""

    format: str = "conceptagent-job"
    version: int = VERSION
    job: dict[str, Any]
    rows: int = 0
    errors: int = 0
    size: int = 0
    check: int = 0
    running: bool = False
    finished: bool = False
    packed: list[str] = []


class Journal:
    def __init__(self, file: IO[bytes], record: Record, path: Path) -> None:
        self._file, self.record, self._path = file, record, path
        self._saved = time.monotonic()

    def write(self, text: str, rows: int = 1, errors: int = 0) -> None:
        data = text.encode(errors="backslashreplace")
        self._file.write(data)
        record = self.record
        # One update, so that an interrupt cannot count a row without its bytes.
        vars(record).update(
            rows=record.rows + rows,
            errors=record.errors + errors,
            size=record.size + len(data),
            check=zlib.crc32(data, record.check),
        )
        if time.monotonic() - self._saved > SAVE_EVERY:
            self.save()

    def save(self) -> None:
        self._file.flush()
        os.fsync(self._file.fileno())
        _store(self.record, self._path)
        self._saved = time.monotonic()


def _store(record: Record, path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_text(record.model_dump_json() + "\n", encoding="utf-8")


def record_path(out: Path) -> Path:
    return out.with_name(f"{out.name}.job")


@contextmanager
def writing(out: Path) -> Iterator[None]:
    """Keeps a second run away, and turns a full disk into a clean stop."""
    lock = FileLock(cache_folder() / f"job-{digest(out.resolve())[:24]}.lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"another run is writing {out}") from None
    try:
        yield
    except OSError as error:
        raise Stopped(f"cannot write {out}: {error.strerror or error}") from error
    finally:
        lock.release()


def stored_record(out: Path, job: Mapping[str, object], restart: bool) -> Record | None:
    """The record of this same job. Refuses a file from any other job or program."""
    path = record_path(out)
    try:
        record = Record.model_validate_json(path.read_bytes()) if path.exists() else None
    except ValidationError:
        raise InputError(f"{path} is in the way: conceptagent did not write it") from None
    if record is None:
        if out.exists() and (out.is_dir() or out.stat().st_size):
            raise InputError(f"{out} exists and conceptagent did not write it: name another output")
        return None
    if record.version > VERSION:
        raise InputError(f"{out} comes from a newer conceptagent: upgrade to go on with it")
    wanted = json.loads(json.dumps(job))
    changed = [name for name in wanted | record.job if wanted.get(name) != record.job.get(name)]
    if changed and not restart and (record.rows and (out.exists() or part_path(out).exists())):
        raise InputError(
            f"{out} holds results of another {', '.join(changed)}: "
            "name another output, or add --restart"
        )
    return record


def part_path(out: Path) -> Path:
    return out.with_name(f"{out.name}.part")


def intact(path: Path, record: Record) -> bool:
    """Whether the file starts with the recorded bytes, and any more may be an unfinished run's."""
    check, left = 0, record.size
    with path.open("rb") as file:
        while left and (data := file.read(min(left, 1 << 20))):
            check, left = zlib.crc32(data, check), left - len(data)
        more = file.readline(1 << 26)
    torn = record.running or (record.size > 0 and not more.endswith(b"\n"))
    return not left and check == record.check and (not more or (torn and not record.finished))


@contextmanager
def journal(out: Path, target: Path, job: Mapping[str, object], restart: bool) -> Iterator[Journal]:
    """Opens `target`, which is `out` or its part file, where its last whole row ends."""
    record = stored_record(out, job, restart)
    if record and target.exists() and target.stat().st_size and not intact(target, record):
        raise InputError(f"{target} was changed after conceptagent wrote it: name another output")
    if restart or not (record and record.rows and target.exists() and target.stat().st_size):
        record = Record(job=dict(job), packed=record.packed if record else [])
    record.running = True
    _store(record, record_path(out))
    with target.open("ab") as file:
        file.truncate(record.size)
        opened = Journal(file, record, record_path(out))
        try:
            yield opened
        finally:
            file.truncate(record.size)
            record.running = False
            opened.save()
