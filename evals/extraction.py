"""Scores extraction on LSOIE or CaRB, with and without simplification.

python evals/extraction.py GOLD.tsv [--first N] [--model M [--base-url URL] | --tagger DIR]

Token F1 follows CaRB's scheme: words are matched slot by slot, recall takes each gold tuple's best
extraction, and precision pairs them one to one. Tuple F1 counts an extraction whose verb is in the
gold predicate and whose first two arguments have their core words in the gold's first two.
"""

import argparse
import re
from collections import Counter, defaultdict
from pathlib import Path

from conceptagent import entailment
from conceptagent.entailment.events import CONTENT, CORE


def words(text):
    return re.findall(r"\w+", text.lower())


def slots(predicate, arguments):
    """The predicate, the first argument, and all the others as one."""
    return [words(predicate), words(" ".join(arguments[:1])), words(" ".join(arguments[1:]))]


def as_tuple(event, sentence):
    """The gold sets keep the sentence's order and its prepositions."""
    ordered = sorted(event.arguments, key=lambda one: sentence.find(one.text))
    texts = [a.text if a.slot in (*CORE, CONTENT) else f"{a.slot} {a.text}" for a in ordered]
    heads = [words(one.word or one.text)[-1:] for one in ordered]
    return slots(event.text, texts), event.form, heads


def overlap(gold, found):
    common = [sum((Counter(a) & Counter(b)).values()) for a, b in zip(gold, found, strict=True)]
    if not common[0]:
        return 0, 0
    return sum(common) / sum(map(len, found)), sum(common) / sum(map(len, gold))


def agrees(gold, verb, heads):
    heads = [*heads, []][:2]
    return verb in gold[0] and all(
        any(word[:4] == head[0][:4] for word in own) if head else not own
        for own, head in zip(gold[1:], heads, strict=True)
    )


def one_to_one(cells):
    rows, columns, total = set(), set(), 0
    for value, row, column in sorted(cells, reverse=True):
        if row not in rows and column not in columns:
            rows.add(row)
            columns.add(column)
            total += value
    return total


def report(name, gold, **options):
    precise = recalled = matched = count = 0
    for sentence, truths in gold.items():
        parsed = entailment.extract([sentence], **options)
        found = [as_tuple(event, sentence) for one in parsed for event in one.events]
        cells = [(a, b) for a in range(len(truths)) for b in range(len(found))]
        precise += one_to_one((overlap(truths[a], found[b][0])[0], a, b) for a, b in cells)
        matched += one_to_one((agrees(truths[a], *found[b][1:]), a, b) for a, b in cells)
        recalled += sum(max((overlap(t, f[0])[1] for f in found), default=0) for t in truths)
        count += len(found)
    total = sum(map(len, gold.values()))
    p, r = precise / count, recalled / total
    tuples = 2 * matched / (count + total)
    print(
        f"{name}: token P {p:.1%}, R {r:.1%}, F1 {2 * p * r / (p + r):.1%}; tuple F1 {tuples:.1%}"
    )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("gold", type=Path)
    parser.add_argument("--first", type=int)
    for option in ("--model", "--base-url", "--tagger"):
        parser.add_argument(option)
    args, gold = parser.parse_args(), defaultdict(list)
    for line in args.gold.read_text(encoding="utf-8").splitlines():
        sentence, predicate, *arguments = line.split("\t")
        arguments = [one for one in arguments if one.strip() and not one.startswith("C: ")]
        gold[sentence.strip()].append(slots(predicate, arguments))
    gold = dict([*gold.items()][: args.first])
    print(len(gold), "sentences")
    report("the parse alone", gold, simplify=False)
    report("simplified by rules", gold)
    if args.model:
        llm = entailment.LlmSimplifier(args.model, base_url=args.base_url)
        report("simplified by the LLM", gold, simplifier=llm)
    if args.tagger:
        report("simplified by the tagger", gold, simplifier=entailment.Tagger.load(args.tagger))


if __name__ == "__main__":
    main()
