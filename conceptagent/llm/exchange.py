"""The calls made for one sample, and what they cost."""

import threading
from collections.abc import Mapping, Sequence

from conceptagent.llm.caller import Caller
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
    ) -> str:
        request = Request(messages, form.described(choices or {}), draw)
        text, usage, seconds = self._caller.call(request, self._halted)
        self.usage.add(usage)
        self.seconds += seconds
        return text

    def choose(
        self, messages: list[Message], choices: Sequence[str], form: type[Form] = Choice
    ) -> str | None:
        return chosen(self.ask(messages, form, {"choice": choices}), choices)

    def write(self, messages: list[Message]) -> str:
        """A short text, which may come as plain prose."""
        reply = self.ask(messages, Text)
        found = readings(Text, reply)
        return (found[0].text if found else "" if "{" in reply else bare(reply))[:600]
