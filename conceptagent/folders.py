"""A trained model's folder. A JSON manifest says what it holds, and in which format."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from conceptagent.errors import InputError, reading

MANIFEST = "conceptagent.json"


class Folder(NamedTuple):
    kind: str
    version: int
    command: str

    def manifest(self, path: Path) -> dict[str, Any]:
        found = None
        if (path / MANIFEST).is_file():
            with reading(path / MANIFEST):
                text = (path / MANIFEST).read_text(encoding="utf-8")
            try:
                found = json.loads(text)
            except ValueError as error:
                raise InputError(f"{path / MANIFEST} is damaged: {error}") from error
        if not isinstance(found, dict) or found.get("kind") != self.kind:
            raise InputError(f"{path} is not a {self.kind}: make one with `{self.command}`")
        if found.get("version") != self.version:
            raise InputError(f"{path} is from a later release: upgrade conceptagent")
        if missing := [name for name in found.get("files", ()) if not (path / name).is_file()]:
            raise InputError(f"{path} is damaged: it lacks {missing[0]}")
        return found

    def check_free(self, path: Path) -> None:
        """Run before training. Only a folder of the same kind may be written over."""
        if path.exists() and (path.is_file() or any(path.glob("[!.]*"))):
            try:
                self.manifest(path)
            except InputError:
                raise InputError(
                    f"{path} exists and is not a {self.kind}: name another output"
                ) from None
        path.absolute().parent.mkdir(parents=True, exist_ok=True)

    @contextmanager
    def writing(self, path: Path, **fields: Any) -> Iterator[Path]:
        """A scratch folder whose files move into `path` once all are whole."""
        self.check_free(path)
        path.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=path, prefix=".") as name:
            scratch = Path(name)
            yield scratch
            files = sorted(file.name for file in scratch.iterdir())
            manifest = {"kind": self.kind, "version": self.version, "files": files, **fields}
            (scratch / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")
            mode = (scratch / MANIFEST).stat().st_mode
            for file in [*scratch.iterdir()]:
                file.chmod(mode)  # safetensors lets only the owner read.
                file.replace(path / file.name)


PARSER = Folder("dialogue parser", 1, "conceptagent dialogue train")
SCORER = Folder("scorer", 1, "conceptagent graph train")
TAGGER = Folder("simplifying tagger", 1, "conceptagent graph distill")
