"""Drives `samestream mcp` with the official client."""

import asyncio
import json

from mcp import Client, StdioServerParameters

from support.life import COMMAND


def drive(life, *steps, command=(COMMAND, "mcp")):
    """Take the steps in one MCP session, and return the result of each call.

    A step is a tool's name and arguments, or a function to run between calls.
    """

    async def session():
        """Connect, take each step, and decode each result that is not an error."""
        server = StdioServerParameters(command=command[0], args=list(command[1:]), env=life.env)
        results = []
        async with Client(server, read_timeout_seconds=60) as client:
            for step in steps:
                if callable(step):
                    step()
                else:
                    done = await client.call_tool(*step)
                    results.append(done.content[0].text if done.is_error else json.loads(done.content[0].text))
        return results

    return asyncio.run(session())
