"""Calls `conceptagent mcp` with the official client. Needs the `mcp` extra."""

import asyncio
import sys

from mcp import Client, StdioServerParameters


async def main():
    server = StdioServerParameters(command=sys.executable, args=["-m", "conceptagent", "mcp"])
    async with Client(server) as client:
        reply = await client.call_tool("solve", {"text": "[entity] released an album"})
        print(reply.structured_content["concept"])


asyncio.run(main())
