"""This module holds the state of one line, which is an authenticated connection."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass

from samestream.core.entries import Device
from samestream.errors import HandshakeError


@dataclass
class OpenLine:
    """A device has one of these from the end of its handshake until it hangs up."""

    id: str  # Messages and receipts name the line by this.
    token: str  # The device sends this secret with each request.
    device: int  # This is the seq of the entry whose body is `paired`.
    paired: Device
    idle_timer: asyncio.TimerHandle | None = None
    lane: int = 0
    chat: int = 0  # The line borrows this chat's lane, if it is not 0.
    is_for_chat_app: bool = False  # It runs a command that was typed in a chat app, even in a chat that has since gone.
    is_at_home: bool = False  # It has shown that it can read the home, and is not a chat app's.
    unlocked_until: float = 0  # It has given the backup passphrase, which counts until then on the monotonic clock.
    has_spoken: bool = False
    has_written: bool = False  # It has added to the ledger other than by sending a message.
    revoked_devices: Collection[int] = ()  # This is the live set of revoked devices, and not a copy.

    def require_paired(self) -> None:
        """Raise if the device has been revoked since the line was opened."""
        if self.device in self.revoked_devices:
            raise HandshakeError("handshake.revoked")
