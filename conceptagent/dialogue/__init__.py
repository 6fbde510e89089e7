"""Completes the Inference Anchoring Theory map of a dialogue, after KnowComp at DialAM-2024."""

from typing import TYPE_CHECKING

from conceptagent.dialogue.aif import Map
from conceptagent.dialogue.baseline import LlmParser
from conceptagent.dialogue.drawing import draw
from conceptagent.dialogue.files import read_maps, write_maps
from conceptagent.dialogue.scoring import Scores, score
from conceptagent.dialogue.splits import hold_back
from conceptagent.dialogue.transcript import from_transcript
from conceptagent.errors import with_torch
from conceptagent.schedule import Schedule

if TYPE_CHECKING:
    from conceptagent.dialogue.parser import Parser
    from conceptagent.dialogue.training import train

__all__ = [
    "LlmParser",
    "Map",
    "Parser",
    "Schedule",
    "Scores",
    "draw",
    "from_transcript",
    "hold_back",
    "read_maps",
    "score",
    "train",
    "write_maps",
]

__getattr__ = with_torch(__name__, Parser="parser", train="training")
