"""Key files, and this device's pin."""

import fcntl
import os
from pathlib import Path
from typing import BinaryIO

import msgspec

from samestream.core.identity.handshake import Pin
from samestream.core.identity.signatures import SigningKey
from samestream.errors import FileError, HandshakeError
from samestream.home.disk import explained, read_text, write
from samestream.home.folder import Home


def load_key(path: Path, *, create: bool = False) -> SigningKey:
    if create and not path.exists():
        with explained(path):
            write(path, os.urandom(32).hex() + "\n", keep=True)
    try:
        return SigningKey(bytes.fromhex(read_text(path) or ""))
    except ValueError as error:
        raise FileError("file.key", path=path) from error


def load_pin(home: Home) -> Pin | None:
    if not home.pin.exists():
        return None
    with explained(home.pin), _pin_file(home, fcntl.LOCK_SH) as file:
        data = file.read()
    try:
        return msgspec.json.decode(data, type=Pin) if data else None
    except msgspec.DecodeError as error:
        raise HandshakeError("handshake.pin", path=home.pin) from error


def save_pin(home: Home, pin: Pin) -> None:
    """In place, as one sector: it moves with every reply, and replacing a file costs as much as a commit."""
    with _pin_file(home, fcntl.LOCK_EX) as file:
        file.write(msgspec.json.encode(pin).ljust(512))


def _pin_file(home: Home, lock: int) -> BinaryIO:
    descriptor = os.open(home.pin, os.O_RDWR | os.O_CREAT, 0o600)
    fcntl.flock(descriptor, lock)
    return open(descriptor, "r+b")
