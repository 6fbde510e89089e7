"""The formats of replies, and a tolerant way to read them."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

_INVISIBLE = re.compile("[\u200b-\u200f\u2060\ufeff]")
_THINKING = re.compile(r"\A.*</think>", re.DOTALL)
_LINE = re.compile(r'^[\s>#*_`{"-]*([A-Za-z][A-Za-z _]{0,20}?)(?: \d+)?[*_`"]*:[*_ ]*(.*)$')
_OTHER_NAMES = {
    "thought": ("reasoning", "rationale", "reason"),
    "concept": ("answer", "final_answer", "label", "type"),
    "action": ("tool",),
    "argument": ("action_input", "input", "query", "mention", "arguments", "concept", "answer"),
    "choice": ("verdict", "final_verdict", "final_answer", "route", "page", "title", "answer"),
    "text": ("fact", "rationale", "name", "answer"),
}
LONGEST_READ = 50_000
LENGTHS = {"thought": 200, "text": 240, "concept": 60, "argument": 60, "sentences": 800}


class Form(BaseModel):
    """A reply is a flat object of strings. Fields with a default may be missing."""

    @classmethod
    def described(cls, choices: Mapping[str, Sequence[str]]) -> dict[str, Any]:
        fields = {
            name: {"type": "string", "enum": list(choices[name])}
            if name in choices
            else {"type": "string", "maxLength": LENGTHS.get(name, 160)}
            for name in cls.model_fields
        }
        closed = {"required": list(fields), "additionalProperties": False}
        return {"type": "object", "properties": fields, **closed}


F = TypeVar("F", bound=Form)


class Direct(Form):
    concept: str


class Reasoned(Form):
    thought: str = ""
    concept: str


class Move(Form):
    thought: str = ""
    action: str
    argument: str = ""


class Choice(Form):
    choice: str


class Verdict(Form):
    thought: str = ""
    choice: str


class Text(Form):
    text: str


class Sentences(Form):
    sentences: str


class Questions(Form):
    first_question: str
    first_answer: str
    second_question: str
    second_answer: str


def bare(text: str) -> str:
    """Without the quotes, emphasis and full stop that models put around a value."""
    return " ".join(_INVISIBLE.sub("", text).split()).strip("*_`'\"\u201c\u201d.,! ")


def _spoken(reply: str) -> str:
    return _THINKING.sub("", _INVISIBLE.sub("", reply[-LONGEST_READ:])).strip()


def readings(form: type[F], reply: str) -> list[F]:
    """Every `form` that a reply holds, in order: JSON objects, or else `Name: value` lines."""
    text = _spoken(reply)
    for candidates in (_objects(text), _lines(text)):
        if found := [one for fields in candidates if (one := _filled(form, fields))]:
            return found
    return []


def _objects(text: str) -> Iterator[dict[str, Any]]:
    decoder, end = json.JSONDecoder(strict=False), 0
    for tries, opening in enumerate(re.finditer(r'\{\s*"', text)):
        if opening.start() >= end and tries < 100:
            try:
                fields, end = decoder.raw_decode(text, opening.start())
            except (ValueError, RecursionError):
                continue
            yield fields


def _lines(text: str) -> Iterator[dict[str, Any]]:
    """A repeated name starts another object. What follows an invented observation is void."""
    fields: dict[str, Any] = {}
    for match in filter(None, map(_LINE.match, text.splitlines())):
        name = match[1].lower()
        if name == "observation":
            break
        if name in fields:
            yield fields
            fields = {}
        fields[name] = match[2].rstrip("}").strip()
    yield fields


def _filled(form: type[F], given: dict[str, Any]) -> F | None:
    named = {
        key.strip().lower().replace(" ", "_"): _text(value, form is Sentences)
        for key, value in given.items()
    }
    fields = {}
    for name in form.model_fields:
        values = (named.get(key) for key in (name, *_OTHER_NAMES.get(name, ())))
        if value := next(filter(None, values), None):
            fields[name] = value
    if (
        form is Move
        and "action" not in fields
        and (named.get("concept") or named.get("final_answer"))
    ):
        fields = {"argument": named.get("final_answer", ""), **fields, "action": "finish"}
    try:
        return form.model_validate(fields)
    except ValidationError:
        return None


def _text(value: Any, lines: bool) -> str:
    if isinstance(value, dict) and len(value) == 1:  # {"query": "Paris"} for "Paris"
        value = next(iter(value.values()))
    if isinstance(value, list) and lines and all(isinstance(one, str) for one in value):
        value = "\n".join(value)
    text = "" if value is None or isinstance(value, dict | list) else str(value).strip()
    return "" if text == "..." else text.encode(errors="replace").decode()  # An echoed format.


def chosen(reply: str, choices: Sequence[str]) -> str | None:
    """The one choice that a reply makes. A reply that also quotes another is unreadable."""
    spelt = {bare(choice).casefold(): choice for choice in choices}
    text = _spoken(reply)
    objects = (_filled(Choice, fields) for fields in (*_objects(text), *_lines(text)))
    # A choice may also be a first sentence or a last line by itself.
    lone = [re.split(r"[.\n]", text)[0], text.rpartition("\n")[2]]
    said = [*(one.choice for one in objects if one), *lone]
    made = {spelt[key] for one in said if (key := bare(one).casefold()) in spelt}
    return made.pop() if len(made) == 1 else None
