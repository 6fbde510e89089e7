"""A pandas column in, a frame out. Needs the `frames` extra."""

from pathlib import Path

import pandas

from conceptagent import Agent, to_pandas

frame = pandas.read_csv(Path(__file__).with_name("samples.csv"), dtype=str)
answers = to_pandas(Agent().solve_many(frame["sentence"]), frame.index)
print(frame.join(answers)[["sentence", "concept", "confidence"]])
