"""The resident's HTTP API."""
