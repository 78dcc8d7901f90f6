"""This package is the adapter for Slack. It uses Socket Mode, so it needs no public address."""
