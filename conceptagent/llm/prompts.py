"""Prompt files. Lines such as `### user` part a file into messages before any text goes in."""

import json
import re
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from string import Template

from conceptagent.errors import InputError, reading
from conceptagent.llm.chat import Message
from conceptagent.store import digest

_PACKAGE = Path(__file__).parents[1]
FOLDER = _PACKAGE / "prompts" if (_PACKAGE / "prompts").is_dir() else _PACKAGE.parent / "prompts"

_ROLE = re.compile(r"^### *(user|assistant|examples|turns) *$", re.MULTILINE | re.IGNORECASE)


def quoted(value: object) -> str:
    """Users' text enters a prompt as a JSON string, where it cannot pass for the prompt's own."""
    return json.dumps(value, ensure_ascii=False)


class Prompts:
    """The packaged prompts, with those of a user's folder in their place."""

    def __init__(self, folder: str | PathLike[str] | None = None) -> None:
        self.texts = {path.stem: path.read_text(encoding="utf-8") for path in FOLDER.glob("*.txt")}
        own = sorted(Path(folder).glob("*.txt")) if folder else []
        if folder and not own:
            raise InputError(f"{folder} is not a folder with .txt prompts in it")
        for path in own:
            if (name := path.stem.lower()) not in self.texts:
                raise InputError(f"{path} replaces no prompt; use: {', '.join(sorted(self.texts))}")
            with reading(path):
                text = path.read_text(encoding="utf-8-sig")
            known = set(Template(self.texts[name]).get_identifiers())
            if unknown := set(Template(text).get_identifiers()) - known:
                raise InputError(f"{path} has an unknown ${min(unknown)}; write $$ for a dollar")
            # Instructions alone replace only the instructions.
            turns = _ROLE.search(self.texts[name])
            kept = self.texts[name][turns.start() :] if turns and not _ROLE.search(text) else ""
            self.texts[name] = f"{text}\n{kept}"
        # Of the prompts that shape a sample's answer.
        others = ("dialogue-", "graph-")
        self.fingerprint = digest({k: v for k, v in self.texts.items() if not k.startswith(others)})

    def render(
        self,
        name: str,
        values: Mapping[str, str],
        examples: Sequence[tuple[Mapping[str, str], Mapping[str, str]]] = (),
        turns: Sequence[Message] = (),
    ) -> list[Message]:
        """An example is the prompt's last user message, filled with its values, and its reply."""
        first, *rest = _ROLE.split(self.texts[name])
        parts = [("system", first), *zip(map(str.lower, rest[::2]), rest[1::2], strict=True)]
        asking = next((text for role, text in reversed(parts) if role == "user"), "$sentence")
        messages: list[Message] = []
        for role, text in parts:
            if role == "examples":
                for own, reply in examples:
                    messages.append(_message("user", asking, {**values, **own}))
                    messages.append({"role": "assistant", "content": quoted(reply)})
            elif role == "turns":
                messages += turns
            else:
                messages.append(_message(role, text, values))
        return messages


def _message(role: str, text: str, values: Mapping[str, str]) -> Message:
    return {"role": role, "content": Template(text).safe_substitute(values).strip()}
