"""This package holds the sandbox, in which a command sees only what its visit may.

`spec.py` decides what a command can reach, and `bubblewrap.py` and `seatbelt.py` say that to Linux and to macOS.
`runner.py` runs the command there, with its attachments, its limits and the filter for its network.
"""
