"""The three stages' heads over one encoder."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from conceptagent.dialogue.analysis import KINDS
from conceptagent.dialogue.inputs import TRANSITION_FEATURES, TURN_FEATURES, Features, Window
from conceptagent.dialogue.turns import Transition
from conceptagent.encoders import DEVICE

WIDTH = 256


def tensor(values: Sequence[Any], dtype: torch.dtype = torch.long) -> Tensor:
    return torch.tensor(values, dtype=dtype, device=DEVICE)


def turn_vectors(encoder: Any, window: Window) -> Tensor:
    """For each turn: its mask, the mean of its tokens, and its last token."""
    states = encoder(input_ids=tensor([window.tokens])).last_hidden_state[0].float()
    starts, stops = tensor(window.spans).T
    places = torch.arange(len(states), device=DEVICE)
    inside = ((places >= starts[:, None]) & (places < stops[:, None])).float()
    means = (inside @ states).float() / (stops - starts)[:, None]
    return torch.stack([states[starts], means, states[stops - 1]], 1)


class Heads(nn.Module):
    def __init__(self, size: int, turn_forces: int, transition_forces: int) -> None:
        super().__init__()
        self.norm = nn.Sequential(nn.LayerNorm(size), nn.Flatten(), nn.Dropout(0.1))
        self.turn = nn.Linear(3 * size + TURN_FEATURES, WIDTH)
        self.force = nn.Linear(WIDTH, turn_forces)
        self.first, self.second = nn.Linear(3 * size, WIDTH), nn.Linear(3 * size, WIDTH)
        self.shape = nn.Sequential(nn.Linear(TRANSITION_FEATURES, WIDTH), nn.GELU())
        self.pair = nn.Sequential(nn.Linear(4 * WIDTH, WIDTH), nn.GELU(), nn.Dropout(0.1))
        self.relation = nn.Linear(2 * WIDTH, len(KINDS))
        self.given = nn.Embedding(len(KINDS), 2 * WIDTH)
        self.link_force = nn.Sequential(
            nn.Linear(2 * WIDTH, 64), nn.GELU(), nn.Linear(64, transition_forces)
        )

    def illocutions(self, vectors: Tensor, features: Features, places: Sequence[int]) -> Tensor:
        """Stage 1."""
        known = tensor([features.of_turn(at) for at in places], torch.float32)
        hidden = self.turn(torch.cat([self.norm(vectors), 4 * known], 1))
        logits: Tensor = self.force(nn.functional.gelu(hidden))
        return logits.float()

    def pairs(
        self, vectors: Tensor, features: Features, transitions: Sequence[Transition], start: int = 0
    ) -> Tensor:
        ends = tensor([(one.first - start, one.second - start) for one in transitions])
        vectors = self.norm(vectors)
        a, b = self.first(vectors)[ends[:, 0]], self.second(vectors)[ends[:, 1]]
        shape = self.shape(tensor([features.of_transition(t) for t in transitions], torch.float32))
        return torch.cat([self.pair(torch.cat([a, b, a * b, shape], 1)), shape], 1)

    def relations(self, pairs: Tensor) -> Tensor:
        """Stage 2."""
        logits: Tensor = self.relation(pairs)
        return logits.float()

    def link_forces(self, pairs: Tensor, kinds: Tensor) -> Tensor:
        """Stage 3, given each pair's relation."""
        logits: Tensor = self.link_force(pairs + self.given(kinds))
        return logits.float()
