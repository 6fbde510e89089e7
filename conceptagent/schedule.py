"""How long a fine-tuning runs."""

from collections.abc import Callable
from dataclasses import dataclass

from conceptagent.errors import InputError

EPOCHS, MINUTES = 3, 38.0


@dataclass(frozen=True)
class Schedule:
    """`watch` is told the share done and the last loss."""

    epochs: int = EPOCHS
    minutes: float = MINUTES
    seed: int = 0
    watch: Callable[[float, float], None] = lambda done, loss: None

    def __post_init__(self) -> None:
        if not (1 <= self.epochs <= 1000 and self.minutes > 0):
            raise InputError("epochs must be from 1 to 1,000, and minutes above 0")
        if not 0 <= self.seed < 2**32:
            raise InputError("the seed must be from 0 to 4,294,967,295")
