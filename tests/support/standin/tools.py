"""An MCP server over HTTP, on the official SDK."""

import socket
import threading
from contextlib import contextmanager

import uvicorn
from mcp.server.mcpserver import MCPServer
from starlette.responses import Response


@contextmanager
def many_tools(count, token):
    """Serve so many tools to callers that have the token, and give the server's URL."""

    def adding(n):
        def add(x: int) -> int:
            return x + n

        return add

    tools = MCPServer("many", log_level="ERROR")
    for n in range(count):
        tools.add_tool(adding(n), f"tool_{n}", description=f"Adds {n}.")
    inner = tools.streamable_http_app()

    async def guarded(scope, receive, send):
        known = scope["type"] != "http" or (b"authorization", f"Bearer {token}".encode()) in scope["headers"]
        app = inner if known else Response(status_code=401)
        await app(scope, receive, send)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(guarded, log_level="critical", timeout_graceful_shutdown=1))
        serving = threading.Thread(target=server.run, args=([listener],), daemon=True)
        serving.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        server.should_exit = True
        serving.join()
