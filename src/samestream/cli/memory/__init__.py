"""This package holds the `memory` commands, which show, review and undo changes to the notes."""
