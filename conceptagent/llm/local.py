"""A transformers model in this process, with decoding held to the step's format."""

import json
import threading
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from conceptagent.errors import CallFailed, Stopped, needs, one_line
from conceptagent.llm.chat import SAMPLING_TEMPERATURE, Reply, Request

KEPT_PROMPTS = 6


class LocalModel:
    remote = False

    def __init__(self, source: str) -> None:
        self.name, self._source = f"local:{source}", source
        self._lock = threading.Lock()
        self._kept: dict[str, _Decoder] = {}

    @cached_property
    def _loaded(self) -> tuple[Any, Any, Any]:
        """The model, its tokenizer, and which tokens would end a JSON string."""
        with needs("torch"):
            import torch
            import transformers
        transformers.utils.logging.disable_progress_bar()
        try:
            tokenizer: Any = transformers.AutoTokenizer.from_pretrained(self._source)
            model: Any = transformers.AutoModelForCausalLM.from_pretrained(
                self._source, dtype="auto", use_safetensors=True
            )
        except (OSError, ValueError) as error:
            raise Stopped(f"cannot load {self.name}: {one_line(error)}") from error
        if not tokenizer.chat_template:
            raise Stopped(f"{self.name} has no chat template: name an instruction-tuned model")
        texts = tokenizer.batch_decode([[token] for token in range(len(tokenizer))])
        ends = torch.ones(
            max(model.config.get_text_config().vocab_size, len(texts)), dtype=torch.bool
        )
        ends[: len(texts)] = torch.tensor(['"' in text or "\n" in text for text in texts])
        ends[tokenizer.all_special_ids] = True
        return model.to("cuda" if torch.cuda.is_available() else "cpu").eval(), tokenizer, ends

    def complete(self, request: Request) -> Reply:
        with self._lock:
            model, tokenizer, ends = self._loaded
            messages = [
                {**m, "content": _defused(m["content"], tokenizer)} for m in request.messages
            ]
            if "System role not supported" in str(tokenizer.chat_template):
                messages[1]["content"] = f"{messages[0]['content']}\n\n{messages[1]['content']}"
                del messages[0]
            text = tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True
            )
            prompt = tokenizer.encode(text, add_special_tokens=False)
            if len(prompt) + 256 > getattr(model.config, "max_position_embeddings", 1 << 30):
                raise CallFailed(f"the prompt's {len(prompt)} tokens do not fit the model's window")
            # One decoder for each kind of prompt keeps the states of its unchanging start.
            kind = request.messages[0]["content"]
            decoder = self._kept.pop(kind, None) or _Decoder(model, tokenizer, ends)
            fields = decoder.fill(prompt, request.schema["properties"], request.draw)
            self._kept = {**dict(list(self._kept.items())[1 - KEPT_PROMPTS :]), kind: decoder}
            return Reply(json.dumps(fields), len(prompt), len(decoder.tokens) - len(prompt))


def _defused(text: str, tokenizer: Any) -> str:
    """A control token that a user's text spells out must stay text."""
    for token in tokenizer.added_tokens_decoder.values():
        if token.special:
            text = text.replace(token.content, f"{token.content[0]} {token.content[1:]}")
    return text


class _Decoder:
    """Writes the JSON's punctuation and keys itself, and lets the model write the values."""

    def __init__(self, model: Any, tokenizer: Any, ends: Any) -> None:
        self._model, self._tokenizer, self._ends = model, tokenizer, ends
        self.tokens: list[int] = []
        self._states: Any = None
        self._read = 0
        self._pick: Callable[[Any], Any] = lambda scores: scores.argmax()

    def fill(self, prompt: list[int], fields: Mapping[str, Any], draw: int) -> dict[str, str]:
        import torch

        self._start(prompt)
        dice = torch.Generator().manual_seed(draw)
        self._pick = lambda scores: (
            torch.multinomial((scores / SAMPLING_TEMPERATURE).softmax(0), 1, generator=dice)
            if draw
            else scores.argmax()
        )
        values: dict[str, str] = {}
        with torch.inference_mode():
            for name, field in fields.items():
                self.tokens += self._encode(('", ' if values else "{") + f'"{name}": "')
                closed = "enum" in field
                values[name] = self._one_of(field["enum"]) if closed else self._free(field)
        return values

    def _start(self, prompt: list[int]) -> None:
        pairs = zip(self.tokens[: self._read], prompt, strict=False)
        shared = next((at for at, (old, new) in enumerate(pairs) if old != new), 0)
        if shared and not any(self._states.is_sliding):
            self._states.crop(shared - self._read)
        else:
            self._states, shared = None, 0
        self.tokens, self._read = list(prompt), shared

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False))

    def _scores(self) -> Any:
        import torch

        unread = torch.tensor([self.tokens[self._read :]], device=self._model.device)
        out = self._model(unread, cache=self._states, use_cache=True, logits_to_keep=1)
        self._states, self._read = out.cache, len(self.tokens)
        return out.logits[0, -1].float().cpu()

    def _free(self, field: Mapping[str, Any]) -> str:
        start, text = len(self.tokens), ""
        while len(text) < field["maxLength"] and len(self.tokens) - start < field["maxLength"]:
            scores = self._scores()
            if not text:
                scores[self._ends[: len(scores)]] = float("-inf")
            token = int(self._pick(scores))
            if self._ends[token]:
                break
            self.tokens.append(token)
            text = str(self._tokenizer.decode(self.tokens[start:]))
        return text.strip()

    def _one_of(self, choices: list[str]) -> str:
        spelt = {c: self._encode(json.dumps(c)[1:-1]) + self._encode('",') for c in choices}
        left, at = list(choices), 0
        while len(left) > 1 and all(at < len(spelt[choice]) for choice in left):
            allowed = sorted({spelt[choice][at] for choice in left})
            token = allowed[0]
            if len(allowed) > 1:
                scores = self._scores()
                # Any token that closes the string is a vote for the choice that ends here.
                closing = scores[self._ends[: len(scores)]].logsumexp(0)
                scores[self._ends[: len(scores)]] = closing
                token = allowed[int(self._pick(scores[allowed]))]
            left, at = [choice for choice in left if spelt[choice][at] == token], at + 1
            self.tokens.append(token)
        self.tokens += spelt[left[0]][at : -len(self._encode('",'))]
        return left[0]
