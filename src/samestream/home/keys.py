"""Key files, and this device's pin."""

import os
from pathlib import Path

import msgspec

from samestream.core.handshake import Pin
from samestream.core.signing import Key
from samestream.home.folder import Home, explained, read_text, write
from samestream.words import HandshakeError, SamestreamError


def load_key(path: Path, *, create: bool = False) -> Key:
    if create and not path.exists():
        with explained(path):
            write(path, os.urandom(32).hex() + "\n", keep=True)
    try:
        return Key(bytes.fromhex(read_text(path) or ""))
    except ValueError as error:
        raise SamestreamError("file.key", path=path) from error


def load_pin(home: Home) -> Pin | None:
    text = read_text(home.pin)
    try:
        return msgspec.json.decode(text, type=Pin) if text else None  # a power cut can leave it empty
    except msgspec.DecodeError as error:
        raise HandshakeError("handshake.pin", path=home.pin) from error


def save_pin(home: Home, pin: Pin) -> None:
    write(home.pin, msgspec.json.encode(pin).decode(), durable=False)
