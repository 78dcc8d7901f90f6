"""This package starts a settle when the conversation pauses."""
