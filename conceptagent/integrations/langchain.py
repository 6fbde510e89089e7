"""The agent as a LangChain Runnable and as a tool."""

import asyncio
from typing import Any

from conceptagent.agent import Agent
from conceptagent.errors import needs
from conceptagent.result import Result
from conceptagent.sample import Sample

with needs("langchain"):
    from langchain_core.runnables import Runnable, RunnableConfig
    from langchain_core.tools import BaseTool, StructuredTool

Input = str | Sample | dict[str, Any]


class ConceptRunnable(Runnable[Input, Result]):
    """Takes a text, or a dict with `text` and `entity`. A bad input gives an error result."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent

    def invoke(self, input: Input, config: RunnableConfig | None = None, **kwargs: Any) -> Result:
        return self._call_with_config(lambda one: self.agent.solve_many([one])[0], input, config)

    def batch(
        self,
        inputs: list[Input],
        config: Any = None,
        *,
        return_exceptions: bool = False,
        **kwargs: Any,
    ) -> list[Result]:
        """One pass through the agent, where the default would solve each input on its own."""

        def solve(many: list[Input]) -> list[Exception | Result]:
            return [*self.agent.solve_many(many)]

        return self._batch_with_config(
            solve,
            inputs,
            config,
            return_exceptions=return_exceptions,
        )

    async def abatch(
        self,
        inputs: list[Input],
        config: Any = None,
        *,
        return_exceptions: bool = False,
        **kwargs: Any,
    ) -> list[Result]:
        return await asyncio.to_thread(
            self.batch, inputs, config, return_exceptions=return_exceptions
        )


def as_runnable(agent: Agent | None = None) -> ConceptRunnable:
    return ConceptRunnable(agent or Agent())


def as_tool(agent: Agent | None = None) -> BaseTool:
    solver = agent or Agent()

    def solve_concept(text: str, entity: str | None = None) -> dict[str, Any]:
        """Tell what kind of thing a hidden name is from its context. Write [entity] in `text`
        where the name stands, or give plain text and the name to hide as `entity`."""
        return solver.solve_many([Sample(text, entity)])[0].to_dict()

    return StructuredTool.from_function(solve_concept)
