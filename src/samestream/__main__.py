"""Runs the `samestream` command for `python -m samestream`."""

from samestream.cli.app import main

main()
