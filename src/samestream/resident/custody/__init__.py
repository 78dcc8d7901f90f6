"""This package looks after the persona while it runs: backups, checks, moves and standbys."""
