"""What conceptagent answers."""

from html import escape
from typing import Any, Literal

from pydantic import BaseModel, Field

LlmRoute = Literal["inductive", "deductive"]
Route = Literal["reader", LlmRoute]
UNSURE = "unsure: "

FIELDS = ("concept", "confidence", "path", "alternatives", "method", "route", "usage", "error")
TRACE_FIELDS = ("steps", "cases")


class Usage(BaseModel):
    """`calls` and their tokens were paid for in this run. The cached ones were free."""

    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_calls: int = 0
    cached_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def add(self, other: "Usage") -> None:
        if other.calls or other.cached_calls:
            for name, value in other:
                setattr(self, name, getattr(self, name) + value)


class Alternative(BaseModel):
    concept: str
    confidence: float


class Step(BaseModel):
    """An observation has a `source`, and the page's `title` or the `reason` it was generated."""

    kind: str
    text: str
    source: Literal["retrieved", "generated"] | None = None
    title: str | None = None
    reason: str | None = None

    def __str__(self) -> str:
        origin = f" ({self.source}: {self.title or self.reason})" if self.source else ""
        return f"{self.kind}{origin}: {self.text}"


class NearCase(BaseModel):
    sentence: str
    concept: str


class Result(BaseModel):
    """An unsure or failed result has no concept, and `error` says why."""

    concept: str | None = None
    confidence: float | None = None
    path: list[str] = Field(default_factory=list)
    alternatives: list[Alternative] = Field(default_factory=list)
    method: str
    route: Route | None = None
    usage: Usage = Field(default_factory=Usage)
    error: str | None = None
    steps: list[Step] = Field(default_factory=list)
    cases: list[NearCase] | None = None
    sentence: str | None = None
    slot: str | None = None
    offsets: list[tuple[int, int]] = Field(default_factory=list)
    slots: list["Result"] | None = None
    seconds: float = 0.0

    @property
    def unsure(self) -> bool:
        return self.error is not None and self.error.startswith(UNSURE)

    def to_dict(self) -> dict[str, Any]:
        """The fields of `--json`: with the trace if one was asked for, and with any slots."""
        fields = self.model_dump(include=_PLAIN if self.cases is None else _TRACED)
        if self.slots is not None:
            fields["slots"] = [
                {"slot": one.slot, "offsets": [*map(list, one.offsets)], **one.to_dict()}
                for one in self.slots
            ]
        return fields

    def _repr_html_(self) -> str:
        if self.slots:
            return "".join(one._repr_html_() for one in self.slots)
        sure = "" if self.confidence is None else f" ({self.confidence:.0%})"
        trace = [*map(str, self.steps), *(f"{c.concept}: {c.sentence}" for c in self.cases or ())]
        items = "".join(f"<li>{escape(line)}</li>" for line in trace)
        return (
            # The class keeps a notebook from typesetting text between dollar signs.
            f'<div class="tex2jax_ignore mathjax_ignore"><p>{escape(self.sentence or "")}</p>'
            f"<p><b>{escape(self.concept or self.error or '')}</b>{sure} "
            f"<small>{escape(' › '.join(self.path))}</small></p>"
            + (f"<details><summary>Trace</summary><ol>{items}</ol></details>" if items else "")
            + "</div>"
        )


_PLAIN, _TRACED = set(FIELDS), {*FIELDS, *TRACE_FIELDS}
