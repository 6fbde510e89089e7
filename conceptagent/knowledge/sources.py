"""From `--knowledge` to a source."""

from os import PathLike
from pathlib import Path

from conceptagent.errors import InputError
from conceptagent.knowledge.pages import Source


def source(knowledge: str | PathLike[str], cache: bool) -> Source | None:
    if knowledge == "none":
        return None
    if knowledge == "wikipedia":
        from conceptagent.knowledge.online import Online

        return Online(cache)
    if not (path := Path(knowledge)).is_file():
        raise InputError(f"--knowledge is wikipedia, none or a file, and {path} is not a file")
    if path.suffix.lower() == ".zim":
        from conceptagent.knowledge.zim import Zim

        return Zim(path)
    from conceptagent.knowledge.listed import Listed

    return Listed(path)
