"""What a command may write over."""

from collections.abc import Callable, Iterable
from pathlib import Path

from conceptagent.errors import InputError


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
