"""This package holds the commands for the symbols that the owner and the agent share."""
