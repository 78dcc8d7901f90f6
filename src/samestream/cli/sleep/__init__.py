"""This package holds the command that starts a sleep."""
