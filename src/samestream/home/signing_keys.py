"""This module reads and writes the files of signing keys, and the pin by which this device recognises its persona."""

import fcntl
import os
from pathlib import Path
from typing import BinaryIO

import msgspec

from samestream.core.identity.pins import Pin
from samestream.core.identity.signatures import SigningKey
from samestream.errors import FileError, HandshakeError
from samestream.home.disk import explain_file_errors, read_text, write
from samestream.home.folder import Home

KEY_BYTES = 32
SECTOR_BYTES = 512


def load_key(path: Path, *, create: bool = False) -> SigningKey:
    """Read a signing key from its file. With `create`, make a new key first if there is no such file."""
    if create and not path.exists():
        with explain_file_errors(path):
            # If two processes both get here, the first key stays and both read that one.
            write(path, os.urandom(KEY_BYTES).hex() + "\n", keep=True)
    try:
        return SigningKey(bytes.fromhex(read_text(path) or ""))
    except ValueError as error:
        raise FileError("file.key", path=path) from error


def load_pin(home: Home) -> Pin | None:
    """Return the persona and the newest state that this device has seen, or None before its first handshake."""
    if not home.pin.exists():
        return None
    with explain_file_errors(home.pin), _open_locked(home.pin, fcntl.LOCK_SH) as file:
        data = file.read()
    if not data:
        return None
    try:
        return msgspec.json.decode(data, type=Pin)
    except msgspec.DecodeError as error:
        raise HandshakeError("handshake.pin", path=home.pin) from error


def save_pin(home: Home, pin: Pin) -> None:
    """Overwrite the pin in place, padded to one sector, which a disk writes whole or not at all.

    The pin changes with every reply, and replacing its file would cost as much as a commit to the ledger.
    """
    with _open_locked(home.pin, fcntl.LOCK_EX) as file:
        file.write(msgspec.json.encode(pin).ljust(SECTOR_BYTES))


def _open_locked(path: Path, lock_mode: int) -> BinaryIO:
    is_writing = lock_mode == fcntl.LOCK_EX
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT if is_writing else os.O_RDONLY, 0o600)
    fcntl.flock(descriptor, lock_mode)
    return open(descriptor, "r+b") if is_writing else open(descriptor, "rb")
