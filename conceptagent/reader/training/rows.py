"""Training rows: a context, and what is known of the concept in its slot."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor
from transformers import AutoModelForMaskedLM, AutoTokenizer

from conceptagent.reader.concepts import hierarchy
from conceptagent.reader.training.features import TEACHER, teacher_vectors
from conceptagent.reader.training.fewnerd import Named
from conceptagent.reader.window import Context

NO_LABEL = -100
PHRASES_A_CONCEPT = 24
PRONOUNS = 2500
NAMES_A_LABEL = 7000

_LINES = Path(__file__).with_name("fewnerd-concepts.txt").read_text(encoding="utf-8").splitlines()
ALLOWED = {line.split(": ")[0]: line.split(": ")[1].split(", ") for line in _LINES[1:]}
LABELS = list(ALLOWED)

# Most kinds of these have names of several words, which one mask cannot spell. A weak guess
# there is only the best of the wrong words.
_MANY_WORDS = {"athlete", "company", "sports team", "sports event", "broadcast program"}
_SHORT_NAMES = {"label": "record label", "network": "broadcaster", "channel": "tv channel"}
_SHORT_NAMES |= {"series": "tv series", "studio": "film studio", "unit": "military unit"}
_SHORT_NAMES |= {"union": "trade union", "range": "mountain range", "os": "operating system"}

# A noun phrase ends before one of these words. Before others, its noun may be a mere modifier.
_PHRASE = re.compile(
    r"\b(?:[Tt]he|[Tt]his|[Hh]is|[Hh]er|[Tt]heir|[Ii]ts) ((?:[a-z]+ )??[a-z]+)"
    r"(?= (?:[.,]|'s|was|is|were|are|has|had|have|in|to|and|with|at|will|would|[a-z]+ed) )"
)
_PRONOUN = re.compile(r"\b(?:[Hh]e|[Ss]he|him)\b")


class Row(NamedTuple):
    context: Context
    concepts: dict[int, float]
    exact: float  # The share of the loss that asks for these very concepts, not kinds of them.
    label: int = NO_LABEL
    repeats: int = 1


def written(folder: Path) -> tuple[list[Row], list[Row]]:
    """The project's own sentences: rows to learn from, and blocks of mixed files to tune on."""
    learning: list[Row] = []
    tuning: list[Row] = []
    for path in sorted(folder.glob("*.tsv")):
        for at, line in enumerate(path.read_text(encoding="utf-8").splitlines()):
            concept, sentence = line.split("\t")
            context = Context(*sentence.split("[entity]"))
            held = not path.name.startswith("concepts") and at // 30 % 8 == 0
            row = Row(context, {hierarchy().aliases[concept]: 1.0}, 0.7, repeats=2)
            (tuning if held else learning).append(row)
    return learning, tuning


def cropped(rows: Sequence[Row], count: int) -> list[Row]:
    """Rows cut to a few words around the slot, which teach how little a few words may say."""
    dice, crops = random.Random(0), []
    for row in dice.sample(rows, count):
        left, right = row.context.left.split(" "), row.context.right.split(" ")
        kept = Context(" ".join(left[-dice.randint(1, 6) :]), " ".join(right[: dice.randint(3, 7)]))
        crops.append(Row(kept, row.concepts, row.exact / 2))
    return crops


def phrases(named: Sequence[Named]) -> list[Row]:
    """Hides common nouns and pronouns, which say their own concept, in the corpus's sentences."""
    sentences = sorted({row.sentence + " " for row in named})
    random.Random(0).shuffle(sentences)
    person, seen, rows = hierarchy().aliases["person"], Counter[int](), []
    for sentence in sentences:
        found = [
            (m, hierarchy().named(m[1]), PHRASES_A_CONCEPT) for m in _PHRASE.finditer(sentence)
        ]
        found += [(match, person, PRONOUNS) for match in _PRONOUN.finditer(sentence)]
        for match, concept, most in found:
            if concept and seen[concept] < most:
                seen[concept] += 1
                context = Context(sentence[: match.start()], sentence[match.end() :])
                rows.append(Row(context, {concept: 1.0}, 0.1 if concept == person else 0.4))
    return rows


