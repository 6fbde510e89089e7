"""One chunk of a corpus, parsed into plain records that can leave a worker process."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from conceptagent.entailment import extraction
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


def extract(
    texts: Sequence[str],
    simplifier: Simplifier | None = None,
    *,
    simplify: bool = True,
    spacy_model: str = SPACY_MODEL,
) -> list[Sentence]:
    """The texts' sentences with their events. A verb that no simpler sentence has keeps the
    events of the parse, as does one whose negation was lost."""
    nlp, lexicon, found = pipeline(spacy_model), wordnet(), []
    with nlp.memory_zone():
        spans = [span for doc in nlp.pipe(texts, batch_size=BATCH) for span in doc.sents]
        proposed = simplifier(spans) if simplifier else [[] for _ in spans]
        parsed = nlp.pipe(text for own in proposed for text in own)
        for span, own in zip(spans, proposed, strict=True):
            whole = extraction.events(span, lexicon, simplify)
            docs = [doc for doc in [next(parsed) for _ in own] if acceptable(doc, span)]
            simple = [event for doc in docs for event in extraction.events(doc[:], lexicon)]
            denied = {event.form for event in whole if event.negated}
            simple = [event for event in simple if event.negated or event.form not in denied]
            covered = {event.form for event in simple}
            kept = [*simple, *(event for event in whole if event.form not in covered)]
            found.append(Sentence(span.text, [*dict.fromkeys(kept)], [doc.text for doc in docs]))
    return found
