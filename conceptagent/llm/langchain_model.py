"""Any LangChain chat model."""

import os
from functools import cached_property
from typing import Any
from uuid import uuid4

from conceptagent.errors import InputError, needs, one_line
from conceptagent.llm.chat import SAMPLING_TEMPERATURE, Reply, Request
from conceptagent.llm.faults import is_loopback, sorted_fault
from conceptagent.store import digest

_ADDRESSES = ("base_url", "openai_api_base", "anthropic_api_url", "endpoint_url")
_IDENTITY = ("model", "model_name", "model_id", "deployment_name", "temperature", "responses")


def named(model: str, base_url: str | None, timeout: float, key_name: str) -> "LangChainModel":
    """`PROVIDER:NAME`, through `init_chat_model`."""
    with needs("langchain"):
        from langchain.chat_models import init_chat_model
    options: dict[str, Any] = {"timeout": timeout, "max_retries": 0}
    if base_url:
        options |= {
            "base_url": base_url,
            "api_key": os.environ.get(key_name, "no-key"),
        }
    try:
        return LangChainModel(init_chat_model(model, **options))
    except Exception as error:  # Each provider has its own errors for a missing package or key.
        raise InputError(f"cannot set up {model}: {one_line(error)}") from error


class LangChainModel:
    def __init__(self, model: Any) -> None:
        self._model = model
        address = next(filter(None, (getattr(model, name, None) for name in _ADDRESSES)), "")
        ollama = getattr(getattr(getattr(model, "_client", None), "_client", None), "base_url", "")
        self._address = str(address or ollama)
        # Only an address shows that a model is remote; one without stays off Wikipedia.
        keyed = any("key" in name for name in getattr(model, "lc_secrets", ()))
        self.remote = not is_loopback(self._address) if self._address else keyed
        self.name = f"langchain:{type(model).__name__}:{self._identity[:16]}"

    @cached_property
    def _identity(self) -> str:
        own = [getattr(self._model, name, None) for name in _IDENTITY]
        params = getattr(self._model, "_identifying_params", None)
        # A model that says nothing of itself must not share cached replies with another.
        return digest(own, params, self._address) if any(own) or params else uuid4().hex

    def complete(self, request: Request) -> Reply:
        model = self._model
        if request.draw and getattr(model, "temperature", None) == 0:  # Draws must differ.
            model = model.model_copy(update={"temperature": SAMPLING_TEMPERATURE})
        try:
            message = model.invoke([(m["role"], m["content"]) for m in request.messages])
        except Exception as error:
            raise sorted_fault(error) from error
        usage = getattr(message, "usage_metadata", None) or {}
        text = str(getattr(message, "text", message))
        return Reply(text, usage.get("input_tokens", 0), usage.get("output_tokens", 0))
