"""Works out what kind of thing a hidden name is from its context."""

from conceptagent.agent import Agent, solve
from conceptagent.errors import BudgetSpent, ConceptAgentError, InputError, Stopped
from conceptagent.fitting import train
from conceptagent.frames import to_pandas, to_polars
from conceptagent.result import Result
from conceptagent.sample import Sample

__all__ = [
    "Agent",
    "BudgetSpent",
    "ConceptAgentError",
    "InputError",
    "Result",
    "Sample",
    "Stopped",
    "solve",
    "to_pandas",
    "to_polars",
    "train",
]
