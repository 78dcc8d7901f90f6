"""This package holds the command that prints the history."""