def refined(named: Sequence[Named], work: Path) -> list[Row]:
    """Few-NERD's rows, with finer concepts that the teacher guesses when it is shown the name."""
    tree = hierarchy()
    under = torch.from_numpy(tree.under)
    roots = {label: [tree.aliases[name] for name in names] for label, names in ALLOWED.items()}
    allowed = {label: under[:, found].amax(1) for label, found in roots.items()}
    first: dict[tuple[str, str], Named] = {}
    seen = Counter[str]()
    for row in named:
        wanted = allowed[row.label].sum() > 2 and seen[row.label] < NAMES_A_LABEL
        if wanted and first.setdefault((row.entity, row.label), row) is row:
            seen[row.label] += 1
    guesses = {}
    for key, guess in zip(first, _guess(list(first.values()), work), strict=True):
        shares, concepts = (guess * allowed[key[1]]).pow(1.5).topk(5)
        shares = shares / shares.sum()
        if key[1] in _MANY_WORDS and shares[0] < 0.7:
            continue
        guesses[key] = dict(zip(concepts.tolist(), shares.tolist(), strict=True))
    return [
        Row(row.context, finer, 0.3, LABELS.index(row.label))
        if (finer := guesses.get((row.entity, row.label)))
        else Row(row.context, {roots[row.label][0]: 1.0}, 0.02, LABELS.index(row.label))
        for row in named
    ]


@torch.no_grad()
def _guess(named: Sequence[Named], work: Path) -> Iterator[Tensor]:
    """How likely each concept's name is after "NAME and any other"."""
    shown = [
        Context(
            " ".join([*row.context.left.split()[-7:], row.entity, "and any other"]),
            " " + " ".join(row.context.right.split()[:6]),
        )
        for row in named
    ]
    tokenizer, tree = AutoTokenizer.from_pretrained(TEACHER), hierarchy()
    names = tree.aliases | {short: tree.aliases[name] for short, name in _SHORT_NAMES.items()}
    pieces = {name: tokenizer.encode(f" {name}", add_special_tokens=False) for name in names}
    words = {ids[0]: names[name] for name, ids in pieces.items() if len(ids) == 1}
    head = AutoModelForMaskedLM.from_pretrained(TEACHER).lm_head
    weight, bias = head.decoder.weight[list(words)], head.bias[list(words)]
    for vectors in teacher_vectors(shown, work).float().split(4096):
        hidden = head.layer_norm(torch.nn.functional.gelu(head.dense(vectors)))
        shares = (hidden @ weight.T + bias).softmax(1)
        concepts = torch.tensor(list(words.values()))
        yield from torch.zeros(len(vectors), len(tree)).index_add_(1, concepts, shares)


def common_words(sentences: Iterable[str]) -> list[str]:
    """Words that are often in lower case, and so need not be names when they have a capital."""
    seen = Counter(word for text in sentences for word in re.findall(r"(?<= )[A-Za-z]+\b", text))
    return sorted(w for w, n in seen.items() if w.islower() and n > 1 and 6 * n > seen[w.title()])


def label_texts(named: Sequence[Named], count: int = 14000) -> list[str]:
    """Concept names, and the corpus's most common noun phrases as stand-ins for users' labels."""
    seen = Counter[str]()
    for sentence in sorted({row.sentence for row in named}):
        seen.update(re.findall(r"\b(?:an?|the|other) ([a-z]{3,})\b", sentence))
        seen.update(
            re.findall(r"\ban? ((?:[a-z]+ ){1,5}?[a-z]{3,}) (?:[.,]|in|of|that) ", sentence)
        )
    common = [text for text, _ in seen.most_common(count) if text not in hierarchy().aliases]
    return [*hierarchy().aliases, *common]
