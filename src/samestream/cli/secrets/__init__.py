"""The command that stores a pasted key as a secret."""
