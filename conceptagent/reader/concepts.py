"""The concept hierarchy, and the way from a written name to its concept."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

MODEL = Path(__file__).parent / "model"
ROOT = 0

Floats = NDArray[np.float32]

_IRREGULAR = {"men": "man", "women": "woman", "children": "child", "bacteria": "bacterium"}
_PLURALS = (("s", ""), ("es", ""), ("ies", "y"), ("men", "man"), ("ves", "f"), ("ves", "fe"))
_AFTER_HEAD = re.compile(r" (?:of|in|for|from|with|that|which|who|such as|like|by|on|at) .*")


def plain(name: str) -> str:
    """`SportsTeam`, `sports_team` and `A sports team.` all give `sports team`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name).casefold()
    words = re.findall(r"[^\W_]+[+#]*", spaced)
    return " ".join(words[1:] if words[1:] and words[0] in ("a", "an", "the") else words)


def singulars(name: str) -> Iterator[str]:
    """The name, then each form that it would have were it a plural."""
    yield _IRREGULAR.get(name, name)
    yield from (name.removesuffix(end) + new for end, new in _PLURALS if name.endswith(end))


class Hierarchy:
    """Concepts are numbered, each after its parent. Number 0 is `entity`."""

    def __init__(self, text: str) -> None:
        self.names = ["entity"]
        self.aliases = {"entity": ROOT}
        self.lineages: list[tuple[int, ...]] = [()]
        for line in text.splitlines():
            if line and not line.startswith("#"):
                parent, children = line.split(": ")
                for child in children.split(", "):
                    self._add(child.split(" = "), self.aliases[parent])
        self._joined = {plain(name).replace(" ", ""): at for name, at in self.aliases.items()}

    def _add(self, names: list[str], parent: int) -> None:
        self.aliases.update(dict.fromkeys(names, len(self.names)))
        self.lineages.append((len(self.names), *self.lineages[parent]))
        self.names.append(names[0])

    def __len__(self) -> int:
        return len(self.names)

    def path(self, concept: int) -> list[str]:
        return [self.names[at] for at in self.lineages[concept]]

    def named(self, name: str) -> int | None:
        """The concept with this very name, in any letter case, spacing or number."""
        forms = singulars(plain(name).replace(" ", ""))
        return next((self._joined[form] for form in forms if form in self._joined), None)

    def headed(self, name: str) -> int | None:
        """The concept that a phrase ends in: `singer` for `famous jazz singer from Ohio`."""
        if (whole := self.named(name)) is not None:
            return whole
        words = _AFTER_HEAD.sub("", plain(name)).split()[-4:]
        endings = (self.named(" ".join(words[at:])) for at in range(len(words)))
        return next((concept for concept in endings if concept is not None), None)

    @cached_property
    def under(self) -> Floats:
        """`under[a, b]` is 1 where `a` is `b` or a kind of it. The root covers itself alone."""
        matrix = np.eye(len(self), dtype=np.float32)
        for concept, lineage in enumerate(self.lineages):
            matrix[concept, list(lineage)] = 1
        return matrix


@cache
def hierarchy() -> Hierarchy:
    return Hierarchy((MODEL / "concepts.txt").read_text(encoding="utf-8"))
