"""The teacher's head, fitted on frozen vectors, and the loss that the student shares."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from conceptagent.reader.concepts import hierarchy
from conceptagent.reader.training.features import DEVICE
from conceptagent.reader.training.rows import LABELS, NO_LABEL, Row

HIDDEN = 768
BATCH = 512


class Output(NamedTuple):
    hidden: Tensor
    concepts: Tensor
    labels: Tensor


class Head(nn.Module):
    """From a slot vector to scores for every concept and every Few-NERD label."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Linear(width, HIDDEN)
        self.concepts = nn.Linear(HIDDEN, len(hierarchy()))
        self.labels = nn.Linear(HIDDEN, len(LABELS))

    def forward(self, vectors: Tensor, dropout: float = 0.0) -> Output:
        hidden = self.first(functional.dropout(vectors, dropout))
        active = functional.dropout(functional.gelu(hidden), dropout)
        return Output(hidden.float(), self.concepts(active).float(), self.labels(active).float())


class Truth:
    """What the rows say of their slots, as a loss."""

    def __init__(self, rows: Sequence[Row], natural: Sequence[str]) -> None:
        padded = [[*row.concepts.items(), *[(0, 0.0)] * (6 - len(row.concepts))] for row in rows]
        pairs = torch.tensor(padded, device=DEVICE)
        self.concepts, self.shares = pairs[..., 0].long(), pairs[..., 1]
        self.exact = torch.tensor([row.exact for row in rows], device=DEVICE)
        self.labels = torch.tensor([row.label for row in rows], device=DEVICE)
        self.covers = torch.from_numpy(hierarchy().under).T.contiguous().to(DEVICE)
        # The rows' mix of labels is skewed. The loss takes the skew, and the head stays natural.
        wanted = torch.tensor([natural.count(label) for label in LABELS], device=DEVICE)
        self.skew = (torch.bincount(self.labels[self.labels != NO_LABEL]) / wanted).log()

    def loss(self, output: Output, at: Tensor) -> Tensor:
        logs, concepts = output.concepts.log_softmax(1), self.concepts[at]
        within = ((self.covers[concepts] * logs.exp()[:, None]).sum(2) + 1e-9).log()
        both = torch.lerp(within, logs.gather(1, concepts), self.exact[at, None])
        labelled = functional.cross_entropy(
            output.labels + self.skew, self.labels[at], ignore_index=NO_LABEL, reduction="sum"
        )
        return (labelled - (both * self.shares[at]).sum()) / len(at)


class _Inherit(nn.Module):
    """A concept's weights are its own plus its ancestors', so a rare one starts near its kin."""

    def __init__(self) -> None:
        super().__init__()
        self.under = torch.from_numpy(hierarchy().under).to(DEVICE)

    def forward(self, own: Tensor) -> Tensor:
        return self.under @ own


def taught(vectors: Tensor, rows: Sequence[Row], truth: Truth, epochs: int = 7) -> Head:
    """A head fitted to standardised teacher vectors."""
    head = Head(vectors.shape[1]).to(DEVICE)
    nn.init.zeros_(head.concepts.weight)
    nn.utils.parametrize.register_parametrization(head.concepts, "weight", _Inherit())
    pool = torch.arange(len(rows)).repeat_interleave(torch.tensor([row.repeats for row in rows]))
    batches = [at for _ in range(epochs) for at in pool[torch.randperm(len(pool))].split(BATCH)]
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, len(batches), pct_start=0.1)
    for at in batches:
        with torch.autocast(DEVICE, torch.bfloat16):
            output = head(vectors[at].to(DEVICE, torch.bfloat16), dropout=0.25)
        optimiser.zero_grad()
        torch.autograd.backward(truth.loss(output, at))
        optimiser.step()
        schedule.step()
    nn.utils.parametrize.remove_parametrizations(head.concepts, "weight")
    return head.requires_grad_(False)
