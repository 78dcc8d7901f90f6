"""This package holds the actions that the agent can take, and what they run in: processes, a sandbox and MCP servers.

Start with action.py and catalogue.py. Whether an action may run is decided in core/work/grant_rules.py.
"""
