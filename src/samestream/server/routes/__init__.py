"""The routes of the HTTP API, in one module for each subject. `server/route_table.py` explains how to declare one."""
