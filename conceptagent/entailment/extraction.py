"""Reads events off spaCy's parse.

To simplify is to give each verb the arguments that it has only through another clause: a relative
clause's noun, a shared or controlling subject, each of several conjuncts. Passives become active.
"""

from collections.abc import Iterator
from itertools import islice, product
from typing import TYPE_CHECKING

from conceptagent.entailment import phrases
from conceptagent.entailment.english import DAYS, DENYING, NONE, PREVENTING, TRANSFERS
from conceptagent.entailment.events import (
    AGENT,
    CONTENT,
    MOST_ARGUMENTS,
    PATIENT,
    RECIPIENT,
    ROLES,
    Argument,
    Event,
    arranged,
)
from conceptagent.entailment.phrases import children
from conceptagent.entailment.repairs import repair
from conceptagent.entailment.wordnet import WordNet

if TYPE_CHECKING:
    from spacy.tokens import Span, Token

EVENTS_A_VERB, FURTHEST = 12, 8

_RELATIVES = ("who", "whom", "which", "that")
_WHERE = ("in", "at", "on", "over", "under", "through")
_TAKE_A_PLACE = frozenset(
    "aim arrive base be believe bet comment depend focus invest land live locate look "
    "participate place put rely remain settle stay succeed work".split()
)

Filled = list[tuple[str, "Token"]]


def is_predicate(token: "Token") -> bool:
    skipped = ("aux", "auxpass", "amod", "compound", "prep", "nmod")
    return token.pos_ in ("VERB", "AUX") and token.dep_ not in skipped and token.lemma_.isalpha()


def events(sentence: "Span", lexicon: WordNet, simplify: bool = True) -> list[Event]:
    repair(sentence, lexicon)
    verbs = filter(is_predicate, sentence)
    return [event for verb in verbs for event in events_of(verb, lexicon, simplify)]


def events_of(verb: "Token", lexicon: WordNet, simplify: bool = True) -> Iterator[Event]:
    state = children(verb, "acomp")[:1] if verb.lemma_ == "be" else []
    extra = [*children(verb, "prt"), *state]
    name = " ".join([verb.lemma_, *(word.text for word in extra)]).lower()
    filled = _core(verb, simplify) + _obliques([verb, *state], name, lexicon)
    if simplify:
        filled = _resolved(verb, filled)
    kept = [(slot, filled[at][1]) for slot, at in arranged(name, [slot for slot, _ in filled])]
    clauses = (one for head in (verb, *state) for one in children(head, "ccomp", "xcomp"))
    content = [
        Argument(CONTENT, verb.doc[one.left_edge.i : one.right_edge.i + 1].text, "", "")
        for one in islice(clauses, int(len(kept) < MOST_ARGUMENTS))
    ]
    if not kept or children(verb, "expl"):
        return
    negated = _negated(verb) or any(map(_is_none, (token for _, token in kept)))
    shown = sorted([verb, *extra, *children(verb, "aux", "auxpass", "neg")])
    text = " ".join(word.text for word in shown if word.tag_ != "TO")
    choices = []
    for slot, token in kept:
        parts = phrases.conjuncts(token) if simplify else [token]
        choices.append([phrases.argument(slot, part, lexicon, len(parts) > 1) for part in parts])
    for chosen in islice(product(*choices), EVENTS_A_VERB):
        yield Event(name, negated, (*chosen, *content), verb.lower_, text)


def _passive(verb: "Token") -> bool:
    for _ in range(FURTHEST):
        if children(verb, "auxpass", "nsubjpass", "agent"):
            return True
        if verb.tag_ != "VBN" or children(verb, "aux", "nsubj", "dobj"):
            return False
        if verb.dep_ != "conj":
            break
        verb = verb.head
    return verb.dep_ in ("acl", "advcl", "relcl")


def _subject(verb: "Token", simplify: bool) -> "Token | None":
    for _ in range(FURTHEST):
        if own := children(verb, "nsubj", "nsubjpass"):
            relative = simplify and verb.dep_ == "relcl" and own[0].lower_ in _RELATIVES
            return verb.head if relative else own[0]
        if not simplify:
            break
        if verb.dep_ in ("acl", "relcl"):
            infinitive = any(word.tag_ == "TO" for word in children(verb, "aux"))
            return None if infinitive and verb.dep_ == "acl" else verb.head
        above = verb.head.head if _prevented(verb) else verb.head if verb.dep_ == "xcomp" else None
        if above is not None and (objects := children(above, "dobj")):
            return objects[0]
        if verb.dep_ not in ("conj", "xcomp", "advcl", "pcomp", "prep", "acomp"):
            break
        verb = verb.head
    return None


