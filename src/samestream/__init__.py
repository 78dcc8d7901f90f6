"""Samestream is a personal AI agent that never starts a new chat. Call `connect()` to open a line to it.

The names below are the stable Python API. Every submodule may change from one release to the next.
"""

from samestream.client.public_api import Line, Reply, connect
from samestream.core.api.events import Notice
from samestream.core.api.recall import Hit
from samestream.core.identity.handshake import Receipt, StateVersion
from samestream.errors import HandshakeError, SamestreamError

__all__ = ["HandshakeError", "Hit", "Line", "Notice", "Receipt", "Reply", "SamestreamError", "StateVersion", "connect"]
