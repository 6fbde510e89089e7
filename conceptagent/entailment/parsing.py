"""One chunk of a corpus, parsed into plain records that can leave a worker process."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from conceptagent.entailment import extraction
from conceptagent.entailment.english import PEOPLE, THINGS
from conceptagent.entailment.events import Event
from conceptagent.entailment.language import SPACY_MODEL, pipeline
from conceptagent.entailment.wordnet import wordnet

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span

FEWEST_WORDS = 6
BATCH = 16

Simplifier = Callable[[Sequence["Span"]], list[list[str]]]


class Sentence(NamedTuple):
    """`simple` are the simpler sentences that passed the filters."""

    text: str
    events: list[Event]
    simple: list[str]


def acceptable(simple: "Doc", source: "Span") -> bool:
    """The paper's appendix A.2: over five words, all from the source, and a verb with an argument."""
    words = [token.lower_ for token in simple if not token.is_punct]
    return (
        len(words) >= FEWEST_WORDS
        and {token.lower_ for token in source}.issuperset(words)
        and bool(extraction.events(simple[:], wordnet()))
    )


def _joined(whole: list[Event], simple: list[Event]) -> list[Event]:
    """An event of the parse stays unless a simple sentence has its verb and one of its words. A
    simple sentence's event that lost a negation goes."""

    def alike(a: Event, b: Event) -> bool:
        words = {one.word for one in a.arguments}
        near = words <= PEOPLE | THINGS or any(one.word in words for one in b.arguments)
        return a.form == b.form and near

    kept = [a for a in simple if a.negated or not any(b.negated and alike(a, b) for b in whole)]
    return [*dict.fromkeys([*kept, *(a for a in whole if not any(alike(a, b) for b in kept))])]


def extract_each(
    texts: Sequence[str],
    simplifier: Simplifier | None = None,
    simplify: bool = True,
    spacy_model: str = SPACY_MODEL,
) -> list[list[Sentence]]:
    nlp, lexicon = pipeline(spacy_model), wordnet()
    found: list[list[Sentence]] = [[] for _ in texts]
    with nlp.memory_zone():
        docs = enumerate(nlp.pipe(texts, batch_size=BATCH))
        spans = [(at, span) for at, doc in docs for span in doc.sents]
        proposed = simplifier([span for _, span in spans]) if simplifier else [[] for _ in spans]
        parsed = nlp.pipe(text for own in proposed for text in own)
        for (at, span), own in zip(spans, proposed, strict=True):
            kept = [doc for doc in [next(parsed) for _ in own] if acceptable(doc, span)]
            simple = [event for doc in kept for event in extraction.events(doc[:], lexicon)]
            events = _joined(extraction.events(span, lexicon, simplify), simple)
            found[at].append(Sentence(span.text, events, [doc.text for doc in kept]))
    return found


def extract(
    texts: str | Sequence[str],
    simplifier: Simplifier | None = None,
    *,
    simplify: bool = True,
    spacy_model: str = SPACY_MODEL,
) -> list[Sentence]:
    """The texts' sentences with their events."""
    each = extract_each(
        [texts] if isinstance(texts, str) else texts, simplifier, simplify, spacy_model
    )
    return [sentence for own in each for sentence in own]
