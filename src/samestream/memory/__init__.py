"""This package keeps the memory's Markdown files in step with their versions on the ledger, and searches memory."""
