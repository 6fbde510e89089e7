"""What a command may write over."""

from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

from conceptagent import svg
from conceptagent.errors import InputError
from conceptagent.tables import lines


def has_mark(mark: str) -> Callable[[Path], bool]:
    """Whether a text file's first lines have the mark that a command leaves."""
    return lambda path: any(mark in line for line in islice(lines(path), 3))


def save_drawing(drawing: str, title: str, out: Path) -> None:
    replaceable(out, has_mark(svg.MARK))
    svg.save(drawing, title, out)


def replaceable(out: Path, opens: Callable[[Path], object], inputs: Iterable[Path] = ()) -> None:
    """Only a file of the same kind, and never an input."""
    if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise InputError(f"{out} is an input: name another output")
    try:
        ours = not out.exists() or (out.is_file() and (not out.stat().st_size or opens(out)))
    except InputError:
        ours = False
    if not ours:
        raise InputError(f"{out} exists and this command did not write it: name another output")
