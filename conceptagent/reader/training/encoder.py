"""A BERT encoder that reads unpadded windows and runs its last layer at the slot alone."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel

from conceptagent.reader.window import TOKENS_A_SIDE, Window

POSITIONS = 2 * TOKENS_A_SIDE + 3


def _attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    if not query.requires_grad:
        return functional.scaled_dot_product_attention(query, key, value)
    # On windows this short, the fused kernel's backward pass costs more than all the products.
    with torch.autocast(query.device.type, enabled=False):
        scores = query.float() @ key.float().transpose(2, 3) / query.shape[3] ** 0.5
        attended: Tensor = scores.softmax(3) @ value.float()
    return attended.to(value.dtype)


class Layer(nn.Module):
    def __init__(self, source: Any) -> None:
        super().__init__()
        attention = source.attention.self
        self.heads: int = attention.num_attention_heads
        self.query, self.key, self.value = attention.query, attention.key, attention.value
        self.mix, self.mix_norm = source.attention.output.dense, source.attention.output.LayerNorm
        self.up = source.intermediate.dense
        self.down, self.down_norm = source.output.dense, source.output.LayerNorm

    def forward(self, tokens: Tensor, shapes: list[tuple[int, int]], only: Tensor | None) -> Tensor:
        """`tokens` holds groups of (rows, length) end to end; `only` picks one token a row."""
        asking = tokens if only is None else tokens[only]
        asked = shapes if only is None else [(rows, 1) for rows, _ in shapes]
        groups = zip(
            self._heads(self.query(asking), asked),
            self._heads(self.key(tokens), shapes),
            self._heads(self.value(tokens), shapes),
            strict=True,
        )
        attended = [_attend(*group).transpose(1, 2).flatten(2).flatten(0, 1) for group in groups]
        mixed = self.mix_norm(asking + self.mix(torch.cat(attended)))
        result: Tensor = self.down_norm(mixed + self.down(functional.gelu(self.up(mixed))))
        return result

    def _heads(self, flat: Tensor, shapes: list[tuple[int, int]]) -> list[Tensor]:
        parts = torch.split(flat, [rows * length for rows, length in shapes])
        return [
            part.view(*shape, self.heads, -1).transpose(1, 2)
            for part, shape in zip(parts, shapes, strict=True)
        ]


class Encoder(nn.Module):
    """Takes its weights from a hub model of the BERT or RoBERTa family."""

    def __init__(self, name: str) -> None:
        super().__init__()
        source = AutoModel.from_pretrained(name)
        embeddings = source.embeddings
        first = 2 if source.config.model_type == "roberta" else 0
        positions = embeddings.position_embeddings.weight[first : first + POSITIONS]
        self.width: int = source.config.hidden_size
        self.words = embeddings.word_embeddings.requires_grad_(False)
        self.positions = nn.Parameter(positions + embeddings.token_type_embeddings.weight[0])
        self.capital = nn.Parameter(torch.zeros(self.width))
        self.norm = embeddings.LayerNorm
        self.layers = nn.ModuleList(map(Layer, source.encoder.layer))

    def forward(self, groups: Sequence[Sequence[Window]]) -> Tensor:
        """The slot vector of every window. The windows of one group have one length."""
        flat = [window for group in groups for window in group]
        shapes = [(len(group), len(group[0].ids)) for group in groups]
        device = self.capital.device
        ids = torch.tensor([i for window in flat for i in window.ids], device=device)
        capitals = torch.tensor([c for window in flat for c in window.capitals], device=device)
        places = torch.cat([torch.arange(n, device=device).repeat(rows) for rows, n in shapes])
        slots = (places == 0).nonzero()[:, 0] + torch.tensor([w.slot for w in flat], device=device)
        tokens = self.words(ids) + functional.embedding(places, self.positions)
        hidden: Tensor = self.norm(tokens + capitals[:, None] * self.capital)
        for layer in self.layers:
            hidden = layer(hidden, shapes, slots if layer is self.layers[-1] else None)
        return hidden
