"""The resident is the one process that writes the ledger. This package wires its parts together."""
