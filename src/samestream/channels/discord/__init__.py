"""This package is the adapter for Discord. It listens on the gateway, so it needs no public address."""
