"""The agent as an MCP server."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from conceptagent.agent import Agent
from conceptagent.errors import ConceptAgentError, InputError, needs

with needs("mcp"):
    from mcp.server import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp.types import CallToolResult, TextContent

MOST_TEXTS = 100_000


@contextmanager
def _told() -> Iterator[None]:
    """The server shows a client the message of a `ToolError` alone."""
    try:
        yield
    except ConceptAgentError as error:
        raise ToolError(str(error)) from error


def _reply(content: dict[str, Any]) -> CallToolResult:
    return CallToolResult(
        content=[TextContent(type="text", text=json.dumps(content))], structured_content=content
    )


def server(agent: Agent) -> MCPServer:
    """The model and the files are the operator's choice. A client chooses only texts."""
    served = MCPServer("conceptagent", log_level="WARNING")

    @served.tool()
    def solve(text: str, entity: str | None = None, trace: bool = False) -> CallToolResult:
        """Tell what kind of thing a hidden name is from its context. Write [entity] in `text`
        where the name stands, or give plain text and the name to hide as `entity`."""
        with _told():
            return _reply(agent.solve(text, entity, trace=trace).to_dict())

    @served.tool()
    def solve_many(texts: list[str], trace: bool = False) -> CallToolResult:
        """Solve many texts that each hold [entity]. `results` has one entry a text, in order."""
        with _told():
            if len(texts) > MOST_TEXTS:
                raise InputError(f"one call takes at most {MOST_TEXTS:,} texts")
            return _reply(
                {"results": [one.to_dict() for one in agent.solve_many(texts, trace=trace)]}
            )

    return served
