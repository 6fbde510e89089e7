"""Few-NERD's rows, split by sentence into a part to learn from and a part to tune on."""

import gzip
import json
import random
import zlib
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from conceptagent.reader.window import Context

TUNING_SHARE = 8  # One sentence in eight.


class Named(NamedTuple):
    context: Context
    entity: str
    label: str

    @property
    def sentence(self) -> str:
        return self.context.left + self.entity + self.context.right

    @property
    def for_tuning(self) -> bool:
        return zlib.crc32(self.sentence.encode()) % TUNING_SHARE == 0


def read(path: Path) -> list[Named]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    return [
        Named(
            Context(*row["sentence"].split("[entity]", 1)), row["entity"], row["reference concept"]
        )
        for row in rows
    ]


def split(natural: Path, skewed: Path) -> tuple[list[Named], list[Named]]:
    """Rows to learn from, and rows in the natural mix to tune on.

    The skewed file tops each label up to about five times its natural count.
    """
    rows, extra = read(natural), read(skewed)
    tuning = [row for row in rows if row.for_tuning]
    held = {row.sentence for row in tuning}
    learning = [row for row in rows if not row.for_tuning]
    room = {label: max(1200, 4 * n) for label, n in Counter(row.label for row in rows).items()}
    random.Random(0).shuffle(extra)
    for row in extra:
        if room[row.label] and row.sentence not in held:
            room[row.label] -= 1
            learning.append(row)
    return learning, tuning
