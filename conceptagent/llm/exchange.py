"""The calls made for one sample, and what they cost."""

import threading
from collections.abc import Mapping, Sequence

from conceptagent.llm.caller import WHOLE, Caller, Gist
from conceptagent.llm.chat import Message, Request
from conceptagent.llm.prompts import Prompts
from conceptagent.llm.replies import Choice, Form, Text, bare, chosen, readings
from conceptagent.result import Usage


class Exchange:
    def __init__(self, caller: Caller, prompts: Prompts, halted: threading.Event) -> None:
        self._caller, self.prompts, self._halted = caller, prompts, halted
        self.usage, self.seconds = Usage(), 0.0

    def ask(
        self,
        messages: list[Message],
        form: type[Form],
        choices: Mapping[str, Sequence[str]] | None = None,
        draw: int = 0,
        gist: Gist = WHOLE,
    ) -> str:
        request = Request(messages, form.described(choices or {}), draw)
        text, usage, seconds = self._caller.call(request, self._halted, gist)
        self.usage.add(usage)
        self.seconds += seconds
        return text

    def choose(
        self, messages: list[Message], choices: Sequence[str], form: type[Form] = Choice
    ) -> str | None:
        gist = Gist("choice", lambda reply: chosen(reply, choices) or "")
        return self.ask(messages, form, {"choice": choices}, gist=gist) or None

    def write(self, messages: list[Message], gist: Gist = WHOLE) -> str:
        """A short text, which may come as plain prose."""
        kept = Gist(f"text {gist.name}", lambda reply: gist.of(_prose(reply)))
        return self.ask(messages, Text, gist=kept)


def _prose(reply: str) -> str:
    found = readings(Text, reply)
    return (found[0].text if found else "" if "{" in reply else bare(reply))[:600]
