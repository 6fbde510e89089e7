"""OpenAI, and servers that speak its protocol."""

import os
import re
from functools import cached_property
from typing import TYPE_CHECKING, Any

from conceptagent.errors import Stopped
from conceptagent.llm.chat import KEY, SAMPLING_TEMPERATURE, PassingFault, Reply, Request
from conceptagent.llm.faults import is_loopback, sorted_fault

if TYPE_CHECKING:
    from openai import OpenAI

CAP = 1024
_OPTIONAL = {
    "temperature": "temperature",
    "max_tokens": "max_tokens",
    "response_format": "response_format|schema|grammar|structured output",
}


def client(base_url: str | None, timeout: float, key_name: str = KEY) -> "OpenAI":
    """Another server gets its own key, and nothing that belongs to the OpenAI account."""
    key = os.environ.get(key_name if base_url else "OPENAI_API_KEY", "").strip()
    if not key and not base_url:
        raise Stopped("set OPENAI_API_KEY, or name a compatible server with --base-url")
    import openai

    made = openai.OpenAI(
        api_key=key or "no-key",
        base_url=base_url or "https://api.openai.com/v1",
        timeout=openai.Timeout(timeout, connect=min(timeout, 10)),
        max_retries=0,
        # A proxy would take a loopback request off the machine.
        http_client=openai.DefaultHttpxClient(trust_env=not is_loopback(base_url or "")),
    )
    if base_url:
        made.organization = made.project = None
        made._custom_headers = {}  # Read from OPENAI_CUSTOM_HEADERS.
    return made


class OpenAIModel:
    """Learns from a server's refusals which optional parameters to leave out."""

    def __init__(self, model: str, base_url: str | None, timeout: float, key_name: str) -> None:
        self.name = f"openai:{model}@{(base_url or '').rstrip('/')}"
        self.remote = not is_loopback(base_url or "")
        self._model, self._connection = model, (base_url, timeout, key_name)
        # OpenAI's cap counts hidden reasoning too, and its models stop by themselves.
        self._left_out = set() if base_url else {"max_tokens"}

    @cached_property
    def _client(self) -> "OpenAI":
        return client(*self._connection)

    def complete(self, request: Request) -> Reply:
        import openai

        wanted = {"name": "step", "strict": True, "schema": request.schema}
        optional = {
            "temperature": SAMPLING_TEMPERATURE if request.draw else 0,
            "max_tokens": CAP,
            "response_format": {"type": "json_schema", "json_schema": wanted},
        }
        sent = {name: value for name, value in optional.items() if name not in self._left_out}
        body = {"model": self._model, "messages": request.messages, **sent}
        try:
            # `post` skips the SDK's walk over typed parameters, which costs more than the call.
            answer = self._client.post("/chat/completions", body=body, cast_to=object)
        except openai.APIError as error:
            refused = {name for name in sent if re.search(_OPTIONAL[name], str(error), re.I)}
            if refused and getattr(error, "status_code", None) in (400, 422, 500, 501):
                self._left_out |= refused
                return self.complete(request)
            raise sorted_fault(error, self._client.api_key) from None
        except ValueError as error:
            raise PassingFault("the server's reply is not JSON") from error
        reply, cut = _reply(answer)
        if cut and "max_tokens" in sent:  # Hidden reasoning used up the cap.
            self._left_out.add("max_tokens")
            return reply._replace(again=True)
        return reply


def _reply(answer: Any) -> tuple[Reply, bool]:
    """The reply, and whether the cap ended it before any answer."""
    try:
        choice, usage = answer["choices"][0], answer.get("usage") or {}
        message = choice["message"]
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part.get("text", "") for part in content)
        text = content or message.get("reasoning") or message.get("reasoning_content") or ""
        prompt, completion = (
            int(usage.get(f"{name}_tokens") or 0) for name in ("prompt", "completion")
        )
        thinking = not content or ("<think>" in content and "</think>" not in content)
        return Reply(str(text), prompt, completion), thinking and choice.get(
            "finish_reason"
        ) == "length"
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise PassingFault("the server's reply is not a chat completion") from error
