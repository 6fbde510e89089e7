"""CR-LLM's hybrid reasoning: `python with_llm.py MODEL [BASE_URL [RETRIEVER]]`."""

import sys
from pathlib import Path

from conceptagent import Agent

options = dict(zip(["model", "base_url", "retriever"], sys.argv[1:], strict=False))
agent = Agent(**options, knowledge=Path(__file__).with_name("pages.jsonl"))
result = agent.solve("[entity] is larger than Ganymede.", trace=True)
print(result.concept or result.error, result.route, result.usage)
print(*result.steps, sep="\n")
