"""One authenticated connection."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass

from samestream.core.entries import Device
from samestream.errors import HandshakeError


@dataclass
class OpenLine:
    id: str
    token: str
    device: int
    paired: Device
    idle_timer: asyncio.TimerHandle | None = None
    lane: int = 0
    chat: int = 0  # whose lane it borrows
    spoke: bool = False
    wrote: bool = False  # other than by speaking
    unpaired: Collection[int] = ()  # the revoked devices, as they are at any time

    def require_paired(self) -> None:
        if self.device in self.unpaired:
            raise HandshakeError("handshake.revoked")
