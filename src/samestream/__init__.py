"""Samestream: a personal AI agent that never starts a new chat. `connect()` opens a line to it."""

from samestream.client.line import Line, Reply, connect
from samestream.core.api import Hit
from samestream.core.handshake import Receipt
from samestream.words import HandshakeError, SamestreamError

__all__ = ["HandshakeError", "Hit", "Line", "Receipt", "Reply", "SamestreamError", "connect"]
