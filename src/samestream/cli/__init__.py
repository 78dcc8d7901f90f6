"""This package is the `samestream` command.

`app.py` is the entry point, and `command_table.py` says where each command is. A command lives in the folder of its
subject, and `terminal/` holds what commands share. The docstring of a command is its `--help`.
"""
