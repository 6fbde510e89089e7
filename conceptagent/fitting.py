"""`conceptagent.train`: fits the reader to a user's labelled file."""

from conceptagent.errors import InputError
from conceptagent.labelled import labelled
from conceptagent.reader.labels import Labels, LabelSource
from conceptagent.reader.trained import Trained
from conceptagent.settings import File


def train(
    data: File,
    labels: LabelSource | None = None,
    column: str | None = None,
    label_column: str | None = None,
) -> Trained:
    """The labels are those in the file, or else `labels`, some of which may have no examples."""
    found = [(one.slot.contexts, one.concept) for one in labelled(data, column, label_column)]
    names = sorted({concept for _, concept in found})
    chosen = Labels.load(names if labels is None else labels)
    spelt = {name: chosen.match(name) or "" for name in names}
    if strays := [name for name in names if not spelt[name]]:
        raise InputError(
            f"{data} has concepts that are not among the labels: {', '.join(strays[:5])}"
        )
    return Trained(chosen, [(contexts, spelt[concept]) for contexts, concept in found])
