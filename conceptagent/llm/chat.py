"""What a chat model must do."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol, runtime_checkable

Message = dict[str, str]


class Request(NamedTuple):
    """`schema` describes a flat JSON object of strings. Draw 0 is greedy; others are sampled."""

    messages: list[Message]
    schema: Mapping[str, Any]
    draw: int = 0


class Reply(NamedTuple):
    """`again` says that the reply is void, and that the model has mended the cause."""

    text: str
    prompt_tokens: int = 0
    completion_tokens: int = 0
    again: bool = False


class PassingFault(Exception):
    """A fault that another try may mend. `down` means that no server answered at all."""

    def __init__(self, message: str, wait: float | None = None, down: bool = False) -> None:
        super().__init__(message)
        self.wait, self.down = wait, down


@runtime_checkable
class ChatModel(Protocol):
    """`name` keys the cache, and `remote` says that text leaves the machine."""

    name: str
    remote: bool

    def complete(self, request: Request) -> Reply: ...


SAMPLING_TEMPERATURE = 0.7
KEY = "CONCEPTAGENT_API_KEY"
