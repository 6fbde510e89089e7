"""Hierarchical conceptual entailment graphs from a corpus, after HiCon-EG."""

from typing import TYPE_CHECKING

from conceptagent.entailment.building import build
from conceptagent.entailment.drawing import draw
from conceptagent.entailment.export import graphml, noun_edges, training_pairs, verb_edges
from conceptagent.entailment.graph import Graph
from conceptagent.entailment.metrics import measure
from conceptagent.entailment.pairs import Pair, read_pairs
from conceptagent.entailment.parsing import extract
from conceptagent.entailment.querying import Answer
from conceptagent.entailment.simplifying import LlmSimplifier
from conceptagent.errors import with_torch
from conceptagent.schedule import Schedule

if TYPE_CHECKING:
    from conceptagent.entailment.scorer import Scorer, train
    from conceptagent.entailment.tagger import Tagger, distill

__all__ = [
    "Answer",
    "Graph",
    "LlmSimplifier",
    "Pair",
    "Schedule",
    "Scorer",
    "Tagger",
    "build",
    "distill",
    "draw",
    "extract",
    "graphml",
    "measure",
    "noun_edges",
    "read_pairs",
    "train",
    "training_pairs",
    "verb_edges",
]

__getattr__ = with_torch(
    __name__, Scorer="scorer", train="scorer", Tagger="tagger", distill="tagger"
)
