"""Builds a masked data set, without the samples that give their answer away."""

import json
import re
import threading
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from conceptagent.errors import CallFailed, InputError
from conceptagent.evaluation.corpora import Mention
from conceptagent.llm.caller import Gist
from conceptagent.llm.exchange import Exchange
from conceptagent.llm.prompts import quoted
from conceptagent.names import find
from conceptagent.parallel import in_order
from conceptagent.reader.concepts import hierarchy, plain, singulars
from conceptagent.reasoning.resources import Llm
from conceptagent.sample import BUILT_IN, SLOT, merged, slot_at
from conceptagent.store import replacing

FILTERS = ("unusable", "context leak", "context leak (LLM)", "name guessed", "call failed")


@lru_cache(maxsize=20_000)
def _giveaways(concept: str) -> frozenset[str]:
    """The concept's words and their synonyms. Short synonyms, such as `per`, mean other things."""
    tree, own = (
        hierarchy(),
        {plain(part).removeprefix("other ") for part in re.split(", | or ", concept)},
    )
    meant = {tree.named(name) for name in own}
    names = own | {alias for alias, at in tree.aliases.items() if at in meant and len(alias) > 3}
    return frozenset(name.replace(" ", "") for name in names - {"other"})


def leaks(sentence: str, concept: str) -> bool:
    words, names = plain(sentence.replace(SLOT, " ")).split(), _giveaways(concept)
    runs = ("".join(words[at : at + size]) for size in (1, 2, 3) for at in range(len(words)))
    return any(form in names for run in runs for form in singulars(run))


def _screen(
    mention: Mention, llm: Llm | None, llm_leaks: bool, halted: threading.Event
) -> tuple[Mention, str, str | None]:
    """The mention, its masked sentence, and the filter that drops it, if any."""
    around = f"{mention.left} {mention.right}"
    if (
        not mention.types
        or not mention.name.strip()
        or not plain(around)
        or BUILT_IN.search(around)
    ):
        return mention, "", "unusable"
    masked = f"{mention.left} {SLOT} {mention.right}"
    spans = [
        (len(mention.left) + 1, len(masked) - len(mention.right) - 1),
        *find(mention.name, masked, True),
    ]
    sentence = slot_at(masked, merged(spans)).sentence
    if leaks(sentence, mention.types[0]):
        return mention, sentence, "context leak"
    try:
        reason = _asked(llm.exchange(halted), mention, sentence, llm_leaks) if llm else None
    except CallFailed:
        reason = "call failed"
    return mention, sentence, reason


def _asked(exchange: Exchange, mention: Mention, sentence: str, llm_leaks: bool) -> str | None:
    values = {"sentence": quoted(sentence), "concept": quoted(mention.types[0])}
    leak, guess = (exchange.prompts.render(name, values) for name in ("leak", "guess-name"))
    if llm_leaks and exchange.choose(leak, ["yes", "no"]) == "yes":
        return "context leak (LLM)"
    right = Gist(mention.name, lambda text: "right" if find(mention.name, text, True) else "")
    return "name guessed" if exchange.write(guess, right) else None


def report_path(out: Path) -> Path:
    return out.with_name(f"{out.name}.report.json")


def build(
    found: Iterable[Mention], out: Path, llm: Llm | None, llm_leaks: bool, concurrency: int
) -> dict[str, Any]:
    """Writes the set and, beside it, the report that it returns."""
    before, after, dropped = Counter[str](), Counter[str](), dict.fromkeys(FILTERS, 0)
    jobs = (partial(_screen, one, llm, llm_leaks) for one in found)
    with replacing(out) as scratch, scratch.open("w", encoding="utf-8") as file:
        for mention, sentence, reason in in_order(jobs, concurrency if llm else 0):
            before.update(mention.types[:1])
            if reason:
                dropped[reason] += 1
                continue
            after[mention.types[0]] += 1
            row: dict[str, object] = {
                "sentence": sentence,
                "entity": mention.name,
                "reference concept": mention.types[0],
            }
            print(
                json.dumps(row | ({"accepted": mention.types} if mention.types[1:] else {})),
                file=file,
            )
        if not before:
            raise InputError("the input has no typed mentions: give FIGER, UFET or CoNLL data")
    report = {
        "format": "conceptagent-dataset-report",
        "version": 1,
        "kept": after.total(),
        "dropped": dropped,
    }
    report |= {"before": dict(before.most_common()), "after": dict(after.most_common())}
    report_path(out).write_text(json.dumps(report, indent=1) + "\n", encoding="utf-8")
    return report
