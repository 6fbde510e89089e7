"""Groups samples into the blocks that the reader takes at once."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

from conceptagent.errors import InputError
from conceptagent.labelled import sample_of
from conceptagent.sample import Sample
from conceptagent.tables import Row

ROWS = 512
CHARACTERS = 8_000_000

T = TypeVar("T")
Item = Sample | InputError  # A row that could not be read goes through as its error.


def item(value: object) -> Item:
    if isinstance(value, Sample | InputError):
        return value
    if isinstance(value, Mapping):
        return sample_of(Row({str(name): cell for name, cell in value.items()}))
    return Sample(value if isinstance(value, str) else "")


def size(one: Item) -> int:
    return len(one.text) if isinstance(one, Sample) and isinstance(one.text, str) else 0


def blocks(values: Iterable[T], measure: Callable[[T], int]) -> Iterator[list[T]]:
    """Their edges depend on the input alone, so a resumed cascade sends the same rows on."""
    block, characters = list[T](), 0
    for value in values:
        block.append(value)
        characters += measure(value)
        if len(block) == ROWS or characters >= CHARACTERS:
            yield block
            block, characters = [], 0
    if block:
        yield block
