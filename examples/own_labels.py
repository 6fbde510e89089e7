"""Fits the reader to a labelled file, and solves with it."""

from pathlib import Path
from tempfile import TemporaryDirectory

from conceptagent import Agent, train

with TemporaryDirectory() as folder:
    path = Path(folder, "mine.npz")
    train(Path(__file__).with_name("samples.csv")).save(path)
    print(Agent(reader=path).solve("[entity] burst its banks overnight.").concept)
