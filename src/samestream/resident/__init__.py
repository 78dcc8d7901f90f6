"""The one process that writes the ledger. It wires the parts together and holds no rules."""
