"""From a noun phrase of spaCy's parse to its core word."""

import re
from typing import TYPE_CHECKING

from conceptagent.entailment.english import PARTS
from conceptagent.entailment.events import Argument
from conceptagent.entailment.wordnet import PLACE, QUANTITY, TIME, WordNet

if TYPE_CHECKING:
    from spacy.tokens import Token

NUMBER = "number"
MOST_CONJUNCTS = 6

_ASIDES = ("relcl", "acl", "appos", "punct", "advcl")
_YEAR = re.compile(r"(1[5-9]|20)\d\d([/-]\d+|s)?|\d{1,2}:\d\d")


def children(token: "Token", *labels: str) -> list["Token"]:
    return [child for child in token.children if child.dep_ in labels]


def conjuncts(token: "Token") -> list["Token"]:
    """What "and" joins. "A or B" says nothing of either, and stays whole."""
    found = [token]
    for one in found:
        if any(word.lower_ == "or" for word in children(one, "cc")):
            return [token]
        found += children(one, "conj")[: MOST_CONJUNCTS - len(found)]
    return found


def _head(token: "Token", lexicon: WordNet) -> "Token":
    """The core of "lots of apples" is "apples"."""
    while token.lower_ in PARTS or token.like_num or _is(token, QUANTITY, lexicon):
        inner = [
            o for p in children(token, "prep") if p.lower_ == "of" for o in children(p, "pobj")
        ]
        if not inner:
            break
        token = inner[0]
    return token


def _is(token: "Token", topic: int, lexicon: WordNet) -> bool:
    return lexicon.topic(token.lemma_.lower()) == topic


def _word(token: "Token", lexicon: WordNet) -> str:
    doc, start = token.doc, token.i
    if token.like_num or token.is_currency:
        return NUMBER
    if token.pos_ == "PROPN" and not token.is_lower:
        while start > token.left_edge.i and (
            doc[start - 1].dep_ in ("compound", "nmod") and not doc[start - 1].is_lower
        ):
            start -= 1
        return str(doc[start : token.i + 1].text)
    if token.pos_ == "PRON":
        return str(token.lower_)
    lemma = str(token.lemma_.lower())
    both = f"{doc[start - 1].lower_} {lemma}" if start > token.left_edge.i else ""
    return both if doc[start - 1].dep_ in ("compound", "amod") and lexicon.numbers(both) else lemma


def argument(slot: str, token: "Token", lexicon: WordNet, alone: bool = True) -> Argument:
    """With `alone`, the text leaves out what is joined to the phrase."""
    end = token.i
    for child in token.rights:
        if child.dep_ in _ASIDES or (alone and child.dep_ in ("cc", "conj")):
            break
        end = child.right_edge.i
    head = _head(token, lexicon)
    word = _word(head, lexicon)
    phrase = word
    if word == NUMBER or (word.islower() and lexicon.topic(word) in (QUANTITY, None)):
        figures = (one.text for one in head.doc[head.left_edge.i : head.i + 1] if one.like_num)
        phrase = " ".join([*figures, *[word] * (word != NUMBER)]) or word
    return Argument(slot, token.doc[token.left_edge.i : end + 1].text, word, phrase)


def is_time(token: "Token", lexicon: WordNet) -> bool:
    if token.lower_ in ("end", "start", "beginning", "half", "quarter", "close"):
        return True
    name = token.lemma_.capitalize()
    return bool(_YEAR.fullmatch(token.text)) or TIME in (
        lexicon.topic(name.lower()),
        lexicon.topic(name) if token.is_title else None,
    )


def is_place(token: "Token", lexicon: WordNet) -> bool:
    """A name counts, as does a noun that is first of all a location or a building."""
    if token.pos_ == "PROPN" or _is(token, PLACE, lexicon):
        return True
    first = lexicon.nouns(token.lemma_.lower())[:1]
    kinds = {name for number in first for chain in lexicon.chains(number) for name in chain}
    return bool(
        kinds & {"structure", "facility", "way", "body of water", "geological formation"}
    ) or (token.lower_ in ("school", "work", "market", "church", "sea"))
