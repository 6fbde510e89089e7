"""The agent inside LangChain. Needs the `langchain` extra."""

from conceptagent import Agent
from conceptagent.integrations.langchain import as_runnable, as_tool

agent = Agent()
chain = as_runnable(agent) | (lambda result: " > ".join(result.path))
print(chain.batch(["[entity] released an album", "We landed at [entity] an hour late"]))
print(as_tool(agent).invoke({"text": "The Ouse burst its banks", "entity": "Ouse"})["concept"])
