"""This package holds the `trust` commands, which show and change the contract."""
