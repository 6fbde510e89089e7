"""A word's concept pyramid: for each of its senses, the chain of concepts up to the top."""

from collections.abc import Sequence

from conceptagent.entailment.english import PEOPLE, THINGS
from conceptagent.entailment.wordnet import GROUP, NATURE, PERSON, PLACE, TIME, TOP, Chain, WordNet

Pyramid = list[Chain]

# Between a word's selected concept and the top lies one more level: the nearest of these.
BROAD = frozenset(
    "act|animal|artifact|attribute|body part|cognition|communication|event|"
    "food|location|measure|organization|person|plant|possession|state|substance".split("|")
)

_LEGAL_FORMS = frozenset("ab ag co corp corporation cos gmbh inc llc lp ltd nv plc sa spa".split())
_VAGUE = frozenset(
    f"{TOP}|abstraction|physical entity|object|whole|matter|psychological feature".split("|")
)
_BODIES = {"organization", "location", "structure", "gathering", "body"}


def _of_senses(numbers: Sequence[int], lexicon: WordNet) -> Pyramid:
    return list(dict.fromkeys(chain for number in numbers for chain in lexicon.chains(number)))


def _commonest(word: str, lexicon: WordNet) -> Pyramid:
    return _of_senses(lexicon.nouns(word)[:1], lexicon)


def _of_name(numbers: Sequence[int], lexicon: WordNet) -> Pyramid:
    """A lone name is seldom WordNet's: Sam is no missile, and John need be no apostle."""
    chains: Pyramid = []
    for number in numbers:
        if (topic := lexicon.sense(number).topic) == PERSON:
            chains += _commonest("person", lexicon)
        elif topic in (GROUP, NATURE, PLACE, TIME):
            chains += lexicon.chains(number)
    return list(dict.fromkeys(chains))


def pyramid(word: str, lexicon: WordNet) -> Pyramid:
    """Empty for a word that WordNet lacks."""
    if word in THINGS or word in (TOP, "entity"):
        return [(TOP,)]
    *before, last = word.lower().split() or [""]
    legal = bool(before) and last.replace(".", "") in _LEGAL_FORMS
    if legal or word in PEOPLE:
        return _commonest("company" if legal else "person", lexicon)
    if senses := lexicon.nouns(word):
        one_name = word.istitle() and not before
        return _of_name(senses, lexicon) if one_name else _of_senses(senses, lexicon)
    # "Bank", "Commerce Department": but a surname such as "Baker" is no baker.
    chains = _of_senses(lexicon.nouns(last)[:2], lexicon)
    return [chain for chain in chains if _BODIES.intersection(chain)]


def under(path: Sequence[str], lexicon: WordNet) -> Pyramid:
    """The pyramid over the first concept of `path` that WordNet has, in the sense that agrees
    best with the rest of it."""
    for name in (*path, *(name.split()[-1] for name in path)):
        if senses := lexicon.nouns(name.lower()):
            overlaps = [len({*path} & {*sum(lexicon.chains(number), ())}) for number in senses]
            return lexicon.chains(senses[overlaps.index(max(overlaps))])
    return [(TOP,)]


def concepts(own: Pyramid) -> frozenset[str]:
    return frozenset(name for chain in own for name in chain)


def telling(own: Pyramid) -> frozenset[str]:
    """Its concepts, less those such as "abstraction" that most senses share."""
    return concepts(own) - _VAGUE


def ladder(own: Pyramid, selected: str | None) -> Chain:
    """A word's levels: its selected concept, its broad one, and the top. With none selected, the
    commonest sense gives the last two."""
    selected = None if selected in _VAGUE else selected
    chain = next((chain for chain in own if selected in chain), own[0])
    broad = next((at for at, name in enumerate(chain) if name in BROAD), len(chain) - 1)
    finer = [name for name in chain[:broad] if name == selected]
    return tuple(dict.fromkeys([*finer, chain[broad], TOP]))


def senses(own: Pyramid, selected: str | None) -> frozenset[str]:
    """The concepts of a word's commonest sense, and of those that selection chose."""
    return concepts(
        [own[0], *(chain for chain in own if selected in chain and selected not in _VAGUE)]
    )