def _core(verb: "Token", simplify: bool) -> Filled:
    passive, filled = simplify and _passive(verb), Filled()
    objects = [one for one in children(verb, "dobj", "attr") if one.lower_ not in DAYS]
    transfer = verb.lemma_.lower() in TRANSFERS
    if (subject := _subject(verb, simplify)) is not None:
        slot = RECIPIENT if objects and transfer else PATIENT
        filled.append((slot if passive else AGENT, subject))
    for by in children(verb, "agent"):
        filled += [(AGENT if passive else "by", one) for one in children(by, "pobj")]
    for gift in objects if passive else ():  # "was given an apple by Anna"
        agents = (by for by in children(gift, "prep") if by.lower_ == "by")
        filled += [(AGENT, one) for by in agents for one in children(by, "pobj")]
    for one in children(verb, "dative"):
        marked = one.lower_ in ROLES
        slot = "for" if one.lower_ == "for" else RECIPIENT
        filled += [(slot, noun) for noun in (children(one, "pobj") if marked else [one])]
    if transfer and len(objects) > 1 and objects[0].i > verb.i:
        filled.append((RECIPIENT, objects.pop(0)))
    if simplify and not objects and not passive:  # "bought and sold shares"
        twins = (one for one in children(verb, "conj") if one.i == verb.i + 2)
        objects = [shared for twin in twins for shared in children(twin, "dobj")]
    return filled + [(PATIENT, one) for one in objects[:1]]


def _obliques(heads: list["Token"], name: str, lexicon: WordNet) -> Filled:
    """Prepositional arguments, less those of time and place."""
    return [
        (marker.lower_, noun)
        for head in heads
        for marker in children(head, "prep")
        for noun in children(marker, "pobj")[:1]
        if marker.lower_ in ROLES
        and not phrases.is_time(noun, lexicon)
        and not (
            marker.lower_ in _WHERE
            and name.partition(" ")[0] not in _TAKE_A_PLACE
            and phrases.is_place(noun, lexicon)
        )
    ]


def _resolved(verb: "Token", filled: Filled) -> Filled:
    """A relative clause's noun takes its pronoun's place, or else the missing object's."""
    if verb.dep_ != "relcl":
        return filled
    noun = verb.head
    filled = [(slot, noun if one.lower_ in _RELATIVES else one) for slot, one in filled]
    full = any(slot == PATIENT or one == noun for slot, one in filled)
    placed = any(word.tag_ in ("WRB", "WP$", "WDT") for word in verb.doc[verb.left_edge.i : verb.i])
    if full or placed or children(verb, "ccomp", "xcomp", "acomp"):
        return filled
    bare = [p.lower_ for p in children(verb, "prep") if not p.n_rights and p.lower_ in ROLES]
    return [*filled, (bare[0] if bare else PATIENT, noun)]


def _prevented(verb: "Token") -> bool:
    """As in "kept Ann from selling"."""
    return verb.head.lower_ == "from" and verb.head.head.lemma_ in PREVENTING


def _is_none(noun: "Token") -> bool:
    return any(word.lower_ in NONE for word in (noun, *children(noun, "det", "preconj")))


def _negated(verb: "Token") -> bool:
    """An infinitive or a bare conjunct shares the negation above it; "failed to" is one too."""
    negated = False
    for _ in range(FURTHEST):
        for word in children(verb, "neg", "preconj"):
            only = word.i + 1 < len(word.doc) and word.nbor().lower_ in ("only", "just")
            negated ^= word.lower_ not in ("both", "either") and not only
        for word in children(verb, "advmod"):
            no_longer = word.lower_ == "longer" and any(one.lower_ == "no" for one in word.lefts)
            negated ^= no_longer or word.lower_ in ("hardly", "scarcely")
        if verb.dep_ == "pcomp":
            return negated or verb.head.lower_ == "without" or _prevented(verb)
        if verb.dep_ == "xcomp":
            stopped = verb.tag_ == "VBG" and verb.head.lemma_ in PREVENTING - {"keep"}
            negated ^= stopped or verb.head.lemma_ in DENYING
        elif verb.dep_ == "conj":
            joints = {verb.doc[verb.left_edge.i - 1].lower_}
            joints |= {word.lower_ for word in children(verb.head, "cc")}
            if "nor" in joints:
                return True
            if "or" not in joints or children(verb, "nsubj", "nsubjpass", "aux", "neg"):
                break
        elif verb.dep_ != "acomp":
            break
        verb = verb.head
    return negated
