"""The paper's baseline: an LLM answers each stage, one question at a time."""

import threading
from functools import partial
from typing import Any

from conceptagent.dialogue.aif import RELATIONS, Map
from conceptagent.dialogue.analysis import KINDS, USUAL_FORCE, Analysis, Link, completed
from conceptagent.dialogue.turns import Dialogue, Transition, Turn, dialogue
from conceptagent.errors import InputError
from conceptagent.llm.prompts import quoted
from conceptagent.parallel import in_order
from conceptagent.reasoning.resources import Llm
from conceptagent.settings import Settings

_SHARED = ("Agreeing", "Disagreeing", "Challenging", "Default Illocuting")
_QUESTIONS = ("Pure Questioning", "Assertive Questioning", "Rhetorical Questioning")
FORCES, LINK_FORCES = ("Asserting", *_QUESTIONS, *_SHARED), ("Arguing", "Restating", *_SHARED)

_VERBS = {"RA": "supports", "CA": "attacks", "MA": "rephrases"}
CHOICES = {
    ("first {} second" if kind.forward else "second {} first").format(_VERBS[kind.type])
    if kind
    else "unrelated": kind
    for kind in KINDS
}


class LlmParser:
    """Takes `Agent`'s model options. A reply that cannot be read counts in `unreadable`, and
    gives the stage's most common answer."""

    def __init__(self, model: Any = None, **options: Any) -> None:
        self.settings = Settings(model, **options)
        if self.settings.model is None:
            raise InputError("name a trained parser with --parser, or an LLM with --model")
        self.llm, self._unreadable = Llm(self.settings), list[str]()

    @property
    def unreadable(self) -> int:
        return len(self._unreadable)

    def parse(self, source: Map) -> Map:
        talk, workers = dialogue(source), self.settings.concurrency
        places = [
            at
            for at, turn in enumerate(talk.turns)
            if turn.proposition is not None and not source.targets(turn.anchor, "YA")
        ]
        unsettled = [one for one in talk.candidates() if not source.targets(one.id, "YA")]
        forces = list(in_order((partial(self._force, talk.turns[at]) for at in places), workers))
        links = in_order((partial(self._link, talk, one) for one in unsettled), workers)
        analysis = Analysis(dict(zip(places, forces, strict=True)), list(filter(None, links)))
        return completed(source, talk, analysis)

    def _choose(
        self, stage: str, choices: list[str], halted: threading.Event, **texts: object
    ) -> str:
        values = {name: quoted(text) for name, text in (texts | {"choices": choices}).items()}
        messages = self.llm.prompts.render(f"dialogue-{stage}", values)
        if (choice := self.llm.exchange(halted).choose(messages, choices)) is None:
            self._unreadable.append(stage)
        return choice or choices[0]

    def _force(self, turn: Turn, halted: threading.Event) -> str:
        return self._choose(
            "illocution", [*FORCES], halted, locution=turn.words, proposition=turn.claim
        )

    def _link(self, talk: Dialogue, one: Transition, halted: threading.Event) -> Link | None:
        a, b = talk.turns[one.first], talk.turns[one.second]
        speakers = {"first_speaker": a.speaker, "second_speaker": b.speaker}
        said = self._choose(
            "relation", [*CHOICES], halted, first=a.claim, second=b.claim, **speakers
        )
        if (kind := CHOICES[said]) is None:
            return None
        forces = sorted(LINK_FORCES, key=lambda name: name != USUAL_FORCE[kind.type])
        force = self._choose(
            "transition",
            forces,
            halted,
            first=a.words,
            second=b.words,
            relation=RELATIONS[kind.type],
        )
        return Link(one, kind, force)
