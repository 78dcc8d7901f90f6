"""This module translates the MCP servers in another program's settings into `[mcp.NAME]` tables."""
