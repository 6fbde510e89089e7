"""Deductive reasoning: a ReAct loop whose searches retrieve, fall back, and generate."""

import re

from conceptagent.knowledge.pages import Page, Unreachable, candidates, is_named, sentences, summary
from conceptagent.llm.chat import Message
from conceptagent.llm.prompts import quoted
from conceptagent.llm.replies import Move, Reasoned, bare, readings
from conceptagent.reader.concepts import plain
from conceptagent.reasoning.attempt import Attempt, Unreadable
from conceptagent.result import Step
from conceptagent.sample import BUILT_IN

MOST_STEPS = 7
MOST_SLIPS = 2

_ACTIONS = {"search": "search", "lookup": "search", "look up": "search", "wikipedia": "search"}
_ACTIONS |= {"finish": "finish", "answer": "finish", "final answer": "finish"}


def deductive(attempt: Attempt) -> str | None:
    """The last step is kept for a conclusion from whatever facts were found."""
    attempt.route = "deductive"
    turns: list[Message] = []
    facts: dict[str, str] = {}
    slips = 0
    for _ in range(MOST_STEPS - 1):
        messages = attempt.exchange.prompts.render("deductive", attempt.values(), turns=turns)
        reply = attempt.exchange.ask(messages, Move, {"action": ["search", "finish"]})
        if not (move := _move(reply)):
            attempt.note("unreadable", reply[:200])
            turns, slips = [*turns, *attempt.repair(reply)], slips + 1
            if slips == MOST_SLIPS:
                break
            continue
        if move.thought:
            attempt.note("thought", move.thought)
        attempt.note(move.action, move.argument)
        if move.action == "finish":
            try:
                return attempt.concept(move.argument)
            except Unreadable:
                break
        if (key := plain(move.argument)) in facts:
            break  # Nothing new can come of the same search.
        seen = _observe(attempt, move.argument)
        attempt.steps.append(seen)
        facts[key] = f"Fact: {quoted(seen.text)}" if seen.source else ""
        turns.append({"role": "assistant", "content": quoted(move.model_dump())})
        turns.append(
            {"role": "user", "content": attempt.fragment("observation", text=quoted(seen.text))}
        )
    else:
        attempt.note("limit", f"{MOST_STEPS} steps")
    return attempt.answer("reasoned", Reasoned, attempt.exemplars, [*filter(None, facts.values())])


def _move(reply: str) -> Move | None:
    """The first move only: a model may invent an observation and go on."""
    for move in readings(Move, reply)[:1]:
        call = re.fullmatch(r"([\w ]+)[\[(](.*)[\])]", bare(move.action))  # search[Paris]
        action, argument = call.groups() if call else (move.action, move.argument)
        if plain(action) in _ACTIONS and bare(argument):
            return Move(
                thought=move.thought,
                action=_ACTIONS[plain(action)],
                argument=argument.strip()[:200],
            )
    return None


def _observe(attempt: Attempt, mention: str) -> Step:
    mention = bare(BUILT_IN.sub(" ", mention))
    if plain(mention) in ("", "entity", "hidden", "mask"):
        return Step(kind="refusal", text="[entity] is hidden. Search another name, or finish.")
    values = {"sentence": quoted(attempt.slot.sentence), "mention": quoted(mention)}
    reason = "there is no knowledge source"
    if attempt.source:
        try:
            pages = candidates(attempt.source, mention, attempt.slot.sentence)
            reason = "no page fits the sentence" if pages else "no page has that name"
        except Unreachable as error:
            pages, reason = [], str(error)
        if page := _choose(attempt, pages, mention, values):
            text = summary(page, attempt.slot.sentence)
            return Step(kind="observation", text=text, source="retrieved", title=page.title)
    text = attempt.exchange.write(attempt.exchange.prompts.render("fact", values))
    return Step(
        kind="observation", text=text or "Nothing is known.", source="generated", reason=reason
    )


def _choose(
    attempt: Attempt, pages: list[Page], mention: str, values: dict[str, str]
) -> Page | None:
    if not pages or (len(pages) == 1 and is_named(pages[0], mention)):
        return next(iter(pages), None)
    numbered = {str(at): page for at, page in enumerate(pages, 1)}
    listed = (
        f"{at}. {quoted(p.title)}: {quoted(sentences(p)[0][:140])}" for at, p in numbered.items()
    )
    messages = attempt.exchange.prompts.render("choose-page", values | {"pages": "\n".join(listed)})
    return numbered.get(attempt.exchange.choose(messages, [*numbered, "none"]) or "")
