"""The `samestream` command."""
