"""A bank of solved cases: a JSONL file whose first line gives the format's version."""

import json
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from conceptagent.errors import InputError
from conceptagent.result import LlmRoute
from conceptagent.store import digest, replacing
from conceptagent.tables import lines

HEADER = {"format": "conceptagent-cases", "version": 1}
BUILT_IN = Path(__file__).with_name("builtin.jsonl")


class Case(BaseModel):
    """`route` is the reasoning that solves the case, where that is known."""

    sentence: str = Field(pattern=r"\[entity\]")
    concept: str = Field(min_length=1)
    rationale: str | None = None
    route: LlmRoute | None = None


class Bank:
    def __init__(self, cases: Iterable[Case]) -> None:
        self.cases = list(cases)

    @classmethod
    def load(cls, path: str | PathLike[str] | None = None) -> "Bank":
        return cls.parse(lines(Path(path or BUILT_IN)), path)

    @classmethod
    def parse(cls, text: Iterable[str], name: object) -> "Bank":
        numbered = ((number, line) for number, line in enumerate(text, 1) if line.strip())
        try:
            header = json.loads(next(numbered, (0, ""))[1])
            ours, newer = (
                header["format"] == HEADER["format"],
                header["version"] > HEADER["version"],
            )
        except InputError:
            raise
        except (ValueError, LookupError, TypeError):
            ours = newer = False
        if not ours:
            raise InputError(f"{name} is not a case bank: make one with `conceptagent cases build`")
        if newer:
            raise InputError(f"{name} comes from a newer conceptagent: upgrade to open it")
        cases = []
        for number, line in numbered:
            try:
                cases.append(Case.model_validate_json(line))
            except ValidationError as error:
                fault = error.errors()[0]
                where = " ".join(map(str, fault["loc"]))
                raise InputError(f"{name}, line {number}: {where}: {fault['msg']}") from error
        if not cases:
            raise InputError(f"{name} has no cases")
        return cls(cases)

    def save(self, path: str | PathLike[str]) -> None:
        with replacing(Path(path)) as scratch, scratch.open("w", encoding="utf-8") as file:
            print(json.dumps(HEADER), file=file)
            for case in self.cases:
                print(case.model_dump_json(exclude_none=True), file=file)

    @property
    def fingerprint(self) -> str:
        return digest([(c.sentence, c.concept, c.rationale, c.route) for c in self.cases])
