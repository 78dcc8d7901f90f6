"""This module follows a file's versions back through the ledger. Each version cites the one before it last."""
