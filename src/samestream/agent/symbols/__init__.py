"""Shared symbols: their use in a visit, and the owner's commands."""
