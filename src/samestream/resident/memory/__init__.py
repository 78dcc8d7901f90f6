"""This package commits the owner's hand edits to memory."""
