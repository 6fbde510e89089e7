"""A reader fitted to a user's examples, and its file."""

import json
import zipfile
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np

from conceptagent.errors import InputError, reading
from conceptagent.reader import linear
from conceptagent.reader.anchors import Anchored
from conceptagent.reader.concepts import Floats
from conceptagent.reader.labels import Labels
from conceptagent.reader.network import network
from conceptagent.reader.reading import Doubles, Reading, softmax
from conceptagent.reader.window import Context
from conceptagent.store import replacing

FORMAT, VERSION = "conceptagent-reader", 1
TRUST = 0.8  # The weight of the untrained scores, which the examples then correct.
MOST_CELLS = 200_000_000

Example = tuple[Sequence[Context], str]


class Trained(Anchored):
    """The file keeps the masked examples, so a release with another encoder can fit it anew."""

    def __init__(
        self, labels: Labels, examples: Sequence[Example], weights: Floats | None = None
    ) -> None:
        super().__init__(labels)
        self.examples = examples
        self._weights = self._fit() if weights is None else weights

    def _start(self, found: Reading) -> Doubles:
        return TRUST * np.log(super().shares(found) + 0.02 / len(self.labels.names))

    def _fit(self) -> Floats:
        if len(self.examples) * len(self.labels.names) > MOST_CELLS:
            raise InputError(f"examples times labels may be at most {MOST_CELLS:,}: use fewer")
        rows, start = [], []
        for at in range(0, len(self.examples), 2048):
            found = Reading([contexts for contexts, _ in self.examples[at : at + 2048]])
            rows.append(linear.features(found))
            start.append(self._start(found).astype(np.float32))
        numbers = {name: at for at, name in enumerate(self.labels.names)}
        classes = np.array([numbers[label] for _, label in self.examples])
        return linear.fit(np.vstack(rows), classes, np.vstack(start))

    def shares(self, reading: Reading) -> Doubles:
        rows = linear.features(reading).astype(np.float64)
        return softmax(self._start(reading) + rows @ self._weights)

    def save(self, path: str | PathLike[str]) -> None:
        header = {"format": FORMAT, "version": VERSION, "encoder": network().fingerprint}
        header |= {"labels": self.labels.described, "examples": self.examples}
        with replacing(Path(path)) as scratch, scratch.open("wb") as file:
            text = np.frombuffer(json.dumps(header).encode(), np.uint8)
            np.savez_compressed(file, header=text, weights=self._weights)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Trained":
        try:
            with reading(path), np.load(path, allow_pickle=False) as stored:
                header, weights = json.loads(stored["header"].tobytes()), stored["weights"]
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
            raise InputError(f"{path} is not a reader that `conceptagent train` wrote") from error
        if header["version"] > VERSION:
            raise InputError(f"{path} comes from a newer conceptagent: upgrade to open it")
        examples = [
            ([Context(*pair) for pair in pairs], name) for pairs, name in header["examples"]
        ]
        current = header["encoder"] == network().fingerprint
        return cls(Labels(header["labels"]), examples, weights if current else None)
