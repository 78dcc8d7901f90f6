"""This package holds the commands that import from other agents, undo an import, and distill imported messages.

The code that reads each agent's files is in `samestream.importers`.
"""
