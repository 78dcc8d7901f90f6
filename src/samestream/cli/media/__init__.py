"""This package reads the files that the owner attaches to a message, and saves those that the ledger holds."""
