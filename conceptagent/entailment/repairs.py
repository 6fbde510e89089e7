"""Mends slips that spaCy's small model often makes in short, plain sentences."""

from typing import TYPE_CHECKING

from conceptagent.entailment.phrases import children, is_time
from conceptagent.entailment.wordnet import ANIMAL, PERSON, WordNet, bases

if TYPE_CHECKING:
    from spacy.tokens import Span, Token

_HANDING = ("bring", "feed", "give", "hand", "lend", "serve")
_STRAY = ("advmod", "appos", "dep", "npadvmod", "oprd", "punct")


def repair(sentence: "Span", lexicon: WordNet) -> None:
    if sentence.root.pos_ in ("NOUN", "PROPN") and not any(map(_is_finite, sentence)):
        _find_verb(sentence, lexicon)
    for verb in (token for token in sentence if token.pos_ == "VERB"):
        _find_object(verb, lexicon)
        if verb.lemma_ in _HANDING:
            _find_recipient(verb, lexicon)


def _is_finite(token: "Token") -> bool:
    return token.pos_ in ("VERB", "AUX") and token.dep_ not in ("compound", "nmod")


def _attach(token: "Token", head: "Token", label: str) -> None:
    token.head, token.dep_ = head, label


def _find_verb(sentence: "Span", lexicon: WordNet) -> None:
    """Short sentences, such as "Jack fed Grace", come out as one long noun."""
    words = [token for token in sentence if not token.is_punct]
    if not 3 <= len(words) <= 5 or any(token.pos_ in ("ADP", "CCONJ", "NUM") for token in words):
        return
    found = {
        at: base
        for at, word in enumerate(words[1:-1], 1)
        for base in bases(word.text, "verb", lexicon)
        if word.is_lower and words[at - 1].pos_ != "DET" and lexicon.numbers(base, "verb")
    }
    if len(found) != 1:
        return
    ((at, base),) = found.items()
    _attach(verb := words[at], verb, "ROOT")
    verb.pos_, verb.tag_, verb.lemma_ = "VERB", "VBD", base
    for (*before, noun), label in ((words[:at], "nsubj"), (words[at + 1 :], "dobj")):
        _attach(noun, verb, label)
        for word in before:
            _attach(word, noun, "det" if word.pos_ == "DET" else "compound")


def _find_object(verb: "Token", lexicon: WordNet) -> None:
    """In "Tom feeds Bob", the name comes out as an aside."""
    for name in children(verb, *_STRAY):
        stray = name.i == verb.i + 1 and name.is_title and not is_time(name, lexicon)
        if stray and not children(verb, "dobj", "ccomp", "auxpass"):
            name.dep_, name.pos_ = "dobj", "PROPN"


def _find_recipient(verb: "Token", lexicon: WordNet) -> None:
    """ "Gave the child bread" comes out as a gift of child bread."""
    if any(one.dep_ == "dative" or one.lower_ == "to" for one in verb.rights):
        return
    for gift in children(verb, "dobj")[:1]:
        for taker in children(gift, "compound", "nmod", "amod")[:1]:
            before = [one for one in gift.lefts if one.i < taker.i]
            living = taker.is_lower and lexicon.topic(taker.lemma_.lower()) in (PERSON, ANIMAL)
            named = taker.is_title and not before and taker.pos_ != "ADJ"
            if gift.is_lower and (named or (living and before and taker.dep_ != "amod")):
                for one in before:
                    _attach(one, taker, one.dep_)
                _attach(taker, verb, "dative")
