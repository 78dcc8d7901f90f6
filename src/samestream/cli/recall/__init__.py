"""This package holds the command that searches the notes and the history."""
