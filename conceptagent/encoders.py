"""Loads, runs and fine-tunes a hub encoder."""

import logging
import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import torch
import transformers

from conceptagent.errors import InputError, Stopped, one_line
from conceptagent.schedule import Schedule

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# Where the processor has bfloat16 it is four times faster than float32, and elsewhere slower.
HALF = (
    torch.cuda.is_bf16_supported(including_emulation=False)
    if DEVICE == "cuda"
    else any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
)
HEAD_RATE, WARM_UP = 1e-3, 0.06

T = TypeVar("T")


def load(source: object, kind: str = "AutoModel", **options: Any) -> tuple[Any, Any]:
    """A model and its tokenizer. A control token that a text spells out stays text."""
    transformers.utils.logging.disable_progress_bar()
    transformers.utils.logging.set_verbosity_error()
    try:
        config = transformers.AutoConfig.from_pretrained(str(source), trust_remote_code=False)
        config.attention_probs_dropout_prob = 0.0  # It takes a third of a step's time on a CPU.
        config.update(options)
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            str(source), split_special_tokens=True, trust_remote_code=False
        )
        model = getattr(transformers, kind).from_pretrained(
            str(source),
            config=config,
            dtype=torch.float32,
            use_safetensors=True,
            ignore_mismatched_sizes=bool(options),
        )
    except Exception as error:  # The hub, safetensors and tokenizers each raise their own kinds.
        raise Stopped(f"cannot load the encoder {source}: {one_line(error)}") from error
    return model.to(DEVICE), tokenizer


def window(model: Any, tokenizer: Any, most: int) -> int:
    """How many tokens fit, up to `most`."""
    positions = getattr(model.config, "max_position_embeddings", most + 2) - 2
    return int(min(most, positions, tokenizer.model_max_length))


def for_inference(model: Any) -> Any:
    """Casts the weights once, not at each call."""
    for module in model.modules():
        if HALF and isinstance(module, torch.nn.Linear):
            module.to(torch.bfloat16)
    return model.eval()


@contextmanager
def running(learning: bool = False) -> Iterator[None]:
    with torch.inference_mode(not learning), torch.autocast(DEVICE, torch.bfloat16, HALF):
        yield


def _freeze_lower(encoder: Any) -> None:
    """The word embeddings and, in a deep encoder, all that lies under a third of its layers."""
    encoder.get_input_embeddings().requires_grad_(False)
    stacks = [one for one in encoder.modules() if isinstance(one, torch.nn.ModuleList)]
    if len(stacks) == 1 and len(stacks[0]) >= 12:
        stacks[0][: len(stacks[0]) // 3].requires_grad_(False)
        for name, weights in encoder.named_parameters():
            if "embeddings" in name:
                weights.requires_grad_(False)


def fine_tune(
    encoder: Any,
    head: Any,
    batches: Callable[[int, random.Random], Sequence[T]],
    loss: Callable[[T], Any],
    schedule: Schedule,
    rate: float,
) -> None:
    """`batches` gives an epoch's batches. The rate falls to zero by the last one or by the time
    limit, whichever comes first, so a slow machine gets a finished model too."""
    chance = random.Random(schedule.seed)
    planned = [batch for epoch in range(schedule.epochs) for batch in batches(epoch, chance)]
    if not planned:
        raise InputError("there is nothing to learn from")
    _freeze_lower(encoder)
    groups = [
        {"params": [one for one in part.parameters() if one.requires_grad], "peak": peak}
        for part, peak in ((encoder, rate), (head, HEAD_RATE))
        if part is not None
    ]
    optimizer = torch.optim.AdamW(groups, fused=True)
    weights = [one for group in optimizer.param_groups for one in group["params"]]
    encoder.train()
    started = time.monotonic()
    for step, batch in enumerate(planned):
        late = (time.monotonic() - started) / (60 * schedule.minutes)
        # A slow start may be caught up, and must not change what a seed gives.
        done = max((step + 0.5) / len(planned), late if late > 0.1 else 0)
        if done >= 1:
            logging.getLogger("conceptagent").warning(
                "The time limit ended training after %d of %d steps. --minutes raises it.",
                step,
                len(planned),
            )
            break
        for group in optimizer.param_groups:
            group["lr"] = group["peak"] * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
        with running(learning=True):
            value = loss(batch)
        value.backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.watch(done, value.item())
    encoder.eval()


def shuffled_batches(
    items: Sequence[T], size: int, length: Callable[[T], int], chance: random.Random
) -> list[list[T]]:
    """Items of like length go together, which saves padding."""
    ordered = sorted(items, key=lambda item: length(item) * chance.uniform(0.9, 1.1))
    batches = [ordered[at : at + size] for at in range(0, len(ordered), size)]
    chance.shuffle(batches)
    return batches
