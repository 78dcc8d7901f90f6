"""This package lets a coding tool call the persona over MCP. Like the terminal, it is a client of the resident."""
