"""Looks words up in WordNet's own database files, which are sorted, without loading them."""

import mmap
import os
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from conceptagent.errors import InputError
from conceptagent.store import cache_folder

FILES = ("index.noun", "data.noun", "noun.exc", "index.verb", "data.verb", "verb.exc")
SYSTEM_FOLDER = Path("/usr/share/wordnet")
TOP = "thing"  # WordNet's "entity".
ANIMAL, GROUP, PLACE, NATURE, PERSON, QUANTITY, TIME = (
    5,
    14,
    15,
    17,
    18,
    23,
    28,
)  # Its lexicographers' files.
CHAINS_A_SENSE = 3

Chain = tuple[str, ...]


class Sense(NamedTuple):
    topic: int
    words: list[str]
    pointers: list[tuple[str, int]]

    def linked(self, *signs: str) -> list[int]:
        return [target for sign, target in self.pointers if sign in signs]


def folder() -> Path | None:
    named = os.environ.get("CONCEPTAGENT_WORDNET")
    places = [Path(named)] if named else [cache_folder() / "wordnet", SYSTEM_FOLDER]
    return next((one for one in places if all((one / name).is_file() for name in FILES)), None)


class WordNet:
    def __init__(self, place: Path) -> None:
        self._files = {}
        for name in FILES:
            with (place / name).open("rb") as file:
                self._files[name] = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self.numbers = lru_cache(200_000)(self._numbers)
        self.sense, self.chains = cache(self._sense), cache(self._chains)

    def _line(self, name: str, at: int) -> bytes:
        data = self._files[name]
        return data[data.rfind(b"\n", 0, at) + 1 : data.find(b"\n", at)]

    def _entry(self, name: str, word: str) -> list[str]:
        key = word.lower().replace(" ", "_").encode(errors="replace") + b" "
        size = len(self._files[name])
        at = bisect_left(range(size), key, key=lambda at: self._line(name, at))
        line = self._line(name, min(at, size - 1))
        return line.decode().split() if word.strip() and line.startswith(key) else []

    def _numbers(self, word: str, part: str = "noun") -> list[int]:
        """A word's senses, the commonest first."""
        fields = self._entry(f"index.{part}", word)
        return [int(number) for number in fields[-int(fields[2]) :]] if fields else []

    def _sense(self, number: int, part: str = "noun") -> Sense:
        fields = self._line(f"data.{part}", number).decode().split()
        end = 4 + 2 * int(fields[3], 16)
        pointers = (fields[at : at + 3] for at in range(end + 1, end + 1 + 4 * int(fields[end]), 4))
        return Sense(
            int(fields[1]),
            [word.replace("_", " ") for word in fields[4:end:2]],
            [(sign, int(target)) for sign, target, kind in pointers if kind == part[0]],
        )

    def _chains(self, number: int) -> list[Chain]:
        """From a noun sense up to the top. A concept goes by its sense's first word."""
        sense = self.sense(number)
        above = [chain for parent in sense.linked("@", "@i") for chain in self.chains(parent)]
        name = sense.words[0].lower()
        chains = [chain if name in chain else (name, *chain) for chain in above]
        return chains[:CHAINS_A_SENSE] or [(TOP,)]

    def nouns(self, word: str) -> list[int]:
        """A name gets only the senses that are written with a capital, and a noun the others."""
        every, name = self.numbers(word), word != word.lower()
        own = [
            number
            for number in every
            if any(
                spelt.lower() == word.lower() and name != (spelt == spelt.lower())
                for spelt in self.sense(number).words
            )
        ]
        return own if name else own or every

    def topic(self, word: str) -> int | None:
        return next((self.sense(number).topic for number in self.nouns(word)), None)

    def irregular(self, word: str, part: str) -> list[str]:
        return self._entry(f"{part}.exc", word)[1:]


def bases(word: str, part: str, lexicon: WordNet) -> Iterator[str]:
    """What an inflected noun or verb might be a form of."""
    yield from lexicon.irregular(word, part)
    endings = [("s", ""), ("es", ""), ("ies", "y"), ("men", "man")]
    if part == "verb":
        endings += [("ed", "e"), ("ed", ""), ("ied", "y"), ("ing", "e"), ("ing", "")]
    yield from (word.removesuffix(end) + base for end, base in endings if word.endswith(end))


_opened = cache(WordNet)


def wordnet() -> WordNet:
    if not (place := folder()):
        raise InputError("WordNet is not installed. Run: conceptagent graph setup")
    return _opened(place)
