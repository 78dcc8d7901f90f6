"""This package is the adapter for Feishu and Lark. It uses the long connection, so it needs no public address."""
