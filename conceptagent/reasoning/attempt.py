"""One slot on its way through a method, and the step that every method ends with."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from string import Template

from conceptagent.cases.bank import Case
from conceptagent.cases.retrieval import Neighbours
from conceptagent.knowledge.pages import Source
from conceptagent.llm.chat import Message
from conceptagent.llm.exchange import Exchange
from conceptagent.llm.prompts import quoted
from conceptagent.llm.replies import Direct, Form, Reasoned, bare, readings
from conceptagent.reader.anchors import Anchored
from conceptagent.reader.answers import Guess
from conceptagent.reader.concepts import hierarchy, plain
from conceptagent.result import Route, Step
from conceptagent.sample import Slot

_UNSURE = re.compile(
    r"none|null|n a|entity|concept|(i am |i m |i |it is )?(unsure|uncertain|unknown|unclear|"
    r"undetermined|unable|insufficient|not (sure|enough|known)|no (clue|idea|answer)|"
    r"do not|don t|cannot|can t|can not)\b.*"
)
_CONCEPT = re.compile(r"(?=.*[^\W\d_])[\w&/+#.,'()\u2019-]+( [\w&/+#.,'()\u2019-]+){0,5}")


class Unreadable(Exception):
    """A reply that names no allowed concept."""


@dataclass
class Attempt:
    slot: Slot
    exchange: Exchange
    exemplars: Sequence[Case]
    near: Neighbours
    labels: Anchored | None
    source: Source | None
    hints: Sequence[Guess]
    predicted_route: Route
    route: Route | None = None
    votes: list[Guess] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    thought: str = ""

    def note(self, kind: str, text: str) -> None:
        self.steps.append(Step(kind=kind, text=text))

    def fragment(self, name: str, **values: str) -> str:
        return Template(self.exchange.prompts.texts[name]).safe_substitute(values).strip()

    def values(self, notes: Sequence[str] = ()) -> dict[str, str]:
        """What every solving prompt is filled with."""
        rule = self.fragment("open")
        if self.labels:
            described = self.labels.labels.described.items()
            listed = (
                quoted(name) + (f" ({quoted(text)})" if text else "") for name, text in described
            )
            rule = self.fragment("labels", labels=", ".join(listed))
        if self.hints:
            guesses = ", ".join(f"{quoted(name)} ({share:.0%})" for name, share in self.hints)
            notes = [*notes, self.fragment("hints", guesses=guesses)]
        task = f"{self.fragment('task')}\n{rule}"
        return {"task": task, "sentence": quoted(self.slot.sentence), "notes": "\n".join(notes)}

    def concept(self, said: str) -> str | None:
        """The allowed concept that a model said, or None if it is unsure."""
        if self.labels and (
            label := self.labels.labels.match(said) or self.labels.labels.match(bare(said))
        ):
            return label
        if _UNSURE.fullmatch(plain(said)):
            return None
        said = re.sub(r"^(a|an|the) ", "", bare(said).lower())
        if self.labels or not _CONCEPT.fullmatch(said):
            raise Unreadable(said)
        return said

    def answer(
        self,
        prompt: str,
        form: type[Direct | Reasoned],
        cases: Sequence[Case],
        notes: Sequence[str] = (),
        draw: int = 0,
    ) -> str | None:
        """Asks for the concept, and once more if the reply cannot be used."""
        values = self.values(notes) | {"format": quoted(dict.fromkeys(form.model_fields, "..."))}
        messages = self.exchange.prompts.render(prompt, values, self._examples(form, cases))
        choices = (
            {"concept": list(dict.fromkeys([*self.labels.labels.names, "unsure"]))}
            if self.labels
            else {}
        )
        for _ in range(2):
            reply = self.exchange.ask(messages, form, choices, draw)
            try:
                return self._read(reply)
            except Unreadable:
                self.note("unreadable", reply[:200])
                messages = [*messages, *self.repair(reply)]
        return None

    def repair(self, reply: str) -> list[Message]:
        said = {"role": "assistant", "content": reply[:400] or "..."}
        return [said, {"role": "user", "content": self.fragment("repair")}]

    def _read(self, reply: str) -> str | None:
        found = readings(Reasoned, reply)
        # Outside the format, only a known word is an answer. Anything else may be noise.
        if not found and not self.labels and not _known(reply):
            raise Unreadable(reply)
        concept = self.concept(found[0].concept if found else reply)
        self.thought = found[0].thought if found else ""
        if self.thought:
            self.note("thought", self.thought)
        self.note("answer", concept or "unsure")
        return concept

    def _examples(
        self, form: type[Form], cases: Sequence[Case]
    ) -> list[tuple[dict[str, str], dict[str, str]]]:
        """Under a label set, a case shows the label that covers it, or is left out."""
        examples = []
        for case in cases:
            if concept := self.labels.covering(case.concept) if self.labels else case.concept:
                reply = {
                    "thought": case.rationale or f"The context suits {concept}.",
                    "concept": concept,
                }
                own = {"sentence": quoted(case.sentence), "notes": ""}
                examples.append((own, {name: reply[name] for name in form.model_fields}))
        return examples


def _known(reply: str) -> bool:
    return len(reply) < 80 and (
        hierarchy().named(reply) is not None or bool(_UNSURE.fullmatch(plain(reply)))
    )
