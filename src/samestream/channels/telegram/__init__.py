"""This package is the adapter for Telegram. It uses long polling, so it needs no public address."""
