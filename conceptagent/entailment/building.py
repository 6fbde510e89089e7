"""The four steps from a corpus to a graph."""

import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import KW_ONLY, dataclass
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

from conceptagent.entailment import database
from conceptagent.entailment.bars import SUPPORT, Bars
from conceptagent.entailment.constraints import Constrainer, Solver, selections, vocabulary
from conceptagent.entailment.corpus import passages
from conceptagent.entailment.database import packed
from conceptagent.entailment.genetic import evolve
from conceptagent.entailment.graph import Graph
from conceptagent.entailment.ingest import ingest
from conceptagent.entailment.language import SPACY_MODEL, pipeline
from conceptagent.entailment.naming import name_unknown
from conceptagent.entailment.predicates import predicates
from conceptagent.entailment.selection import BALANCE, select
from conceptagent.entailment.wordnet import wordnet
from conceptagent.entailment.workers import usual_workers
from conceptagent.errors import InputError, needs

SOLVERS: dict[str, Solver] = {"search": select, "genetic": evolve}


class NamedSimplifier(Protocol):
    name: str

    def __call__(self, sentences: Any) -> list[list[str]]: ...


@dataclass
class Recipe:
    """The options of `graph build`: see docs/graph.md."""

    _: KW_ONLY
    column: str | None = None
    simplifier: NamedSimplifier | None = None
    spacy_model: str = SPACY_MODEL
    wikidata: bool = False
    cache: bool = True
    solver: str = "search"
    balance: float = BALANCE
    threshold: float | None = None
    support: int = SUPPORT
    workers: int | None = None
    restart: bool = False
    tell: Callable[[str], None] = lambda line: None

    def __post_init__(self) -> None:
        faults = {
            f"--solver is one of: {', '.join(SOLVERS)}": self.solver not in SOLVERS,
            "--balance is from 0 to 1": not 0 <= self.balance <= 1,
            "--threshold is at least 0 and under 1": not 0 <= (self.threshold or 0) < 1,
            "--support is at least 1": self.support < 1,
            "--workers is from 1 to 256": self.workers is not None and not 1 <= self.workers <= 256,
        }
        for message, faulty in faults.items():
            if faulty:
                raise InputError(message)


def build(corpus: str | PathLike[str], out: str | PathLike[str], **options: Any) -> Graph:
    """Takes `Recipe`'s options. Sentences that `out` already holds are not parsed again."""
    recipe, path = Recipe(**options), Path(out)
    workers = recipe.workers or usual_workers()
    wordnet()
    if recipe.restart:
        pipeline(recipe.spacy_model)  # Before anything is deleted.
    source = passages(Path(corpus), recipe.column)
    if not (first := list(islice(source, 1))):
        raise InputError(f"{corpus} has no text")
    with closing(database.connect(path, writing=True)) as db, database.guarded(path):
        parsing = [recipe.spacy_model, recipe.simplifier and recipe.simplifier.name]
        with db:
            if recipe.restart:
                for table in (*database.PARSED, *database.DERIVED):
                    db.execute(f"DELETE FROM {table}")
            known = database.meta(db)
            if known.get("passages") and known["parsing"] != parsing:
                raise InputError(
                    f"the graph was parsed with {' and '.join(filter(None, known['parsing']))}: "
                    "use the same options, or add --restart to replace it"
                )
            database.note(db, parsing=parsing)
        ingest(
            db, chain(first, source), recipe.simplifier, recipe.spacy_model, workers, recipe.tell
        )
        name_unknown(db, recipe.wikidata, recipe.cache, recipe.tell)
        with db:
            _derive(db, recipe, workers)
    return Graph(path)


def _derive(db: sqlite3.Connection, recipe: Recipe, workers: int) -> None:
    with needs("graph"):
        from conceptagent.entailment.edges import Finder
    for table in database.DERIVED:
        db.execute(f"DELETE FROM {table}")
    found, pyramids = predicates(db), vocabulary(db)
    database.insert(db, "frames", ((one.frame.code, len(one.tuples)) for one in found))
    recipe.tell(f"Selecting concepts for {len(found):,} predicates")
    chosen = selections(found, pyramids, SOLVERS[recipe.solver], recipe.balance, workers)
    rows: Iterable[Any] = ((*role, *pair) for role, own in chosen.items() for pair in own.items())
    database.insert(db, "selections", rows)
    found = [one for one in found if len(one.tuples) >= recipe.support]
    constrainer, start = Constrainer(pyramids, chosen, recipe.support), 1
    finder = Finder(found, pyramids, Bars(wordnet(), recipe.threshold, recipe.support))
    for done, one in enumerate(found):
        recipe.tell(f"Found the edges of {done:,} of {len(found):,} predicates")
        nodes, steps = constrainer.nodes(one)
        edges = list(finder.edges(one, nodes))
        entailing = {edge.node for edge in edges}
        rows = (
            (start + at, one.frame.code, packed(constraint), len(members))
            + (packed(one.tuples[min(members)]), at in entailing)
            for at, (constraint, members) in enumerate(nodes)
        )
        database.insert(db, "nodes", rows)
        rows = (
            (start + node, other.frame.code, packed(places), score, support, packed(evidence))
            for node, other, places, score, support, evidence in edges
        )
        database.insert(db, "verb_edges", rows)
        database.insert(db, "noun_edges", ((start + a, start + b) for a, b in steps))
        start += len(nodes)
    used = {name: getattr(recipe, name) for name in ("solver", "balance", "threshold", "support")}
    database.note(db, done=True, **used)
