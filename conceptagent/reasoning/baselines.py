"""The methods that CR-LLM is compared with."""

from collections import Counter

from conceptagent.llm.prompts import quoted
from conceptagent.llm.replies import Direct, Questions, Reasoned, readings
from conceptagent.reader.answers import Guess
from conceptagent.reasoning.attempt import Attempt

DRAWS = 3


def few_shot(attempt: Attempt) -> str | None:
    return attempt.answer("direct", Direct, attempt.exemplars)


def in_context(attempt: Attempt) -> str | None:
    return attempt.answer("direct", Direct, attempt.near.best[::-1])


def chain_of_thought(attempt: Attempt, draw: int = 0) -> str | None:
    return attempt.answer("reasoned", Reasoned, attempt.exemplars, draw=draw)


def in_context_thought(attempt: Attempt) -> str | None:
    return attempt.answer("reasoned", Reasoned, attempt.near.best[::-1])


def self_consistency(attempt: Attempt) -> str | None:
    votes = Counter(filter(None, (chain_of_thought(attempt, draw + 1) for draw in range(DRAWS))))
    attempt.votes = [Guess(name, round(count / DRAWS, 4)) for name, count in votes.most_common()]
    return attempt.votes[0].concept if votes else None


def decomposition(attempt: Attempt) -> str | None:
    messages = attempt.exchange.prompts.render("decompose", attempt.values())
    notes = []
    for found in readings(Questions, attempt.exchange.ask(messages, Questions))[:1]:
        for pair in (
            (found.first_question, found.first_answer),
            (found.second_question, found.second_answer),
        ):
            attempt.note("question", " ".join(pair))
            notes.append(f"Note: {quoted(' '.join(pair))}")
    return attempt.answer("direct", Direct, attempt.exemplars, notes)


def verification(attempt: Attempt) -> str | None:
    """The first chain of thought that passes the model's own check, or else the first of all."""
    first = None
    for draw in range(DRAWS):
        if concept := chain_of_thought(attempt, draw):
            values = {
                "sentence": attempt.slot.sentence,
                "thought": attempt.thought,
                "concept": concept,
            }
            messages = attempt.exchange.prompts.render(
                "verify", {k: quoted(v) for k, v in values.items()}
            )
            verdict = attempt.exchange.choose(messages, ["valid", "invalid"])
            attempt.note("check", verdict or "unreadable")
            if verdict == "valid":
                return concept
            first = first or concept
    return first
